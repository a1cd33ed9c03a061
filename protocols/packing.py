"""Packed queries: one state built to meet as many demands as it can, for all genes at once."""

from functools import cached_property

import numpy as np

from ableloop.inference.kernels import Counts, Floats, helper, kernel
from ableloop.logic.observations import Values
from ableloop.protocols.demands import Demands, Wants

_RESTARTS = 4
_SWEEPS = 4


class Ledger:
    """Demands, with those struck off that the states chosen so far will meet."""

    def __init__(self, demands: Demands) -> None:
        self.contexts, self.want, self.owner = demands
        self.genes = self.want.shape[1] // 2
        self.left: Floats = self.want.sum(axis=1, dtype=np.float64)

    def strike(self, state: Values) -> Floats:
        """Count the state as read. Returns how much of each demand it met."""
        return _strike(state, self.contexts, self.want, self.left)

    def worth(self, weights: Floats, states: Values) -> Floats:
        """What each of these states would be worth."""
        return _worths(states, self.contexts, self.want, weights * (self.left > 0))

    def weighty_context(self, weights: Floats, rng: np.random.Generator) -> Counts:
        """The context of a demand drawn at random, the weightier the likelier."""
        cumulative = np.cumsum((weights * self.left) ** 2)
        context = self.contexts[np.searchsorted(cumulative, rng.random() * cumulative[-1])]
        return np.asarray(context[context >= 0])

    def pack(self, weights: Floats, rng: np.random.Generator) -> Values | None:
        """The best of a few climbs, each from a random state forced into a weighty demand."""
        worth = weights * self.left
        best, best_value = None, 0.0
        for _ in range(_RESTARTS if worth.any() else 0):
            state = (rng.random(self.genes) < rng.uniform(0.1, 0.9)).astype(np.int8)
            pinned = self.weighty_context(weights, rng)
            state[pinned % self.genes] = pinned // self.genes
            order = rng.permutation(self.genes)
            value = _climb(
                state, pinned, order, self.contexts, self.want, weights * (worth > 0), *self._users
            )
            if value > best_value:
                best, best_value = state, value
        return best

    @cached_property
    def _users(self) -> tuple[Counts, Counts]:
        """`users[starts[literal]:starts[literal + 1]]` have the literal in their context."""
        users, places = np.nonzero(self.contexts >= 0)
        literals = self.contexts[users, places]
        order = np.argsort(literals, kind="stable")
        return np.searchsorted(literals[order], np.arange(2 * self.genes + 1)), users[order]


@helper
def _unmet(context: Counts, holds: Wants) -> int:
    unmet = 0
    for literal in context:
        if literal < 0:
            break
        unmet += holds[literal] == 0
    return unmet


@helper
def _worth(want: Wants, holds: Wants) -> float:
    total = np.float32(0)
    for literal in range(len(holds)):
        total += want[literal] * holds[literal]
    return float(total)


@helper
def _add(pull: Wants, want: Wants, weight: float) -> None:
    for literal in range(len(pull)):
        pull[literal] += np.float32(weight) * want[literal]


@helper
def _literals(state: Values) -> Wants:
    holds = np.empty(2 * len(state), np.float32)
    for gene in range(len(state)):
        holds[gene], holds[len(state) + gene] = state[gene] == 0, state[gene] == 1
    return holds


@kernel
def _climb(
    state: Values,
    pinned: Counts,
    order: Counts,
    contexts: Counts,
    want: Wants,
    weights: Floats,
    starts: Counts,
    users: Counts,
) -> float:
    """Flip genes while that pays. `pull` sums the wants of the demands whose context holds.

    A flip trades one literal's pull for the other's, loses the contexts that it breaks and gains
    those that it completes. The `pinned` literals stay put for the first sweep.
    """
    genes = len(state)
    holds = _literals(state)
    pull = np.zeros(2 * genes, np.float32)
    unmet = np.empty(len(contexts), np.int64)
    for demand in range(len(contexts)):
        unmet[demand] = _unmet(contexts[demand], holds) if weights[demand] else len(holds) + 2
        if not unmet[demand]:
            _add(pull, want[demand], weights[demand])
    for sweep in range(_SWEEPS):
        moved = not sweep
        for gene in order:
            old, new = state[gene] * genes + gene, (1 - state[gene]) * genes + gene
            gain = float(pull[new] - pull[old])
            for literal in pinned:
                if literal == old and not sweep:
                    gain = -np.inf
            for side, literal in enumerate((old, new)):
                for demand in users[starts[literal] : starts[literal + 1]]:
                    if unmet[demand] == side:
                        worth = _worth(want[demand], holds) + want[demand, new] - want[demand, old]
                        gain += (2 * side - 1) * weights[demand] * worth
            if gain > 1e-6:
                moved, state[gene], holds[old], holds[new] = True, 1 - state[gene], 0, 1
                for side, literal in enumerate((old, new)):
                    for demand in users[starts[literal] : starts[literal + 1]]:
                        if unmet[demand] == side:
                            _add(pull, want[demand], (2 * side - 1) * weights[demand])
                        unmet[demand] -= 2 * side - 1
        if not moved:
            break
    return _worth(pull, holds)


@kernel
def _worths(states: Values, contexts: Counts, want: Wants, weights: Floats) -> Floats:
    worths = np.zeros(len(states), np.float64)
    for i in range(len(states)):
        holds = _literals(states[i])
        for demand in range(len(contexts)):
            if weights[demand] and not _unmet(contexts[demand], holds):
                worths[i] += weights[demand] * _worth(want[demand], holds)
    return worths


@kernel
def _strike(state: Values, contexts: Counts, want: Wants, left: Floats) -> Floats:
    holds = _literals(state)
    met = np.zeros(len(contexts), np.float64)
    for demand in range(len(contexts)):
        if left[demand] and not _unmet(contexts[demand], holds):
            met[demand], total = _worth(want[demand], holds), np.float32(0)
            for literal in range(len(holds)):
                want[demand, literal] *= np.float32(1) - holds[literal]
                total += want[demand, literal]
            left[demand] = total
    return met
