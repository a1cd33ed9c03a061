"""MIDAS files (Saez-Rodriguez et al. 2008): treatments, times and values, one condition a row."""

import re
from collections.abc import Collection, Iterator
from math import inf, isfinite
from pathlib import Path
from statistics import median
from typing import NamedTuple

from ableloop.logic.errors import InputError
from ableloop.logic.formats.tables.cells import UNREADABLE, Row, Symbols, complaint, fault_of
from ableloop.logic.formats.tables.fold_changes import against_baselines
from ableloop.logic.formats.tables.grids import Grid
from ableloop.logic.formats.tables.midas_columns import COLUMN, Columns
from ableloop.logic.formats.tables.numbers import Numbers
from ableloop.logic.records.results import BOUNDS, NOTE, UNDETECTED, Skipped, skipped_lines
from ableloop.logic.records.scales import FALLING, Readout, Readouts, readouts_by_gene


class Condition(NamedTuple):
    """One row at the chosen time."""

    place: str
    held: dict[str, bool]
    levels: dict[str, float]


class Midas(NamedTuple):
    conditions: list[Condition]
    stimuli: list[str]
    notes: list[str]


def is_header(cells: list[str]) -> bool:
    return any((found := COLUMN.fullmatch(cell)) and found[1].upper() == "DV" for cell in cells)


def refuse(path: Path, header: list[str]) -> None:
    """For the readers of other tables, which would take its treatments for genes."""
    if is_header(header) and any(name.upper().startswith(("TR", "DA")) for name in header):
        raise InputError(f"{path} is a MIDAS file, which holds endpoints. Give it to `ensemble`.")


def midas_of(
    grid: Grid, nodes: Collection[str], time: float | None = None, readout: Readouts = None
) -> Midas:
    """The values at one time: by default each read-out's last. `nodes` are those of any prior.

    An inhibitor holds its node off, and a stimulus holds its node on or off.
    """
    columns, skipped = Columns(grid.header[1], nodes), grid.skipped()
    table = _Table(columns, grid.full_rows(skipped, columns.needed), grid.separator, readout)
    times, conditions = table.times(time), []
    for row in table.rows:
        held, place = table.held(row), f"line {row[0]}"
        if levels := table.levels(row, times):
            conditions.append(Condition(place, held, levels))
        else:
            skipped.append((place, "no value at that time"))
    read = {node for condition in conditions for node in condition.levels}
    skipped += [(f"read-out {n}", "no value at that time") for n in columns.values if n not in read]
    skipped += table.unused()
    listed = " and ".join(f"{at:g}" for at in sorted({times[node] for node in read}))
    used = (
        f"{len(conditions)} of {len(table.rows)} rows have values at time {listed}, and were used."
    )
    if normalised := list(_normalise(table, conditions)):
        baselines = {f"line {row[0]}" for row in table.rows if table.baselines(row)}
        skipped = [entry for entry in skipped if entry[0] not in baselines]
    for one in conditions:  # a value out of range is the highest or the lowest
        one.levels.update({node: float(x > 0) for node, x in one.levels.items() if not isfinite(x)})
    notes = [used, *table.assumptions(), *normalised]
    notes += skipped_lines(s for s in skipped if s[1] != "empty")
    return Midas(conditions, list(columns.stimuli), notes)


def _normalise(table: "_Table", conditions: list[Condition]) -> Iterator[str]:
    """In place, with a note for each node. One level outside 0 to 1 shows that the file is raw."""
    nodes, readouts = list(table.columns.values), table.readouts
    numbers = ((n, c, x) for c in conditions[::-1] for n, x in c.levels.items() if isfinite(x))
    odd = {node: condition for node, condition, level in numbers if not 0 <= level <= 1}
    raw = {*odd, *(node for node, kind in readouts.items() if kind != "level")}
    starts = [(table.held(row), table.baselines(row)) for row in table.rows]
    for node in nodes if raw else ():
        read = [one for one in conditions if node in one.levels]
        known = [(held, levels[node]) for held, levels in starts if node in levels]
        if not read or (
            node not in raw and not (known and all(x > 0 or x == -inf for _, x in known))
        ):
            continue
        if not known:
            first = odd.get(node, read[0])
            raise InputError(
                f"{first.place}: {node} is {first.levels[node]:g}. "
                "Normalise values to 0 to 1, or add rows at time 0 to take them against."
            )
        baselines = [
            median([x for held, x in known if held == one.held] or [x for _, x in known])
            for one in read
        ]
        levels = [one.levels[node] for one in read]
        levels, note = against_baselines(node, levels, baselines, readouts.get(node))
        for one, level in zip(read, levels, strict=True):
            one.levels[node] = level
        yield note


class _Table:
    def __init__(
        self, columns: Columns, rows: list[Row], separator: str, readout: Readouts
    ) -> None:
        self.columns, self.rows = columns, rows
        values, clocks = zip(*columns.values.values(), strict=True)
        numbers = Numbers(separator)
        for line, cells in rows:
            for group, part in ("values", values), ("times", clocks), ("doses", columns.treatments):
                numbers.survey(f"line {line}", (cells[at] for at in part), group)
        numbers.settle()
        self._symbols, nodes = Symbols(numbers), list(columns.values)
        self.readouts: dict[str, Readout] = {
            node: "ct"
            for node, at in zip(nodes, values, strict=True)
            if any(self._symbols[cells[at]] == UNDETECTED for _, cells in rows)
        }
        self.readouts |= {nodes[at]: kind for at, kind in readouts_by_gene(readout, nodes).items()}
        if len({tuple(self._given(row, at) for at in columns.contexts) for row in rows}) > 1:
            raise InputError("it mixes cell lines. Save each to its own file.")

    def times(self, chosen: float | None) -> dict[str, float]:
        """The time at which to take each read-out."""
        values = self.columns.values
        read = [(row, found) for row in self.rows if (found := self._values(row))]
        times = sorted({at for _, found in read for at, _ in found.values()})
        if not times or (chosen is not None and chosen not in times):
            listed = ", ".join(f"{at:g}" for at in times) or "none"
            raise InputError(f"it has no values at that time. Its times are: {listed}.")
        if chosen is not None:
            return dict.fromkeys(values, chosen)
        # Time 0 is the state before any treatment, so it never stands in for a later one.
        return {
            node: max(self._number(row, clock) or 0 for row, _ in read) or times[-1]
            for node, (_, clock) in values.items()
        }

    def held(self, row: Row) -> dict[str, bool]:
        def given(columns: list[int]) -> bool:
            return any(self._given(row, at) for at in columns)

        held = {node: given(columns) for node, columns in self.columns.stimuli.items()}
        return held | {node: False for node, at in self.columns.inhibitors.items() if given(at)}

    def levels(self, row: Row, times: dict[str, float]) -> dict[str, float]:
        return {node: level for node, (at, level) in self._values(row).items() if at == times[node]}

    def baselines(self, row: Row) -> dict[str, float]:
        return self.levels(row, dict.fromkeys(self.columns.values, 0))

    def unused(self) -> Iterator[Skipped]:
        """The other columns. One with no prefix is refused if it could be a treatment."""
        for at in self.columns.others:
            name = self.columns.names[at]
            cells = {cells[at].strip() for _, cells in self.rows} - {""}
            bare = not name.upper().startswith(("ID:", "DA:"))
            misspelt = re.match(r"(TR|DV)[\W_]", name, re.I)
            if bare and (
                misspelt or self.columns.node(name) or ("1" in cells and cells <= {"0", "1"})
            ):
                raise InputError(
                    f"column {name or at + 1} has no prefix. Start it with TR: for a treatment, "
                    "DV: for a read-out or ID: for a note."
                )
            if name or cells:
                yield f"column {name or at + 1!r}", NOTE

    def assumptions(self) -> Iterator[str]:
        for node, columns in self.columns.inhibitors.items():
            for name in (self.columns.names[at] for at in columns):
                if name.endswith("I"):
                    yield f"{name} was read as an inhibitor of {node}."
        for at in self.columns.treatments:
            if len({self._number(row, at) or 0 for row in self.rows} - {0}) > 1:
                yield f"{self.columns.names[at]} has several doses, which all count as given."

    def _values(self, row: Row) -> dict[str, tuple[float, float]]:
        """Each known value, after its time."""
        found = {}
        for node, (at, clock) in self.columns.values.items():
            if (level := self._level(row, at, node)) is not None:
                if (time := self._number(row, clock)) is None:
                    raise self._refusal(row, clock)
                found[node] = time, level
        return found

    def _level(self, row: Row, at: int, node: str) -> float | None:
        """Infinite if it is out of range. `Undetermined` is off, whichever way levels run."""
        if (symbol := self._symbols[row[1][at]]) == UNDETECTED:
            return inf if self.readouts[node] in FALLING else -inf
        return {">": inf, "<": -inf}.get(symbol) or self._number(row, at)

    def _given(self, row: Row, at: int) -> bool:
        dose = self._number(row, at) or 0
        if dose < 0 or fault_of(row[1][at]):
            raise self._refusal(row, at, "Use 1 for given, and 0 or a blank for not.")
        return dose > 0

    def _number(self, row: Row, at: int) -> float | None:
        symbol, levels = self._symbols.state([row[1][at]])
        if symbol == UNREADABLE or symbol in BOUNDS:
            raise self._refusal(row, at)
        return levels[0] if levels else None if symbol == "?" else float(symbol in "1T")

    def _refusal(self, row: Row, at: int, remedy: str = "Use a number.") -> InputError:
        return InputError(f"line {row[0]}: {complaint(self.columns.names[at], row[1][at], remedy)}")
