import numpy as np
import pytest

from ableloop.protocols.planning.demands import Demands
from ableloop.protocols.planning.packing import Ledger
from tests.helpers import all_states

GENES = 6


def random_demands(rng):
    contexts = np.full((25, 3), -1)
    for context in contexts:
        genes = rng.choice(GENES, rng.integers(0, 4), replace=False)
        context[: len(genes)] = genes + GENES * rng.integers(0, 2, len(genes))
    want = rng.random((25, 2 * GENES), np.float32) * (rng.random((25, 2 * GENES)) < 0.3)
    return Demands(contexts, want, np.zeros(25, np.int64))


def met(demands, state):
    holds = np.r_[state == 0, state == 1]
    inside = [holds[context[context >= 0]].all() for context in demands.contexts]
    return demands.want @ holds * inside


@pytest.mark.parametrize("seed", range(40))
def test_worth_and_striking_agree_with_the_definition(seed):
    rng = np.random.default_rng(seed)
    demands, weights, states = random_demands(rng), rng.random(25), all_states(GENES).copy()
    ledger, expected = Ledger([demands], demands.want.shape[1] // 2), met(demands, states[seed])
    worth = [weights @ met(demands, state) for state in states]
    assert np.allclose(ledger.worth(weights, states), worth, atol=1e-5)
    left = ledger.left - expected
    assert np.allclose(ledger.strike(states[seed]), expected, atol=1e-5)
    assert np.allclose(ledger.left, left, atol=1e-5)
    assert not ledger.strike(states[seed]).any()


def test_packed_states_come_close_to_the_best_of_all():
    shares = []
    for rng in map(np.random.default_rng, range(60)):
        demands, weights = random_demands(rng), rng.random(25)
        best = max(weights @ met(demands, state) for state in all_states(GENES))
        shares.append(
            weights
            @ met(demands, Ledger([demands], demands.want.shape[1] // 2).pack(weights, rng))
            / best
        )
    assert np.mean(shares) > 0.97
