"""What comes back from an oracle, before it is matched against what was asked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isfinite, isnan
from numbers import Real
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from ableloop.logic.errors import InputError, RefusedError
from ableloop.logic.records.observations import Kind, Observation, Side
from ableloop.logic.records.scales import Readout
from ableloop.logic.records.thresholds import Threshold

NUMBER = "~"
"""In a state, stands for a number other than 0 and 1, which is among the raw values."""
UNDETECTED = "U"
"""In a state, stands for a Ct value that was never reached."""
BOUNDS: dict[str, Side] = {">": "above", "<": "below", UNDETECTED: "above"}
"""The symbols for values beyond an instrument's range."""

Slot = tuple[str, int]
"""One value of an experiment: `before` or `after`, and the gene's position."""
Skipped = tuple[str, str]
"""The place of something that was not used as data, such as a row or a column, and the reason."""
NOTE = "a note, not data"
LOW_DOSE = "a dose below the highest is not a full hold, and counts only where `fit` has levels"

Closure = Literal["failed", "infeasible"]
Reading = Mapping[str, bool | float | None] | Closure
"""One query's answer: each gene's value (None for unknown), or why there is none."""


class Spot(NamedTuple):
    """Where a file says that a result is from, if it gives no id. Any part may be blank."""

    plate: str = ""
    well: str = ""
    sample: str = ""
    problems: tuple[str, ...] = ()
    """They count only if something was asked for there."""


@dataclass(frozen=True, slots=True)
class Result:
    """One experiment as reported. States have a character for each gene, as in `Observation`.

    `before` has `=` for each gene that the report leaves as it was asked.
    """

    id: str
    before: str
    after: str
    held: str = ""
    kind: Kind = "step"
    closure: Closure | None = None
    correction: str = ""
    notes: Mapping[str, str] = field(default_factory=dict)
    place: str = ""
    """Where it stands in its file, such as `line 7`."""
    raw_before: dict[int, float] | None = None
    raw_after: dict[int, float] | None = None
    bounds_before: dict[int, Side] | None = None
    bounds_after: dict[int, Side] | None = None
    ct: tuple[int, ...] = ()
    unknown: tuple[Slot, ...] = ()
    """The values that are said to be unknown, as by `?` or `NA`. A blank says nothing."""
    spot: Spot | None = None
    """Set until a campaign has found the id."""
    doses: dict[int, float] | None = None
    """By gene position, how much of its reagent the well got."""

    @property
    def is_read(self) -> bool:
        return bool(self.raw_after or self.bounds_after or self.after.strip("?"))

    @property
    def given(self) -> tuple[tuple[int, float], ...]:
        """The doses other than 0."""
        return tuple(pair for pair in (self.doses or {}).items() if pair[1])

    def observation(self, name: str, before: str) -> Observation:
        levels = self.raw_before, self.raw_after, self.bounds_before, self.bounds_after
        return Observation(name, before, self.after, self.held, self.kind, *levels, self.ct)

    def moved(self, places: Sequence[int], genes: int) -> "Result":
        """With each gene at its new place among so many."""
        changes: dict[str, Any] = {}
        for part, blank in ("before", "="), ("after", "?"), ("held", "?"):
            if text := getattr(self, part):
                symbols = dict(zip(places, text, strict=True))
                changes[part] = "".join(symbols.get(at, blank) for at in range(genes))
        for part in "raw_before", "raw_after", "bounds_before", "bounds_after", "doses":
            if values := getattr(self, part):
                changes[part] = {places[gene]: value for gene, value in values.items()}
        unknown = tuple((part, places[gene]) for part, gene in self.unknown)
        return replace(self, **changes, ct=tuple(places[g] for g in self.ct), unknown=unknown)


@dataclass(frozen=True)
class Results:
    """A batch of results, with an account of everything else that its source held."""

    genes: Sequence[str]
    rows: Sequence[Result]
    source: str = ""
    skipped: Sequence[Skipped] = ()
    problems: Sequence[str] = ()
    assumptions: tuple[str, ...] = ()
    thresholds: Mapping[int, Threshold] = field(default_factory=dict)
    """Thresholds that the source itself suggests."""
    readouts: Mapping[int, Readout] = field(default_factory=dict)
    """What the user said of this file's levels."""
    lists_holds: bool = False
    """Whether it has columns for holds, so that a row with none says that none was made."""
    settled: bool = False
    """Whether `levels.settled` has told Boolean values from continuous ones."""
    remarks: Sequence[str] = ()
    """How the file was understood, where it left that open."""
    plate: str = ""
    """The plate that the user named."""
    assumed_plate: str = ""
    """The plate that was taken for want of a name, since no other awaited such results."""
    low_doses: Sequence[Result] = ()
    """The rows with less than a reagent's highest dose. They are among the skipped."""

    @property
    def ct(self) -> set[int]:
        """The genes whose values the source, or the user, states to be Ct values."""
        found = {gene for row in self.rows for gene in row.ct}
        if told := {gene for gene, readout in self.readouts.items() if readout == "ct"}:
            found |= told & {gene for row in self.rows for gene in row.raw_after or ()}
        states = (s for row in self.rows for s in (row.before, row.after) if UNDETECTED in s)
        return found | {at for state in states for at, s in enumerate(state) if s == UNDETECTED}

    @classmethod
    def of(
        cls, readings: Mapping[str, Reading], genes: Sequence[str], source: str = ""
    ) -> "Results":
        """From query ids to readings. A gene that is left out is unknown."""
        if not isinstance(readings, Mapping):
            raise InputError("Give the results as a mapping from query id to {gene: value}.")
        known = set(genes)
        return cls(genes, [_result(*item, genes, known) for item in readings.items()], source)

    def over(self, genes: Sequence[str]) -> "Results":
        """The same for a list of genes that has further ones, of which nothing is said."""
        if tuple(genes) == tuple(self.genes):
            return self
        places = [genes.index(name) for name in self.genes]
        return replace(
            self,
            genes=genes,
            rows=[row.moved(places, len(genes)) for row in self.rows],
            thresholds={places[gene]: one for gene, one in self.thresholds.items()},
            readouts={places[gene]: one for gene, one in self.readouts.items()},
        )

    def observations(self) -> list[Observation]:
        """The settled rows, for a table that answers no campaign's questions."""
        if self.problems:
            raise RefusedError(self.source, self.problems)
        return [
            row.observation(row.place, row.before.replace("=", "?"))
            for row in self.rows
            if row.closure is None
        ]


def skipped_lines(skipped: Iterable[Skipped], most: int = 10) -> list[str]:
    """One sentence for each reason."""
    reasons: dict[str, list[str]] = {}
    for place, reason in skipped:
        reasons.setdefault(reason, []).append(place)
    return [
        f"Skipped {', '.join(places[:most])}"
        + f" and {len(places) - most:,} more" * (len(places) > most)
        + f": {reason}."
        for reason, places in reasons.items()
    ]


def _result(query_id: str, reading: Reading, genes: Sequence[str], known: set[str]) -> Result:
    if not isinstance(query_id, str) or not query_id:
        raise InputError(f"{query_id!r} is not a query id. Use `query.id`.")
    as_asked = "=" * len(genes)
    if isinstance(reading, str) and reading in get_args(Closure):
        return Result(query_id, as_asked, "?" * len(genes), closure=reading)
    if not isinstance(reading, Mapping):
        raise InputError(
            f'{query_id}: give {{gene: value}}, "failed" or "infeasible", not {reading!r}.'
        )
    for stranger in reading.keys() - known:
        raise InputError(f"{query_id}: {stranger!r} is not a gene of this campaign.")
    after, raw = list[str](), dict[int, float]()
    for at, gene in enumerate(genes):
        value = reading.get(gene)
        if isinstance(value, bool | np.bool_):
            after.append("T" if value else "F")
        elif value is None or (isinstance(value, Real) and isnan(value)):
            after.append("?")
        elif not isinstance(value, Real) or not isfinite(value):
            raise InputError(
                f"{query_id}: {gene} is {value!r}. Use True, False, or None for unknown."
            )
        elif value in (0, 1):
            after.append("1" if value else "0")
        else:
            after.append(NUMBER)
            raw[at] = float(value)
    unknown = tuple(("after", at) for at, g in enumerate(genes) if reading.get(g, False) is None)
    return Result(query_id, as_asked, "".join(after), raw_after=raw or None, unknown=unknown)
