"""Observations as plain integers, in which bit i stands for observation i."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ableloop.logic.records.base import Record
from ableloop.logic.records.observations import Observation

_IS = {"0": str.maketrans("01?", "100"), "1": str.maketrans("01?", "010")}


class Reading(Record):
    """How the observations are to be read."""

    endpoints: bool = False
    """Whether those that were read at rest count. The first release ignored them."""
    inputs: tuple[str, ...] = ()
    confirmed: bool = False
    """Whether a regulator's value at rest counts only where replicates favour it by two."""


class Sets:
    def __init__(
        self,
        genes: Sequence[str],
        observations: Iterable[Observation],
        asked_in: Mapping[str, int],
        drawn: Collection[str] = (),
        reading: Reading | None = None,
    ) -> None:
        """`drawn` are the ids of the observations whose states were drawn at random."""
        reading = reading or Reading()
        counted = [seen for seen in observations if seen.kind == "step" or reading.endpoints]
        given = [gene in reading.inputs for gene in genes]
        wells = [_Well.of(seen, given) for seen in counted]
        self.genes, self.ids = genes, [seen.id for seen in counted]
        self.experiments = [well.experiment for well in wells]
        self.states = _confirmed(wells) if reading.confirmed else [well.state for well in wells]
        self.has_endpoints = any(well.set_by_lab for well in wells)
        self._repeatable = [bool(well.set_by_lab) or "?" not in well.state for well in wells]
        self.place = {name: at for at, name in enumerate(self.ids)}
        self.drawn = sum(1 << self.place[name] for name in drawn if name in self.place)
        self.before = _sets(genes, "".join(self.states))
        self.after = _sets(genes, "".join(well.outcome for well in wells))
        self.rounds, self._whole = dict[int, int](), dict[int, int]()
        for name, number in asked_in.items():
            if number and name in self.place:
                self.rounds[number] = self.rounds.get(number, 0) | 1 << self.place[name]

    def read(self, gene: str) -> int:
        return self.after[gene, "0"] | self.after[gene, "1"]

    def rows(self, gene: str, regulators: Sequence[str], known: bool = True) -> list[int]:
        """For each table row, the read-outs that are known to lie in it, or that may."""
        rows = [self.read(gene)]
        for regulator in regulators:
            off, on = self.before[regulator, "0"], self.before[regulator, "1"]
            rows = [row & side for side in ((off, on) if known else (~on, ~off)) for row in rows]
        return rows

    def whole_states(self, members: int) -> int:
        """How many different, fully known states they have. Most genes ask of the same members."""
        if members not in self._whole:
            states = {self.states[at] for at in members_of(members)}
            self._whole[members] = sum("?" not in state for state in states)
        return self._whole[members]

    def has(self, members: int, name: str) -> bool:
        return name in self.place and bool(members >> self.place[name] & 1)

    def like(self, at: int) -> int:
        """The repeats of this observation; or those that agree with all that is known of it."""
        if self._repeatable[at]:
            return sum(1 << well for well in self._groups[self.experiments[at]])
        members = -1
        for gene, value in zip(self.genes, self.states[at], strict=True):
            members &= self.before.get((gene, value), -1)
        return members

    @cached_property
    def _groups(self) -> dict[str, list[int]]:
        groups: dict[str, list[int]] = {}
        for at, experiment in enumerate(self.experiments):
            if self._repeatable[at]:
                groups.setdefault(experiment, []).append(at)
        return groups

    @cached_property
    def repeats(self) -> list[tuple[int, int]]:
        """Pairs of successive observations of one fully known experiment."""
        return [pair for wells in self._groups.values() for pair in pairwise(wells)]

    def discord(self, gene: str) -> tuple[int, int]:
        """How many of those pairs differ in the gene, and how many have it read in both."""
        off, on = (f"{self.after[gene, x]:0{len(self.ids)}b}"[::-1] for x in "01")
        read = [(a, b) for a, b in self.repeats if "1" in off[a] + on[a] and "1" in off[b] + on[b]]
        return sum(on[a] != on[b] for a, b in read), len(read)

    @cached_property
    def overall_discord(self) -> tuple[int, int]:
        unequal, compared = zip(*map(self.discord, self.genes), strict=True)
        return sum(unequal), sum(compared)


def members_of(members: int) -> Iterator[int]:
    return (at for at, bit in enumerate(f"{members:b}"[::-1]) if bit == "1")


class _Well(NamedTuple):
    experiment: str
    """What was done."""
    state: str
    """What the rules apply to: the start of a step, or the state at rest."""
    outcome: str
    set_by_lab: str = ""
    """For an endpoint, the values that need no read-out."""

    @classmethod
    def of(cls, seen: Observation, given: Sequence[bool]) -> "_Well":
        """A gene that is held or is an input has the value given, and says nothing of its rule."""
        if seen.kind == "step" and not (seen.held or any(given)):
            return cls(seen.before, seen.before, seen.after)
        held = seen.held or "?" * len(given)
        start = _overlaid(held, seen.before)
        fixed = [is_input or hold != "?" for is_input, hold in zip(given, held, strict=True)]
        outcome = "".join("?" if f else read for f, read in zip(fixed, seen.after, strict=True))
        if seen.kind == "step":
            return cls(start, start, outcome)
        known = "".join(value if f else "?" for f, value in zip(fixed, start, strict=True))
        return cls(f"{start} {held}", _overlaid(known, seen.after), outcome, known)


def _overlaid(top: str, below: str) -> str:
    return "".join(b if t == "?" else t for t, b in zip(top, below, strict=True))


def _confirmed(wells: Sequence[_Well]) -> list[str]:
    votes = Counter((well.experiment, *read) for well in wells for read in enumerate(well.state))

    def agreed(well: _Well) -> Iterator[str]:
        for at, value in enumerate(well.state):
            same, other = (votes[well.experiment, at, x] for x in (value, "10"[value == "1"]))
            yield value if same >= other + 2 else "?"

    return [
        _overlaid(well.set_by_lab, "".join(agreed(well))) if well.set_by_lab else well.state
        for well in wells
    ]


def _sets(genes: Sequence[str], states: str) -> dict[tuple[str, str], int]:
    return {
        (gene, value): int("0" + states[at :: len(genes)][::-1].translate(_IS[value]), 2)
        for at, gene in enumerate(genes)
        for value in "01"
    }
