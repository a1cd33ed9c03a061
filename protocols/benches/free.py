"""The states that can be asked for. A bench hands out those of one round, none of them twice."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ableloop.inference.evidence.columns import Evidence
from ableloop.inference.kernels import Counts, Floats
from ableloop.logic.records.observations import Observations, Values
from ableloop.protocols.planning.demands import Demands
from ableloop.protocols.planning.packing import Ledger
from ableloop.protocols.situation import PATIENCE, Situation


class Choice(NamedTuple):
    """A state, with the row of a recorded table or the condition that it comes from, if any."""

    state: Values
    record: str | None = None
    condition: str | None = None
    held: tuple[int, ...] | None = None
    """For an endpoint, the genes that are held at their values in `state`."""


class Bench(ABC):
    """Each method that chooses returns None when there is nothing left to choose."""

    def __init__(self, situation: Situation, rng: np.random.Generator) -> None:
        self.situation, self.rng = situation, rng

    def attainable(self, demands: Demands) -> Demands:
        """One gene's demands, less what the oracle cannot supply."""
        if len(self.situation.fruitless) < PATIENCE or not len(demands.owner):
            return demands
        unread = self._fruitless.outcomes[demands.owner[0], 1]
        tries = self._fruitless.cell_counts(demands.contexts, unread)
        return demands._replace(want=demands.want * (tries < PATIENCE))

    def affordable(self, demands: Demands, rng: np.random.Generator) -> Demands:
        return demands.thinned(rng) if self.situation.large else demands

    def horizon(self) -> float | None:
        """The most queries that one gene's audits may still take; None if they are never slow."""
        return None

    def packed(self, ledger: Ledger, weights: Floats) -> Choice | None:
        """A state that is worth much, whether or not it is free to take."""
        state = ledger.pack(weights, self.rng)
        return None if state is None else Choice(state)

    @abstractmethod
    def best(self, ledger: Ledger, weights: Floats) -> Choice | None:
        """A state that is worth much, if any is worth anything."""

    @abstractmethod
    def within(self, context: Counts) -> Choice | None:
        """A random state in which the context holds."""

    def again(self, observation: int) -> Choice | None:
        """The state of an earlier observation."""
        state = self.situation.evidence.observations.before[observation].astype(np.int64)
        return self.within(state * len(state) + np.arange(len(state)))

    def any(self) -> Choice | None:
        return self.within(np.empty(0, np.int64))

    @cached_property
    def _fruitless(self) -> Evidence:
        return Evidence(self.situation.fruitless)


class FreeBench(Bench):
    """Every gene can be set."""

    _TRIES = 64

    def __init__(self, situation: Situation, rng: np.random.Generator) -> None:
        super().__init__(situation, rng)
        self._taken = {state.tobytes() for state in situation.barred}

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
        choice = self.packed(ledger, weights)
        if choice is None or self._take(choice.state):
            return choice
        return self.within(ledger.weighty_context(weights, self.rng))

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
    def _barred(self) -> Evidence:
        states = np.unique(self.situation.barred, axis=0)
        return Evidence(Observations((), states, np.ones_like(states)))

    @cached_property
    def _recent(self) -> set[bytes]:
        situation = self.situation
        fixed = max(finding.since_round for finding in situation.findings)
        recent = situation.evidence.observations.before[situation.asked_in > fixed]
        return {state.tobytes() for state in recent}
