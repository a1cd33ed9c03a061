"""Packed queries: one state built to meet as many demands as it can, for all genes at once."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.kernels import Counts, Floats, helper, kernel
from ableloop.logic.records.observations import Values
from ableloop.protocols.planning.demands import Demands, Wants, stacked

_RESTARTS = 4  # more gained under 1% of the wells
_EFFORT = 1_500_000
"""With more wants than this, a climb is dear and its restarts end much alike."""
_SWEEPS = 4  # a climb has nearly always ended by then
_TINY = 1e-6  # above the rounding of 32-bit sums
_SKEW = 0.7  # below 1, so that starts lean to all off or all on

Objective = tuple[Counts, Wants, Floats, Counts, Counts]
"""The contexts, wants and weights of the demands, and which of them use each literal.

Thinned demands come last and have no row of wants: their weight is their whole worth.
"""


class Ledger:
    """Demands, with those struck off that the states chosen so far will meet."""

    def __init__(
        self,
        parts: Sequence[Demands],
        genes: int,
        keep: Floats | float = 0.0,
        step: Floats | float = 0.0,
    ) -> None:
        """A want that is met is multiplied by `keep`, and then lowered by `step`."""
        whole = Demands.joined((part for part in parts if part.want.shape[1] > 1), 2 * genes)
        thinned = Demands.joined((part for part in parts if part.want.shape[1] == 1), 1)
        self.genes, self.want = genes, whole.want
        self.contexts = stacked([whole.contexts, thinned.contexts])
        self.owner = np.r_[whole.owner, thinned.owner]
        self.left: Floats = np.r_[whole.want.sum(axis=1, dtype=np.float64), thinned.want[:, 0]]
        self.keep, self.step = (np.full(len(self.owner), x, np.float32) for x in (keep, step))

    def strike(self, state: Values) -> Floats:
        """Count the state as read. Returns how much of each demand it met."""
        return _strike(state, self.contexts, self.want, self.left, self.keep, self.step)

    def worth(self, weights: Floats, states: Values) -> Floats:
        """What each of these states would be worth."""
        return _worths(states, self.objective(weights))

    def weighty_context(self, weights: Floats, rng: np.random.Generator) -> Counts:
        """The context of a demand drawn at random, the weightier the likelier."""
        cumulative = np.cumsum((weights * self.left) ** 2)
        context = self.contexts[np.searchsorted(cumulative, rng.random() * cumulative[-1])]
        return np.asarray(context[context >= 0])

    def pack(self, weights: Floats, rng: np.random.Generator) -> Values | None:
        """The best of a few climbs, each from a random state forced into a weighty demand."""
        best, best_value, objective = None, 0.0, self.objective(weights)
        restarts = min(_RESTARTS, 1 + _EFFORT // (1 + self.want.size + 8 * self.contexts.size))
        for _ in range(restarts if objective[2].any() else 0):
            # Mostly-on and mostly-off states show the wide ANDs and ORs that random ones hide.
            state = (rng.random(self.genes) < rng.beta(_SKEW, _SKEW)).astype(np.int8)
            values, pinned = np.divmod(self.weighty_context(weights, rng), self.genes)
            order = rng.random(self.genes)
            state[pinned], order[pinned] = values, -1
            value = _climb(state, order.argsort(kind="stable"), len(pinned), objective)
            if value > best_value:
                best, best_value = state, value
        return best

    def objective(self, weights: Floats) -> Objective:
        whole = len(self.want)
        scales = np.r_[self.left[:whole] > 0, self.left[whole:]]
        return self.contexts, self.want, weights * scales, *self._users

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


@helper
def _start(holds: Wants, objective: Objective) -> tuple[Wants, Counts]:
    """`pull` sums the wants of the demands whose context holds; `unmet` counts what each lacks."""
    contexts, want, weights, _, _ = objective
    pull = np.zeros(len(holds), np.float32)
    unmet = np.empty(len(contexts), np.int64)
    for demand in range(len(contexts)):
        unmet[demand] = _unmet(contexts[demand], holds) if weights[demand] else len(holds) + 2
        if not unmet[demand] and demand < len(want):
            _add(pull, want[demand], weights[demand])
    return pull, unmet


@helper
def _gain(
    old: int, new: int, holds: Wants, pull: Wants, unmet: Counts, objective: Objective
) -> float:
    """A flip trades one literal's pull for the other's, and breaks and completes contexts."""
    _, want, weights, starts, users = objective
    gain = float(pull[new] - pull[old])
    for side, literal in enumerate((old, new)):
        for at in range(starts[literal], starts[literal + 1]):
            demand = users[at]
            if unmet[demand] == side:
                worth = 1.0
                if demand < len(want):
                    worth = _worth(want[demand], holds) + want[demand, new] - want[demand, old]
                gain += (2 * side - 1) * weights[demand] * worth
    return gain


@helper
def _flip(
    old: int, new: int, holds: Wants, pull: Wants, unmet: Counts, objective: Objective
) -> None:
    _, want, weights, starts, users = objective
    holds[old], holds[new] = 0, 1
    for side, literal in enumerate((old, new)):
        for at in range(starts[literal], starts[literal + 1]):
            demand = users[at]
            if unmet[demand] == side and demand < len(want):
                _add(pull, want[demand], (2 * side - 1) * weights[demand])
            unmet[demand] -= 2 * side - 1


@helper
def _value(pull: Wants, holds: Wants, unmet: Counts, objective: Objective) -> float:
    value, weights = _worth(pull, holds), objective[2]
    for demand in range(len(objective[1]), len(unmet)):
        value += weights[demand] * (not unmet[demand])
    return value


@kernel
def _climb(state: Values, order: Counts, pinned: int, objective: Objective) -> float:
    """Flip genes in this order while that pays. The first sweep skips the `pinned` first."""
    genes, holds = len(state), _literals(state)
    pull, unmet = _start(holds, objective)
    for sweep in range(_SWEEPS):
        moved = not sweep
        for at in range(0 if sweep else pinned, genes):
            gene = order[at]
            old, new = state[gene] * genes + gene, (1 - state[gene]) * genes + gene
            if _gain(old, new, holds, pull, unmet, objective) > _TINY:
                moved, state[gene] = True, 1 - state[gene]
                _flip(old, new, holds, pull, unmet, objective)
        if not moved:
            break
    return _value(pull, holds, unmet, objective)


@kernel
def best_flips(
    state: Values, free: NDArray[np.bool_], pairs: Counts, flips: int, objective: Objective
) -> float:
    """Make the best flips of `free` genes one by one, never both genes of a pair."""
    genes, holds = len(state), _literals(state)
    pull, unmet = _start(holds, objective)
    for _ in range(flips):
        best, best_gain = -1, _TINY
        for gene in range(genes):
            old, new = state[gene] * genes + gene, (1 - state[gene]) * genes + gene
            gain = _gain(old, new, holds, pull, unmet, objective) if free[gene] else 0.0
            if gain > best_gain:
                best, best_gain = gene, gain
        if best < 0:
            break
        old, new = state[best] * genes + best, (1 - state[best]) * genes + best
        _flip(old, new, holds, pull, unmet, objective)
        state[best], free[best] = 1 - state[best], False
        for i in range(len(pairs)):
            if pairs[i, 0] == best or pairs[i, 1] == best:
                free[pairs[i, 0]] = free[pairs[i, 1]] = False
    return _value(pull, holds, unmet, objective)


@kernel
def _worths(states: Values, objective: Objective) -> Floats:
    worths = np.zeros(len(states), np.float64)
    for i in range(len(states)):
        holds = _literals(states[i])
        pull, unmet = _start(holds, objective)
        worths[i] = _value(pull, holds, unmet, objective)
    return worths


@kernel
def _strike(
    state: Values, contexts: Counts, want: Wants, left: Floats, keep: Wants, step: Wants
) -> Floats:
    holds = _literals(state)
    met = np.zeros(len(contexts), np.float64)
    for demand in range(len(contexts)):
        if left[demand] and not _unmet(contexts[demand], holds):
            if demand >= len(want):
                met[demand], left[demand] = left[demand], left[demand] * keep[demand]
                continue
            met[demand], total = _worth(want[demand], holds), np.float32(0)
            for literal in range(len(holds)):
                lowered = max(want[demand, literal] * keep[demand] - step[demand], np.float32(0))
                want[demand, literal] = lowered if holds[literal] else want[demand, literal]
                total += want[demand, literal]
            left[demand] = total
    return met
