"""Time series, read as steps because the user has said that they are.

A new series starts where its label changes or, without labels, where time starts over.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, islice, pairwise
from pathlib import Path
from statistics import median_low

from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import naming
from ableloop.logic.formats.tables import headers, midas
from ableloop.logic.formats.tables.cells import UNREADABLE, Symbols, complaint, is_value
from ableloop.logic.formats.tables.grids import MAX_TITLE_ROWS, Grid, read_grid
from ableloop.logic.formats.tables.numbers import Numbers
from ableloop.logic.formats.tables.series_layouts import Layout, Point, is_name_header
from ableloop.logic.formats.tables.times import is_time_header, numeral_of, times_of
from ableloop.logic.genes import GeneFinder, checked_genes
from ableloop.logic.records.results import Result, Results, Skipped
from ableloop.logic.records.wording import TIME_SERIES

_JITTER = 0.1  # the share by which a gap may differ from the usual one
_MISSING = 1.5  # times the usual gap, beyond which a point is missing
_UNSPLIT = re.compile(r"[;\t]-?\d|\d[;\t]$|\d\|-?\d")

_Pair = tuple[Point, Point]


def read_time_series(path: Path, genes: Sequence[str] | None) -> Results:
    grid = read_grid(path, _is_header, "a column for each gene, or a row for each gene under times")
    midas.refuse(path, grid.header[1])
    with naming(path):
        return _results_of(_past_titles(grid), str(path), genes)


def _is_header(cells: list[str]) -> bool:
    """Not a row that was split at its decimal commas."""
    return sum(map(bool, cells)) > 1 and not any(map(_UNSPLIT.search, cells))


def _past_titles(grid: Grid) -> Grid:
    """A title may have two cells too. The header is the widest row of names above the values."""
    top = [grid.header, *islice(grid.body, MAX_TITLE_ROWS)]
    at = 0
    for later, (_, cells) in enumerate(top[1:], 1):
        filled, known = ([c for c in row if c.strip()] for row in (cells, top[at][1]))
        if _outranks(filled, known):
            at = later
        elif len(filled) > 1 and all(map(is_value, filled[1:])) and len(filled) >= len(known) > 2:
            break
    header = top[at][0], [cell.strip() for cell in top[at][1]]
    return replace(
        grid, above=grid.above + top[:at], header=header, body=chain(top[at + 1 :], grid.body)
    )


def _outranks(row: list[str], header: list[str]) -> bool:
    """A wider row of names does, and so does one as wide that is the first to name the time."""
    if any(map(is_value, row)) and not is_name_header(row[0]):
        return False
    timed = any(map(is_time_header, row[:2])) and not any(map(is_time_header, header))
    return len(row) + timed > len(header)


def _results_of(grid: Grid, source: str, genes: Sequence[str] | None) -> Results:
    names, skipped = grid.header[1], grid.skipped()
    if headers.is_header(names) and any(":" in name or "_" in name for name in names):
        raise InputError("it has a column for before and one for after. Leave out --time-series.")
    if names[0] and all(map(is_value, names)):
        raise InputError("its first row holds only values. Add a header that names the genes.")
    needed = 1 + max(at for at, name in enumerate(names) if name)
    layout = Layout(names, grid.full_rows(skipped, needed), genes or ())
    if not layout.rows:
        raise InputError("it has no rows under its header. Check that it was saved whole.")
    points = layout.points()
    named = list(dict.fromkeys(name for point in points for name in point.cells))
    genes = checked_genes(named if genes is None else genes)
    symbols = _symbols(points, grid.separator)
    columns = _spellings(named, genes)
    states = {point.place: _state(point, columns, symbols) for point in points}
    steps, used = [], set[str]()
    for a, b in _steps(points, _times(points, symbols), skipped):
        (before, raw_before), (after, raw_after) = states[a.place], states[b.place]
        steps.append(
            Result("", before, after, place=a.place, raw_before=raw_before, raw_after=raw_after)
        )
        used |= {a.place, b.place}
    used |= {place for place, _ in skipped}
    skipped += [(p.place, "no time point next to it") for p in points if p.place not in used]
    skipped += [
        (f"gene {g}", "not in the table") for g, c in zip(genes, columns, strict=True) if not c
    ]
    steps = grid.titled(steps)
    return Results(genes, steps, source, skipped + layout.unused(), assumptions=(TIME_SERIES,))


def _spellings(named: list[str], genes: Sequence[str]) -> list[str]:
    """Each gene's name in the table, or a blank."""
    find, columns = GeneFinder(genes), [""] * len(genes)
    for name in named:
        if columns[at := find(name)]:
            raise InputError(f"{columns[at]!r} and {name!r} are both {genes[at]}. Keep one.")
        columns[at] = name
    return columns


def _symbols(points: list[Point], separator: str) -> Symbols:
    numbers = Numbers(separator)
    for point in points:
        numbers.survey(point.place, point.cells.values())
        numbers.survey(point.place, [numeral_of(point.time or "")], "times")
    numbers.settle()
    return Symbols(numbers)


def _times(points: list[Point], symbols: Symbols) -> dict[str, float]:
    """By place. It is empty if the table gives no times."""
    cells = {point.place: point.time for point in points if point.time is not None}
    times = times_of(set(cells.values()), symbols.numbers)
    for place, cell in cells.items():
        if cell not in times:
            remedy = "Use numbers, with a unit on all or on none."
            raise InputError(f"{place}: {complaint('the time', cell, remedy)}")
    return {place: times[cell] for place, cell in cells.items()}


def _steps(points: list[Point], times: dict[str, float], skipped: list[Skipped]) -> Iterator[_Pair]:
    """Pair each point with the next of its series, unless a point between them is missing."""
    if times and any(point.series for point in points):
        order = {label: at for at, label in enumerate(dict.fromkeys(p.series for p in points))}
        points = sorted(points, key=lambda point: (order[point.series], times[point.place]))
    pairs = [pair for _, run in groupby(points, lambda p: p.series) for pair in pairwise(run)]
    gaps = [round(times[b.place] - times[a.place], 9) if times else 1 for a, b in pairs]
    usual = _usual_gap(pairs, gaps)
    for pair, gap in zip(pairs, gaps, strict=True):
        if gap > _MISSING * usual:
            skipped.append((pair[0].place, "the next time point is missing"))
        elif gap > 0:
            yield pair


def _usual_gap(pairs: list[_Pair], gaps: list[float]) -> float:
    """Most gaps must be this one, and the rest long enough to be missing points."""
    if 0 in gaps:
        _, point = pairs[gaps.index(0)]
        raise InputError(
            f"{point.place} repeats time {point.time}. Name each run in a `series` column."
        )
    rising = [gap for gap in gaps if gap > 0]
    if 2 * len(rising) < len(gaps):
        raise InputError(
            "time does not rise from point to point. Sort it, or add a `series` column."
        )
    usual = median_low(rising or [1])
    odd = [gap for gap in rising if abs(gap - usual) > _JITTER * usual]
    if odd and (min(odd) <= _MISSING * usual or 2 * len(odd) >= len(rising)):
        _, point = pairs[gaps.index(min(odd))]
        raise InputError(
            f"the gaps between time points differ: {min(odd):g} before {point.place}, and "
            f"{usual:g} elsewhere. They cannot all be one update. Keep only evenly spaced points."
        )
    return usual


def _state(
    point: Point, columns: list[str], symbols: Symbols
) -> tuple[str, dict[int, float] | None]:
    state, raw = symbols.state([point.cells.get(name, "") for name in columns])
    if UNREADABLE in state:
        name = columns[state.index(UNREADABLE)]
        raise InputError(f"{point.place}: {complaint(name, point.cells[name])}")
    return state, raw
