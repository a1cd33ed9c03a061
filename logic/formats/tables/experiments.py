"""Tables of experiments, one to a row, as people really save them."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeVar

from ableloop.logic.errors import InputError
from ableloop.logic.formats.tables import headers
from ableloop.logic.formats.tables.cells import UNREADABLE, Symbols
from ableloop.logic.formats.tables.grids import Grid, read_grid
from ableloop.logic.formats.tables.time_series import read_time_series
from ableloop.logic.records.observations import Kind
from ableloop.logic.records.results import NUMBER, Closure, Result, Results

_KINDS: dict[str, Kind] = {"": "step", "step": "step", "endpoint": "endpoint"}
_OUTCOMES: dict[str, Closure | None] = {
    "": None,
    "ok": None,
    "failed": "failed",
    "infeasible": "infeasible",
}
_REFERENCES = {"": "", "off": "0", "on": "1"}
_BOOLEAN = str.maketrans("TF", "10")
_Word = TypeVar("_Word")


def read_table(
    path: str | PathLike[str], genes: Sequence[str] | None = None, *, time_series: bool = False
) -> Results:
    """Every row ends up among the results, the skipped rows or the problems.

    `time_series` declares that consecutive time points are single updates. The states keep
    the readers' symbols until `levels.settled` has seen them.
    """
    path = Path(path)
    if time_series:
        return read_time_series(path, genes)
    expected = f"{headers.EXPECTED}, or declare it a time series (--time-series)"
    return results_of(read_grid(path, headers.is_header, expected), str(path), genes)


def results_of(grid: Grid, source: str, genes: Sequence[str] | None) -> Results:
    header_line, names = grid.header
    try:
        reader = _RowReader(names, headers.parse_header(names, genes))
    except InputError as error:
        raise InputError(f"{source}, line {header_line}: {error}") from None
    rows, problems = [], []
    skipped = [(f"line {line}", "above the header") for line, _ in grid.above]
    for line, cells in grid.body:
        place = f"line {line}"
        if reason := reader.reason_to_skip(cells):
            skipped.append((place, reason))
            continue
        try:
            rows.append(reader.result(cells, place))
        except InputError as error:
            problems += [f"{place}: {problem}" for problem in error.args]
    holds = bool(reader.header.states["hold"])
    return Results(reader.header.genes, rows, source, skipped, problems, lists_holds=holds)


class _RowReader:
    def __init__(self, names: list[str], header: headers.Header) -> None:
        self.names, self.header = names, header
        self._symbols = Symbols()
        self._folded = [name.lower() for name in names]
        self._gene_columns = [at for part in header.states.values() for at in part.values()]
        self._needed = 1 + max(self._gene_columns, default=0)
        # A gene with no column reads the blank that pads each row; under `before` it is as asked.
        self._columns = {
            part: [columns.get(gene, -1) for gene in range(len(header.genes))]
            for part, columns in header.states.items()
            if columns
        }

    def reason_to_skip(self, cells: list[str]) -> str | None:
        first = cells[0].strip() if cells else ""
        if first.lower() == self._folded[0] and [c.strip().lower() for c in cells] == self._folded:
            return "the header again"
        if any(cell.strip() for cell in cells[1:]):
            comment = first.startswith("#") and len(cells) < self._needed
            return "a comment" if comment else None
        if not first:
            return "empty"
        return "no values" if self._symbols[first] == UNREADABLE else None

    def result(self, cells: list[str], place: str) -> Result:
        """Raises an InputError with one argument for each problem in the row."""
        width, header = len(self.names), self.header
        unread = len(cells) <= min(header.states["after"].values(), default=0)
        if any(map(str.strip, cells[width:])) or (len(cells) < self._needed and not unread):
            raise InputError(
                f"it has {len(cells)} cells but the header has {width}. "
                "Look for a stray or missing separator, or a file that was cut short."
            )
        cells = cells + [""] * (width + 1 - len(cells))
        problems: list[str] = []
        fields = {name: cells[at].strip() for name, at in header.fields.items()}
        before, raw_before = self._state("before", cells, problems)
        after, raw_after = self._state("after", cells, problems)
        held = self._state("hold", cells, problems)[0].translate(_BOOLEAN)
        held = _word("reference", fields, _REFERENCES, problems) * len(header.genes) or held
        result = Result(
            id=fields.get("id", ""),
            before=self._as_asked(before),
            after=after or "?" * len(header.genes),
            held=held if held.strip("?") else "",
            kind=_word("kind", fields, _KINDS, problems),
            closure=_word("outcome", fields, _OUTCOMES, problems),
            correction=fields.get("correction", ""),
            notes={name: text for at, name in header.notes.items() if (text := cells[at].strip())},
            place=place,
            raw_before=raw_before,
            raw_after=raw_after,
        )
        if problems:
            raise InputError(*problems)
        return result

    def _as_asked(self, state: str) -> str:
        genes = len(self.header.genes)
        if len(self.header.states["before"]) in (0, genes):
            return state or "=" * genes
        pairs = zip(state, self._columns["before"], strict=True)
        return "".join("=" if column < 0 else symbol for symbol, column in pairs)

    def _state(
        self, part: str, cells: list[str], problems: list[str]
    ) -> tuple[str, dict[int, float] | None]:
        columns = self._columns.get(part, ())
        state, raw = self._symbols.state([cells[at] for at in columns])
        if UNREADABLE in state or (raw and part == "hold"):
            problems += [
                f"{self.names[at]} is {cells[at].strip()[:40]!r}. Use 0, 1, or a blank for unknown."
                for symbol, at in zip(state, columns, strict=True)
                if symbol == UNREADABLE or (symbol, part) == (NUMBER, "hold")
            ]
        return state, raw


def _word(name: str, fields: dict[str, str], words: dict[str, _Word], problems: list[str]) -> _Word:
    text = fields.get(name, "")
    if text.lower() not in words:
        problems.append(
            f"{name} is {text[:40]!r}. Use {', '.join(filter(None, words))} or a blank."
        )
    return words.get(text.lower(), words[""])
