"""The certifier and the audits, against brute-force enumeration of all functions."""

import itertools

import numpy as np
import pytest

from ableloop.inference import lift_cert
from ableloop.inference.audits.blind_spots import blind_spots
from ableloop.inference.audits.cells import add_one_rivals, shortfalls, swap_one_rivals
from ableloop.inference.search.rule_costs import Widths
from ableloop.logic import Rule
from tests.helpers import all_states, evidence_for, outputs_of

GENES = 5


def version_space(regulators, before, outputs):
    """Every function on the regulators that could have given these observations."""
    constraints = set()
    for state, output in zip(before.tolist(), outputs.tolist(), strict=True):
        values = [(0, 1) if state[r] < 0 else (state[r],) for r in regulators]
        rows = [sum(v << j for j, v in enumerate(row)) for row in itertools.product(*values)]
        constraints |= {(tuple(rows), output)} if output >= 0 else set()
    return [
        Rule(tuple(regulators), table)
        for table in range(1 << (1 << len(regulators)))
        if all(any(table >> row & 1 == output for row in rows) for rows, output in constraints)
    ]


def sample(seed, widest=3):
    rng = np.random.default_rng(seed)
    regulators = tuple(
        sorted(rng.choice(GENES, rng.integers(0, widest + 1), replace=False).tolist())
    )
    rule = Rule(regulators, int(rng.integers(1 << (1 << len(regulators)))))
    before = rng.integers(0, 2, (rng.choice([1, 3, 6, 10, 16, 30, 70]), GENES))
    return rng, rule, before, outputs_of(rule, before)


@pytest.mark.parametrize("seed", range(300))
def test_the_verdict_is_the_size_of_the_version_space(seed):
    rng, rule, before, outputs = sample(seed)
    outputs[rng.random(len(outputs)) < rng.choice([0, 0.05])] ^= 1
    outputs[rng.random(len(outputs)) < rng.choice([0, 0.3])] = -1
    space = version_space(rule.regulators, before, outputs)
    verdict = lift_cert(evidence_for(before, outputs), 0, rule.regulators)
    assert verdict.status == {0: "conflicting", 1: "unique"}.get(len(space), "open")
    if space:
        undecided = (
            r for r in range(1 << rule.width) if len({f.table >> r & 1 for f in space}) > 1
        )
        assert verdict.missing_rows == tuple(undecided)
        assert not any(map(verdict.against, space))
    else:
        clash = list(verdict.clash)
        assert not version_space(rule.regulators, before[clash], outputs[clash])


@pytest.mark.parametrize("seed", range(200))
def test_unknown_starting_values_never_make_a_verdict_wrong(seed):
    rng, rule, before, outputs = sample(seed)
    outputs[0] ^= seed & 1
    before[rng.random(before.shape) < 0.2] = -1
    space = version_space(rule.regulators, before, outputs)
    verdict = lift_cert(evidence_for(before, outputs), 0, rule.regulators)
    if verdict.status == "unique":
        assert space == [Rule(rule.regulators, verdict.on)]
    assert verdict.status != "conflicting" or not space


@pytest.mark.parametrize("seed", range(200))
def test_the_audits_find_exactly_the_rivals_that_exist(seed):
    _, rule, before, outputs = sample(seed, widest=2 + seed % 2)
    evidence, states = evidence_for(before, outputs), all_states(GENES)
    others = [gene for gene in range(GENES) if gene not in rule.regulators]

    def has_rival(regulators):
        space = version_space(sorted(regulators), before, outputs)
        return any((outputs_of(f, states) != outputs_of(rule, states)).any() for f in space)

    swaps = swap_one_rivals(rule, shortfalls(evidence, 0, rule))
    assert {swap[:2] for swap in swaps} == {
        (dropped, added)
        for dropped in rule.regulators
        for added in others
        if has_rival({*rule.regulators, added} - {dropped})
    }
    if rule.width <= 2:
        added = [gene for gene in others if has_rival({*rule.regulators, gene})]
        assert add_one_rivals(shortfalls(evidence, 0, rule)) == added


@pytest.mark.parametrize("seed", range(30))
def test_blind_spots_are_exactly_the_unseen_cells_of_their_contexts(seed):
    rng = np.random.default_rng(seed)
    before, rule = rng.integers(0, 2, (5 + 3 * seed, 8)), Rule((1, 4), 0b0010)
    evidence = evidence_for(before, outputs_of(rule, before))
    spots = blind_spots(evidence, 0, rule, np.ones((2, 8)), Widths(2, 2), 100, rng)
    assert spots.risk > 0
    for padded, mass in zip(*spots, strict=True):
        context = padded[padded >= 0]
        assert len(set(context % 8)) == len(context)
        inside = before[(before[:, context % 8] == context // 8).all(axis=1)]
        for value, gene in itertools.product((0, 1), range(8)):
            unseen = gene not in context % 8 and not (inside[:, gene] == value).any()
            assert (mass[value * 8 + gene] > 0) == unseen


def test_the_risk_vanishes_when_every_state_is_seen():
    rule, states = Rule((1,), 0b10), all_states(7)
    evidence = evidence_for(states, outputs_of(rule, states))
    assert (
        blind_spots(
            evidence, 0, rule, np.ones((2, 7)), Widths(1, 1), 500, np.random.default_rng(0)
        ).risk
        == 0
    )
