"""A lab that holds a few genes and waits. It cannot set a state, only bring one about."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.evidence.columns import Columns
from ableloop.inference.kernels import Counts
from ableloop.logic.records.observations import UNKNOWN, Observations, Values, texts_of
from ableloop.logic.records.queries import Request
from ableloop.protocols.benches import holds
from ableloop.protocols.benches.base import Bench, Choice
from ableloop.protocols.benches.forcing import Limits
from ableloop.protocols.benches.holds import Flags, Lab, Model
from ableloop.protocols.situation import Situation

_NO_TARGET = np.full((1, 1), -1)
_TRIES = 64  # random experiments, after which the fresh ones have run out


class Experiments(NamedTuple):
    """With the states in which they should end. `names` are conditions, or a table's rows."""

    names: Sequence[str]
    starts: Values
    held: Flags
    states: Values

    def codes(self) -> list[bytes]:
        return [row.tobytes() for row in np.c_[self.starts, self.held].astype(np.int8)]

    def followed_by(self, other: "Experiments") -> "Experiments":
        return Experiments(
            [*self.names, *other.names],
            np.r_[self.starts, other.starts],
            np.r_[self.held, other.held],
            np.r_[self.states, other.states],
        )

    def subset(self, keep: Counts) -> "Experiments":
        names = [self.names[at] for at in keep.tolist()]
        return Experiments(names, self.starts[keep], self.held[keep], self.states[keep])


class SettledBench(Bench):
    def __init__(self, situation: Situation, rng: np.random.Generator) -> None:
        super().__init__(situation, rng)
        self._limits = limits = Limits.of(situation.design)
        self.lab = Lab(
            limits.starts, limits.inputs, limits.forceable, limits.pairs, limits.max_forced
        )
        self.model, highs = Model.found(situation.findings), situation.evidence.highs
        self._three_level, self._highs = list(highs), list(highs.values())
        self.waiting = self.expected(situation.outstanding.waiting)
        self._refused = self.expected(situation.outstanding.refused)
        self._taken = {*self.waiting.codes(), *self._done}
        self._used = set[str]()

    def expected(self, requests: Sequence[Request]) -> Experiments:
        starts, held = holds.starts_and_holds(requests, self.situation.genes)
        return Experiments([""] * len(held), starts, held, self._settled(starts, held))

    def candidates(self, targets: Counts, owners: Counts) -> Experiments:
        """Distinct feasible experiments, aimed at the targets. Those done end as they last did."""
        found = self._table if self.situation.recorded is not None else self._aimed(targets, owners)
        keys = found.codes()
        pending = self._taken - self._done.keys() | set(self.waiting.codes())
        first = {key: at for at, key in enumerate(keys) if key not in pending}
        unique = np.array(
            list(first.values()) if self.situation.recorded is None else range(len(keys)), np.int64
        )
        found = found.subset(unique[self._allowed(found)[unique]])
        if self._highs:
            found.states[:] = self._settled(found.starts, found.held)
        before, unread = self.situation.evidence.observations.before, self.model.offsets < 0
        if len(before):
            found.states[~found.held & (unread & ~self.lab.inputs)] = UNKNOWN
        for at, key in enumerate(found.codes()):
            if key in self._done:
                found.states[at] = before[self._done[key]]
        return found

    def fresh(self, count: int) -> Experiments:
        """Up to so many random experiments that are neither done nor asked for."""
        found = self.candidates(np.full((count, 1), -1), np.full(count, -1))
        keys = enumerate(found.codes())
        return found.subset(np.array([at for at, key in keys if key not in self._taken], np.int64))

    def columns(self, found: Experiments) -> Columns:
        """What they are expected to show: a gene that is held or given says nothing of its rule."""
        free = np.where(self._tied(found.held), UNKNOWN, found.states)
        return Columns(Observations((), found.states, free))

    def choice(self, found: Experiments, at: int) -> Choice:
        held, name = tuple(np.flatnonzero(found.held[at]).tolist()), found.names[at]
        self._taken.update(found.subset(np.array([at])).codes())
        if self.situation.recorded is not None:
            self._used.add(name)
            return Choice(found.starts[at], record=name, held=held)
        return Choice(found.starts[at], condition=name, held=held)

    def unperturbed(self) -> Choice | None:
        if self.situation.recorded is not None:
            return None
        start = np.where(self.lab.inputs, 0, self.lab.starts[:1]).astype(np.int8)
        name = next(iter(self.situation.design.conditions))
        found = Experiments([name], start, np.zeros(start.shape, bool), start)
        return None if found.codes()[0] in self._taken else self.choice(found, 0)

    def within(self, context: Counts, again: bool = False) -> Choice | None:
        """A random experiment that is new. With `again`, any that is feasible."""
        if self.situation.recorded is not None:
            unused = [at for at, name in enumerate(self._table.names) if name not in self._used]
            return self.choice(self._table, self.rng.choice(unused)) if unused else None
        no_rules = Model.of([None] * self.situation.genes)
        for attempt in range(_TRIES):  # fewer holds, once those with the most have run out
            most = (
                self.lab.max_forced
                if attempt < _TRIES / 4
                else self.rng.integers(self.lab.max_forced + 1)
            )
            found = self._aimed(_NO_TARGET, np.array([-1]), int(most), no_rules)
            if (again or found.codes()[0] not in self._taken) and self._allowed(found)[0]:
                return self.choice(found, 0)
        return None

    def drawn(self) -> Choice | None:
        return self.within(np.empty(0, np.int64), again=True)

    def again(self, observation: int) -> Choice | None:
        rest = self.situation.evidence.observations.rest
        if rest is None or not rest.settled[observation] or self.situation.recorded is not None:
            return None
        start, held = self._asked.starts[observation], self._asked.held[observation]
        same = ((self.lab.starts == start) | held | self.lab.inputs).all(axis=1)
        name = list(self.situation.design.conditions)[int(same.argmax())]
        found = Experiments([name], start[None], held[None], start[None])
        request = Request(
            "",
            texts_of(start[None])[0],
            "",
            condition=name,
            kind="endpoint",
            forced=tuple(np.flatnonzero(held).tolist()),
        )
        feasible = self._limits.allows(request, list(self.situation.design.conditions))
        return (
            self.choice(found, 0)
            if feasible and found.codes()[0] not in self.waiting.codes()
            else None
        )

    def _aimed(
        self, targets: Counts, owners: Counts, most: int | None = None, model: Model | None = None
    ) -> Experiments:
        lab = self.lab if most is None else self.lab._replace(max_forced=most)
        conditions, starts, held, states = holds.aimed(
            targets, owners, True, lab, model or self.model, self.seed()
        )
        names = list(self.situation.design.conditions)
        return Experiments([names[at] for at in conditions.tolist()], starts, held, states)

    def seed(self) -> int:
        return int(self.rng.integers(2**62))

    def _settled(self, starts: Values, held: Flags) -> Values:
        return holds.settled(self._tied(starts), self._tied(held), self.model, self.seed())

    def _tied(self, wells: NDArray[Any]) -> NDArray[Any]:
        """A gene's high level starts and is held as the gene is."""
        wells = wells.copy()
        wells[:, self._highs] = wells[:, self._three_level]
        return wells

    def _allowed(self, found: Experiments) -> Flags:
        """Holds that proved infeasible are so whatever else is held."""
        allowed = np.ones(len(found.names), bool)
        for start, held in zip(self._refused.starts, self._refused.held, strict=True):
            alike = (found.starts == start) & (found.held == held)
            allowed &= ~alike[:, held if held.any() else slice(None)].all(axis=1)
        return allowed

    @cached_property
    def _done(self) -> dict[bytes, int]:
        """For each experiment, its last observation."""
        if (rest := self.situation.evidence.observations.rest) is None:
            return {}
        return {key: at for at, key in enumerate(self._asked.codes()) if rest.settled[at]}

    @cached_property
    def _asked(self) -> Experiments:
        """The observations, as they would be asked for again."""
        rest = self.situation.evidence.observations.rest
        assert rest is not None
        starts, held = rest.starts.copy(), rest.held.copy()
        starts[:, self._highs], held[:, self._highs] = UNKNOWN, False
        return Experiments((), starts, held, starts)

    @cached_property
    def _table(self) -> Experiments:
        table = self.situation.recorded
        assert table is not None and table.rest is not None
        starts, held = table.rest.starts, table.rest.held
        return Experiments(list(map(str, table.ids)), starts, held, self._settled(starts, held))
