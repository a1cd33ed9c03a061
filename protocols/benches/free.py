"""A lab that can set every gene."""

from functools import cached_property

import numpy as np

from ableloop.inference.evidence.columns import Columns
from ableloop.inference.kernels import Counts, Floats
from ableloop.logic.records.observations import Observations, Values
from ableloop.protocols.benches.base import Bench, Choice
from ableloop.protocols.planning.demands import Demands
from ableloop.protocols.planning.packing import Ledger
from ableloop.protocols.situation import Situation


class FreeBench(Bench):
    """Every gene can be set."""

    _TRIES = 64  # if a tenth of a context's states are free, all miss once in a thousand times

    def __init__(self, situation: Situation, rng: np.random.Generator) -> None:
        super().__init__(situation, rng)
        self._unaskable = {state.tobytes() for state in situation.barred}
        self._taken = set(self._unaskable)

    def attainable(self, demands: Demands) -> Demands:
        demands = super().attainable(demands)
        barred = self.situation.barred
        if not len(barred) or not len(demands.owner):
            return demands
        # A cell is out of reach when every one of its states is barred.
        in_cell = self._barred.cell_counts(demands.contexts, self._barred.read(0))
        free = self.situation.genes - (demands.contexts >= 0).sum(axis=1, keepdims=True)
        size = np.exp2(np.minimum(free, 62) - 1.0)
        own = np.zeros(in_cell.shape, bool)
        rows, places = np.nonzero(demands.contexts >= 0)
        own[rows, demands.contexts[rows, places]] = True
        return demands._replace(want=demands.want * (in_cell < size * (1 + own)))

    def best(self, ledger: Ledger, weights: Floats) -> Choice | None:
        """Where errors happen and no other state serves, one is asked for twice in a round."""
        choice = self.packed(ledger, weights)
        if choice is None or self._take(choice.state):
            return choice
        again = not self.situation.evidence.exact and choice.state.tobytes() not in self._unaskable
        return self.within(ledger.weighty_context(weights, self.rng)) or (choice if again else None)

    def within(self, context: Counts) -> Choice | None:
        """Prefers a state that would count towards confirming the newest rule."""
        for attempt in range(
            self._TRIES if len(context) == self.situation.genes else 0, 2 * self._TRIES
        ):
            if (choice := self._random(context, attempt)) is None:
                return None
            fresh = attempt >= self._TRIES or choice.state.tobytes() not in self._recent
            if fresh and self._take(choice.state):
                return choice
        return None

    def drawn(self) -> Choice | None:
        choice = self._random(np.empty(0, np.int64), 0)
        barred = (
            choice and (self.situation.outstanding.infeasible == choice.state).all(axis=1).any()
        )
        return None if barred else choice

    def _random(self, context: Counts, attempt: int) -> Choice | None:
        genes = self.situation.genes
        state = self.rng.integers(0, 2, genes, dtype=np.int8)
        state[context % genes] = context // genes
        return Choice(state)

    def _take(self, state: Values) -> bool:
        free = state.tobytes() not in self._taken
        self._taken.add(state.tobytes())
        return free

    @cached_property
    def _barred(self) -> Columns:
        states = np.unique(self.situation.barred, axis=0)
        return Columns(Observations((), states, np.ones_like(states)))

    @cached_property
    def _recent(self) -> set[bytes]:
        situation = self.situation
        fixed = max(finding.since_round for finding in situation.findings)
        recent = situation.evidence.observations.before[situation.layout.rounds > fixed]
        return {state.tobytes() for state in recent}
