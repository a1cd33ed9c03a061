"""Observations as plain integers, in which bit i stands for observation i."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from ableloop.logic.records.observations import Observation

_IS = {"0": str.maketrans("01?", "100"), "1": str.maketrans("01?", "010")}


class Sets:
    def __init__(
        self,
        genes: Sequence[str],
        observations: Iterable[Observation],
        asked_in: Mapping[str, int],
        drawn: Collection[str] = (),
    ) -> None:
        """`drawn` are the ids of the observations whose states were drawn at random."""
        steps = [_as_step(seen) for seen in observations if seen.kind == "step"]
        self.genes, self.ids = genes, [name for name, _, _ in steps]
        self.states = [before for _, before, _ in steps]
        self.place = {name: at for at, name in enumerate(self.ids)}
        self.drawn = sum(1 << self.place[name] for name in drawn if name in self.place)
        self.before = _sets(genes, "".join(self.states))
        self.after = _sets(genes, "".join(after for _, _, after in steps))
        self.rounds = dict[int, int]()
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

    def has(self, members: int, name: str) -> bool:
        return name in self.place and bool(members >> self.place[name] & 1)

    def like(self, at: int) -> int:
        """The observations that agree with all that is known of this one's state."""
        members = -1
        for gene, value in zip(self.genes, self.states[at], strict=True):
            members &= self.before.get((gene, value), -1)
        return members

    @cached_property
    def repeats(self) -> list[tuple[int, int]]:
        """Pairs of successive observations of one fully known state."""
        groups: dict[str, list[int]] = {}
        for at, state in enumerate(self.states):
            groups.setdefault(state, []).append(at)
        return [
            pair for state, wells in groups.items() if "?" not in state for pair in pairwise(wells)
        ]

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


def _as_step(seen: Observation) -> tuple[str, str, str]:
    """A held gene starts at its held value, and its read-out says nothing."""
    if not seen.held:
        return seen.id, seen.before, seen.after
    before = (b if h == "?" else h for b, h in zip(seen.before, seen.held, strict=True))
    after = (a if h == "?" else "?" for a, h in zip(seen.after, seen.held, strict=True))
    return seen.id, "".join(before), "".join(after)


def _sets(genes: Sequence[str], states: str) -> dict[tuple[str, str], int]:
    return {
        (gene, value): int("0" + states[at :: len(genes)][::-1].translate(_IS[value]), 2)
        for at, gene in enumerate(genes)
        for value in "01"
    }
