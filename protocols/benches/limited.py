"""Choosing states that a limited lab can set up."""

import numpy as np

from ableloop.inference.kernels import Counts, Floats
from ableloop.logic.records.observations import Values
from ableloop.protocols.benches.base import Choice
from ableloop.protocols.benches.forcing import Flags, Limits
from ableloop.protocols.benches.free import FreeBench
from ableloop.protocols.planning.demands import Demands
from ableloop.protocols.planning.packing import Ledger, best_flips
from ableloop.protocols.situation import Situation

_STARTS = 8  # demands tried for each query; a lab seldom has more conditions
_FULL_TRIES = 8  # misses after which the states with the most forced genes have run out
_AUDIT_WELLS = 1000  # ten plates, which is what a lab will spend unless its budget says more


class LimitedBench(FreeBench):
    def __init__(self, situation: Situation, rng: np.random.Generator) -> None:
        super().__init__(situation, rng)
        self._limits = Limits.of(situation.design)
        self._names = list(situation.design.conditions)

    def attainable(self, demands: Demands) -> Demands:
        demands = super().attainable(demands)
        return demands._replace(want=demands.want * self._limits.reachable(demands.contexts))

    def horizon(self) -> float | None:
        """With few genes forced, an audit can take thousands of wells. It is then left undone.

        The pace of an audit slows as it goes, so it must seem to fit in half of what is left.
        """
        if 2 * self._limits.max_forced >= self.situation.genes:
            return None
        allowance = max(_AUDIT_WELLS, 2 / 3 * (self.situation.design.budget or 0))
        return (allowance - self.situation.spent) / 2

    def packed(self, ledger: Ledger, weights: Floats) -> Choice | None:
        """From several conditions, set up a weighty demand and spend the spare flips greedily."""
        best, best_value, objective = None, 0.0, ledger.objective(weights)
        for _ in range(_STARTS if objective[2].any() else 0):
            if setting := self._set_up(ledger.weighty_context(weights, self.rng)):
                condition, state, free, spare = setting
                value = best_flips(state, free, self._limits.pairs, spare, objective)
                if value > best_value:
                    best, best_value = Choice(state, condition=self._names[condition]), value
        return best

    def _random(self, context: Counts, attempt: int) -> Choice | None:
        """As many forced genes as allowed; fewer only if those states have run out."""
        if (setting := self._set_up(context)) is None:
            return None
        condition, state, free, spare = setting
        most = min(spare, (int(free.sum()) + 1) // 2)
        spare = most if attempt < _FULL_TRIES else int(self.rng.integers(spare + 1))
        for gene in self.rng.permutation(np.flatnonzero(free)).tolist():
            if spare and free[gene]:
                state[gene], spare = 1 - state[gene], spare - 1
                free[self._limits.pairs[(self._limits.pairs == gene).any(axis=1)]] = False
        return Choice(state, condition=self._names[condition])

    def _set_up(self, context: Counts) -> tuple[int, Values, Flags, int] | None:
        """A random condition that allows the context, the state, and what else may be forced."""
        for condition in self.rng.permutation(len(self._names)).tolist():
            possible, free, spare = self._limits.within_reach(context[None], condition)
            if possible[0]:
                state = self._limits.starts[condition].copy()
                state[self._limits.inputs] = self.rng.integers(0, 2, self._limits.inputs.sum())
                state[context % len(state)] = context // len(state)
                return condition, state, free[0], int(spare[0])
        return None
