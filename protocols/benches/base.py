"""The states that can be asked for. A bench hands out those of one round, none of them twice."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ableloop.inference.evidence.columns import Columns
from ableloop.inference.kernels import Counts, Floats
from ableloop.logic.records.observations import UNKNOWN, Values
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


class Planned(NamedTuple):
    choice: Choice
    why: str
    random: bool = False
    """Whether `Bench.drawn` gave it."""
    repeat: bool = False


class Bench(ABC):
    """Each method that chooses returns None when there is nothing left to choose."""

    def __init__(self, situation: Situation, rng: np.random.Generator) -> None:
        self.situation, self.rng = situation, rng

    def attainable(self, demands: Demands) -> Demands:
        """One gene's demands, less what the oracle cannot supply."""
        if len(self.situation.outstanding.fruitless) < PATIENCE or not len(demands.owner):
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

    def best(self, ledger: Ledger, weights: Floats) -> Choice | None:
        """A state that is worth much, if any is worth anything."""
        return self.packed(ledger, weights)

    @abstractmethod
    def within(self, context: Counts) -> Choice | None:
        """A random state in which the context holds."""

    def again(self, observation: int) -> Choice | None:
        """The state of an earlier observation."""
        state = self.situation.evidence.observations.before[observation].astype(np.int64)
        return self.within((state * len(state) + np.arange(len(state)))[state != UNKNOWN])

    def any(self) -> Choice | None:
        return self.within(np.empty(0, np.int64))

    def drawn(self) -> Choice | None:
        """A state for which all are equally likely, whatever was asked before."""
        return self.any()

    @cached_property
    def _fruitless(self) -> Columns:
        return Columns(self.situation.outstanding.fruitless)
