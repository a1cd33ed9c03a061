"""Time series, read as steps because the user has said that they are.

Genes are columns, beside optional `time` and `series` columns; or they are rows, under a header of
times. A new series starts where `series` changes or, without that, where time starts over.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ableloop.logic.errors import InputError
from ableloop.logic.formats.tables.cells import UNREADABLE, Symbols, number_of
from ableloop.logic.formats.tables.grids import Row, read_grid
from ableloop.logic.genes import GeneFinder, checked_genes
from ableloop.logic.records.results import Result, Results

ASSUMPTION = "Consecutive points of a time series are one update apart, as the user declared."

_TIME = {"time", "t", "step", "timepoint", "time point"}
_SERIES = {"series", "trajectory", "run", "replicate", "experiment"}
_GENE = {"", "gene", "genes", "name", "node", "gene name"}


class _Point(NamedTuple):
    place: str
    series: str
    time: float | None
    cells: dict[str, str]


def read_time_series(path: Path, genes: Sequence[str] | None) -> Results:
    grid = read_grid(path, _is_header, "a column for each gene, or a row for each gene under times")
    names = grid.header[1]
    while not names[-1]:
        names.pop()
    skipped = [(f"line {above}", "above the header") for above, _ in grid.above]
    rows = []
    for at, cells in grid.body:
        if not any(map(str.strip, cells)):
            skipped.append((f"line {at}", "empty"))
        elif len(cells) < len(names) or any(map(str.strip, cells[len(names) :])):
            raise InputError(
                f"{path}, line {at} has {len(cells)} cells, not {len(names)}. Mend it."
            )
        else:
            rows.append((at, [cell.strip() for cell in cells[: len(names)]]))
    try:
        layout = _points_in_columns if _genes_are_rows(names) else _points_in_rows
        points = list(layout(names, rows))
        named = list(dict.fromkeys(name for point in points for name in point.cells))
        genes = checked_genes(named if genes is None else genes)
        find = GeneFinder(genes)
        spelling = {find(name): name for name in named}
        columns = [spelling.get(gene, "") for gene in range(len(genes))]
        steps = list(_steps(points, columns, skipped))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Results(genes, steps, str(path), skipped, assumptions=(ASSUMPTION,))


def _is_header(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 1


def _time_of(cell: str) -> float | None:
    return number_of(cell.lstrip("tT").lstrip("=_ "))


def _genes_are_rows(names: list[str]) -> bool:
    times = names[2:] if "series" in (names[0].lower(), names[1].lower()) else names[1:]
    labelled = names[0].lower() in _GENE | {"series"}
    return bool(times) and all(
        (_time_of(cell) if labelled else number_of(cell)) is not None for cell in times
    )


def _points_in_rows(names: list[str], rows: list[Row]) -> Iterator[_Point]:
    # `t` and `run` may be genes, so a short name marks time or series only in the first columns.
    roles = [name.lower() if at < 2 or len(name) > 3 else "gene" for at, name in enumerate(names)]
    time = next((at for at, role in enumerate(roles) if role in _TIME and names[at] != "T"), None)
    series = next((at for at, role in enumerate(roles) if role in _SERIES), None)
    columns = [at for at, name in enumerate(names) if at not in (time, series) and (at or name)]
    checked_genes(names[at] for at in columns)
    for line, cells in rows:
        if time is not None and _time_of(cells[time]) is None:
            raise InputError(f"line {line}: the time is {cells[time]!r}. Use a number.")
        yield _Point(
            f"line {line}",
            "" if series is None else cells[series],
            None if time is None else _time_of(cells[time]),
            {names[at]: cells[at] for at in columns},
        )


def _points_in_columns(names: list[str], rows: list[Row]) -> Iterator[_Point]:
    labels = [name.lower() for name in names[:2]]
    series = labels.index("series") if "series" in labels else None
    gene, first = (0, 1) if series is None else (1 - series, 2)
    blocks: dict[str, dict[str, list[str]]] = {}
    for line, cells in rows:
        block = blocks.setdefault("" if series is None else cells[series], {})
        if block.setdefault(cells[gene], cells) is not cells:
            raise InputError(f"line {line}: {cells[gene]} has a second row. Add a `series` column.")
    for label, block in blocks.items():
        for at in range(first, len(names)):
            cells_at = {name: cells[at] for name, cells in block.items()}
            yield _Point(f"{label} column {at + 1}".strip(), label, _time_of(names[at]), cells_at)


def _steps(
    points: list[_Point], columns: list[str], skipped: list[tuple[str, str]]
) -> Iterator[Result]:
    """Pair each point with the next of its series, unless a point between them is missing."""
    symbols, series = Symbols(), dict[str, list[_Point]]()
    for point in points:
        series.setdefault(point.series, []).append(point)
    if len(series) > 1 and "" in series:
        raise InputError(f"{series[''][0].place}: the series is blank. Name it on every row.")
    if "" not in series:
        for members in series.values():
            members.sort(key=lambda point: point.time or 0)
    pairs = [pair for members in series.values() for pair in pairwise(members)]
    gaps = [1 if a.time is None or b.time is None else round(b.time - a.time, 9) for a, b in pairs]
    usual, times = next(iter(Counter(gaps).most_common(1)), (1, 0))
    if usual <= 0:
        raise InputError(
            "time does not rise from point to point. Sort it, or add a `series` column."
        )
    states = {point.place: _state(point, columns, symbols) for point in points}
    for (a, b), gap in zip(pairs, gaps, strict=True):
        if gap == 0:
            raise InputError(f"{b.place} repeats time {b.time:g}. Give each series its own name.")
        if gap > 1.5 * usual and 2 * times > len(gaps):
            skipped.append((a.place, "the next time point is missing"))
        elif gap > 0:
            (before, raw_before), (after, raw_after) = states[a.place], states[b.place]
            yield Result(
                "", before, after, place=a.place, raw_before=raw_before, raw_after=raw_after
            )


def _state(
    point: _Point, columns: list[str], symbols: Symbols
) -> tuple[str, dict[int, float] | None]:
    state, raw = symbols.state([point.cells.get(name, "") for name in columns])
    for symbol, name in zip(state, columns, strict=True):
        if symbol == UNREADABLE:
            value = point.cells[name][:40]
            raise InputError(
                f"{point.place}: {name} is {value!r}. Use 0, 1, or a blank for unknown."
            )
    return state, raw
