"""Continuous read-outs: the band that divides off from on, and the calls that follow from it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from ableloop.logic.errors import InputError
from ableloop.logic.genes import GeneFinder
from ableloop.logic.records.base import Record
from ableloop.logic.records.observations import MAX_NOISE, UNKNOWN, Observation, Side, values_of
from ableloop.logic.records.scales import NEVER_CROSSED, Knee, shifted

ThresholdChoice = float | tuple[float, float] | Literal["fit"]
"""What a user may ask for: a threshold, an undecided band, or to have one fitted."""
ThresholdChoices = dict[str, ThresholdChoice] | ThresholdChoice | None
"""By gene name, or one for all genes."""

Origin = Literal[
    "given",
    "controls",
    "mixture",
    "other genes",
    "bounds",
    "repeats",
    "too few values",
    "not bimodal",
    "direction unknown",
    "direction disputed",
    "reference",
]
_LEAST_OVERLAP = 0.005  # the tails of real levels are longer than those of the fitted peaks
_REMEDY = "so they count as unknown. Give a threshold, or controls."
_NOTES: dict[Origin, str] = {
    "too few values": f"Its values are too few to fit, {_REMEDY}",
    "not bimodal": f"Its values are not bimodal, {_REMEDY}",
    "direction unknown": (
        "Are its levels Ct values, which fall as a gene rises? If so, give --readout ct or set "
        'readout = "ct"; if high is on, "level". Until then they count as unknown.'
    ),
    "direction disputed": (
        "Is it on at high levels or at low ones? Its controls, its files and `readout` do not all "
        "agree, so its levels count as unknown. Mend the one that is wrong."
    ),
    "reference": "It is a reference gene, and only normalises the others.",
}
_BOTH_WAYS = "It moves both up and down from its controls, but by degrees and not to three levels."
_THREE_LEVELS = "It has three levels. On means as high as in its controls, or higher."


class ReadOuts(Record):
    """How many of a gene's read-outs there are, and how many of them count as off or on."""

    read: int = 0
    used: int = 0


class Threshold(Record):
    """A value is low below `band` and high above it. With no band, `origin` says why."""

    band: tuple[float, float] | None
    origin: Origin
    values: int = 0
    """How many values it was fitted to."""
    fixed: bool = False
    """Whether it came with the data, and so is not fitted again."""
    low_is_on: bool = False
    cycles: bool = False
    """Whether they are plain Ct values, so that a 0 means that nothing was detected."""
    calls_bounds: bool = False
    """Whether a value beyond the instrument's range counts as low or high."""
    knee: Knee = None
    offsets: dict[str, float] = Field(default_factory=dict)
    """By plate, how far along the scale of `knee` its levels lie above those of the band."""
    overlap: float = 0.0
    """The share of calls that are expected to be wrong."""
    both_ways: bool = False
    """Whether the gene moves both up and down from its controls."""
    high_band: tuple[float, float] | None = None
    """If it has three levels: between its controls and its high level. `band` is the other."""
    read_outs: ReadOuts | None = None
    """For a table, which does not grow."""

    @property
    def asks(self) -> bool:
        """Whether only the user can say which way its levels run."""
        return self.origin in ("direction unknown", "direction disputed")

    @property
    def discards(self) -> bool:
        """Whether it leaves all the gene's numbers unknown, though they were meant to count."""
        return not (self.band or self.calls_bounds or self.origin == "reference")

    def levelled(self, value: float, plate: str = "") -> float:
        """The value less its plate's offset, as it is compared with the band."""
        return shifted(value, -self.offsets[plate], self.knee) if plate in self.offsets else value

    def symbol(self, value: float, plate: str = "") -> str:
        if self.cycles and self.band and value in NEVER_CROSSED:
            return "0"
        value = self.levelled(value, plate)
        if self.band is None or self.band[0] <= value <= self.band[1]:
            return "?"
        return "0" if (value < self.band[0]) != self.low_is_on else "1"

    def symbol_beyond(self, side: Side, ct: bool) -> str:
        """A Ct value that was never reached is off, whatever the numbers beside it mean."""
        if not self.calls_bounds:
            return "?"
        return "0" if (side == "below") != self.low_is_on or (ct and side == "above") else "1"

    @property
    def high(self) -> "Threshold":
        """The threshold of the gene's high level."""
        bounds = self.calls_bounds and self.high_band is not None
        return self.model_copy(update={"band": self.high_band, "calls_bounds": bounds})

    def note(self) -> str:
        problem = "" if self.band else _NOTES.get(self.origin, "")
        ways = _THREE_LEVELS if self.high_band else _BOTH_WAYS * self.both_ways
        return " ".join(filter(None, [problem, ways]))

    def noted_beside(self, note: str) -> str:
        """With no band, the reason for that is all that there is to say of the gene."""
        return " ".join(filter(None, [note, self.note()])) if self.band else self.note() or note

    def account(self) -> str:
        """The note, or else how many of a table's levels were in doubt."""
        counts = self.read_outs
        if self.note() or not counts or counts.used == counts.read:
            return self.note()
        return f"{counts.read - counts.used} of its {counts.read} levels are in doubt, and unknown."


_UNDECIDED = Threshold(band=None, origin="too few values")


def choices_by_gene(choices: ThresholdChoices, genes: Sequence[str]) -> dict[int, ThresholdChoice]:
    """The genes that are declared continuous, by position."""
    if choices is None:
        return {}
    named = choices if isinstance(choices, dict) else dict.fromkeys(genes, choices)
    find, found = GeneFinder(genes), dict[int, ThresholdChoice]()
    for name, choice in named.items():
        if not isinstance(choice, str):
            low, high = (choice, choice) if isinstance(choice, int | float) else choice
            if not -np.inf < low <= high < np.inf:
                raise InputError(
                    f"The threshold of {name} must be a number, or [low, high] in order."
                )
            choice = (low, high)
        found[find(name)] = choice
    return found


def decided(
    seen: Observation,
    thresholds: Mapping[int, Threshold],
    plate: str = "",
    highs: Mapping[int, int] | None = None,
) -> Observation:
    """The observation with each raw value and bound turned into 0, 1 or unknown.

    `highs` are the `high_bits` of its genes.
    """

    def callers(gene: int) -> Iterator[tuple[int, Threshold]]:
        yield gene, (found := thresholds.get(gene, _UNDECIDED))
        if highs and gene in highs:
            yield highs[gene], found.high

    def state(text: str, raw: Mapping[int, float] | None, sides: Mapping[int, Side] | None) -> str:
        symbols = list(text)
        for gene, value in (raw or {}).items():
            for at, threshold in callers(gene):
                symbols[at] = threshold.symbol(value, plate)
        for gene, side in (sides or {}).items():
            for at, threshold in callers(gene):
                symbols[at] = threshold.symbol_beyond(side, gene in seen.ct)
        return "".join(symbols)

    if not (seen.raw_before or seen.raw_after or seen.bounds_before or seen.bounds_after):
        return seen
    before = state(seen.before, seen.raw_before, seen.bounds_before)
    after = state(seen.after, seen.raw_after, seen.bounds_after)
    return replace(seen, before=before, after=after)


def three_level(thresholds: Mapping[int, Threshold]) -> list[int]:
    return [gene for gene, one in thresholds.items() if one.high_band]


def overlap_of(thresholds: Mapping[int, Threshold]) -> float:
    """A rate of wrong calls that covers every gene; 0 if off and on are always far apart."""
    worst = max((one.overlap for one in thresholds.values()), default=0.0)
    return worst and min(max(worst, _LEAST_OVERLAP), MAX_NOISE)


def read_outs_of(
    observations: Iterable[Observation], genes: int, counted: Iterable[Observation] | None = None
) -> list[ReadOuts]:
    """By gene. `counted` are the same observations, if some read-outs are set aside."""
    records = list(observations)
    read, used = (
        values_of([seen.after for seen in some], genes) != UNKNOWN
        for some in (records, records if counted is None else counted)
    )
    for row, seen in zip(read, records, strict=True):
        if seen.raw_after or seen.bounds_after:
            row[[*(seen.raw_after or ()), *(seen.bounds_after or ())]] = True
    counts = zip(read.sum(axis=0).tolist(), used.sum(axis=0).tolist(), strict=True)
    return [ReadOuts(read=total, used=called) for total, called in counts]
