"""Tables of experiments, one to a row, as people really save them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, get_args

from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import naming
from ableloop.logic.formats.tables import headers, midas, screen_tables
from ableloop.logic.formats.tables.cells import (
    UNREADABLE,
    Row,
    Symbols,
    complaint,
    fault_of,
    picker,
)
from ableloop.logic.formats.tables.dose_columns import with_doses
from ableloop.logic.formats.tables.grids import Grid, read_grid
from ableloop.logic.formats.tables.numbers import Numbers
from ableloop.logic.formats.tables.time_series import read_time_series
from ableloop.logic.records.level_columns import names_control
from ableloop.logic.records.levels import masked
from ableloop.logic.records.observations import Kind
from ableloop.logic.records.results import (
    BOUNDS,
    NOTE,
    NUMBER,
    Closure,
    Result,
    Results,
    Skipped,
    Slot,
)
from ableloop.logic.records.scales import Readout

_KINDS: dict[str, Kind] = {"": "step", "step": "step", "endpoint": "endpoint"}
_OUTCOMES: dict[str, Closure | None] = {
    "": None,
    "ok": None,
    "failed": "failed",
    "infeasible": "infeasible",
}
_REFERENCES = {"": "", "off": "0", "on": "1"}
_READOUTS: dict[str, Readout | None] = {"": None} | {kind: kind for kind in get_args(Readout)}
_NO_HOLD = {UNREADABLE, NUMBER, *BOUNDS}
_REMEDIES = "Use 0, 1, a level, or a blank for unknown.", "Use 0, 1, or a blank if it was free."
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
    expected = (
        f"{headers.EXPECTED}; or, for fold changes, a first column named perturbation; "
        "or declare it a time series (--time-series)"
    )
    grid = read_grid(path, is_header, expected)
    midas.refuse(path, grid.header[1])
    if screen_tables.is_header(grid.header[1]):
        return screen_tables.screen_in(grid, str(path), genes)
    return results_of(grid, str(path), genes)


def is_header(cells: list[str]) -> bool:
    """Of a table of experiments or of fold changes, or of a MIDAS file."""
    return headers.is_header(cells) or midas.is_header(cells) or screen_tables.is_header(cells)


def results_of(grid: Grid, source: str, genes: Sequence[str] | None) -> Results:
    header_line, names = grid.header
    try:
        header = headers.parse_header(names, genes)
    except InputError as error:
        raise InputError(f"{source}, line {header_line}: {error}") from None
    skipped, problems = grid.skipped(), dict[int, Sequence[str]]()
    reader = _RowReader(names, header, Symbols(Numbers(grid.separator)))
    with naming(source):
        outcomes = reader.outcomes(_whole_rows(grid, header, skipped, problems))
    results = [outcome for outcome in outcomes.values() if isinstance(outcome, Result)]
    problems |= {line: o.args for line, o in outcomes.items() if isinstance(o, InputError)}
    skipped += _unused(names, header, results)
    listed = [f"line {line}: {text}" for line in sorted(problems) for text in problems[line]]
    table = Results(header.genes, grid.titled(results), source, skipped, listed)
    table = replace(table, readouts=reader.readouts, lists_holds=bool(header.states["hold"]))
    return with_doses(table, header)


def _whole_rows(
    grid: Grid, header: headers.Header, skipped: list[Skipped], problems: dict[int, Sequence[str]]
) -> Iterator[Row]:
    """Padded to one blank past the header's width. A row may stop short of all its read-outs."""
    width = len(grid.header[1])
    needed = 1 + max((at for part in header.states.values() for at in part.values()), default=0)
    unread = min(header.states["after"].values(), default=0)
    for line, cells in grid.body:
        if reason := grid.reason_to_skip(cells, needed):
            skipped.append((f"line {line}", reason))
        elif any(map(str.strip, cells[width:])) or unread < len(cells) < needed:
            problems[line] = [
                f"it has {len(cells)} entries but the header has {width}. "
                "Look for a stray or missing separator, or a file that was cut short."
            ]
        else:
            cells += [""] * (width + 1 - len(cells))
            yield line, cells


def _unused(names: list[str], header: headers.Header, results: list[Result]) -> list[Skipped]:
    """The columns that are only notes, and the genes that nothing was read for."""
    filled = {name for result in results for name in result.notes}
    unused = [
        (f"column {name!r}" if name == names[at] else name, NOTE)
        for at, name in header.notes.items()
        if (names[at] or name in filled) and name.lower() not in headers.LAYOUT_COLUMNS
    ]
    unread = header.unread() if header.states["after"] else []
    return unused + [(f"gene {gene}", "no after: column") for gene in unread]


class _RowReader:
    def __init__(self, names: list[str], header: headers.Header, symbols: Symbols) -> None:
        self.names, self.header, self._symbols = names, header, symbols
        self.readouts: dict[int, Readout] = {}
        # A gene with no column reads the blank that pads each row; under `before` it is as asked.
        self._columns = {
            part: [columns.get(gene, -1) for gene in range(len(header.genes))] if columns else []
            for part, columns in header.states.items()
        }
        self._pickers = {part: picker(columns) for part, columns in self._columns.items()}

    def outcomes(self, rows: Iterable[Row]) -> dict[int, Result | InputError]:
        """By line. A row is read again if its numbers depend on a style that shows only later."""
        numbers, found, again = self._symbols.numbers, {}, []
        for line, cells in rows:
            doubts, numbers.place = numbers.doubts, f"line {line}"
            found[line] = self._outcome(cells, numbers.place)
            if numbers.doubts > doubts:
                again.append((line, cells))
        numbers.settle()
        return found | {line: self._outcome(cells, f"line {line}") for line, cells in again}

    def _outcome(self, cells: list[str], place: str) -> Result | InputError:
        """An error has one argument for each problem in the row."""
        header = self.header
        problems: list[str] = []
        fields = {name: cells[at].strip() for name, at in header.fields.items()}
        if "id" in fields and fault_of(fields["id"]):
            problems.append(complaint("id", fields["id"]))
        before, raw_before = self._state("before", cells, problems)
        after, raw_after = self._state("after", cells, problems)
        held = self._state("hold", cells, problems)[0].translate(_BOOLEAN)
        notes = {name: text for at, name in header.notes.items() if (text := cells[at].strip())}
        if names_control(fields.get("reference", "")):
            notes["reference"] = fields.pop("reference")
        held = _word("reference", fields, _REFERENCES, problems) * len(header.genes) or held
        result = Result(
            id=fields.get("id", ""),
            before=self._as_asked(before),
            after=after or "?" * len(header.genes),
            held=held if held.strip("?") else "",
            kind=_word("kind", fields, _KINDS, problems),
            closure=_word("outcome", fields, _OUTCOMES, problems),
            correction=fields.get("correction", ""),
            notes=notes,
            place=place,
            raw_before=raw_before,
            raw_after=raw_after,
            doses=self._doses(cells, problems) or None,
        )
        self._note_readouts(cells, problems)
        if "?" in before + after:
            result = replace(result, unknown=self._typed_unknown(cells, before=before, after=after))
        if fields.get("unknown"):
            try:
                result = _erased(result, headers.slots_named(fields["unknown"], header.genes))
            except InputError as error:
                problems.append(f"the `unknown` column lists genes, but {error}")
        return InputError(*problems) if problems else result

    def _doses(self, cells: list[str], problems: list[str]) -> dict[int, float]:
        doses = {}
        for gene, at in self.header.states["dose"].items():
            dose = self._symbols.numbers.value(cells[at], "doses")
            if dose is not None and not dose < 0:  # it is NaN until the numbers' style is known
                doses[gene] = dose
            elif cells[at].strip():
                remedy = "Give a number with no unit, and 0 or a blank for none."
                problems.append(complaint(self.names[at], cells[at], remedy))
        return doses

    def _note_readouts(self, cells: list[str], problems: list[str]) -> None:
        for gene, at in self.header.states["readout"].items():
            kind = _word(self.names[at], {self.names[at]: cells[at].strip()}, _READOUTS, problems)
            if kind and self.readouts.setdefault(gene, kind) != kind:
                problems.append(complaint(self.names[at], cells[at], "Give one kind in all rows."))

    def _typed_unknown(self, cells: list[str], **states: str) -> tuple[Slot, ...]:
        return tuple(
            (part, gene)
            for part, state in states.items()
            if "?" in state
            for gene, at in enumerate(self._columns[part])
            if state[gene] == "?" and cells[at].strip()
        )

    def _as_asked(self, state: str) -> str:
        genes = len(self.header.genes)
        if len(self.header.states["before"]) in (0, genes):
            return state or "=" * genes
        pairs = zip(state, self._columns["before"], strict=True)
        return "".join("=" if column < 0 else symbol for symbol, column in pairs)

    def _state(
        self, part: str, cells: list[str], problems: list[str]
    ) -> tuple[str, dict[int, float] | None]:
        if not self._columns[part]:
            return "", None
        texts = self._pickers[part](cells)
        state, raw = self._symbols.state(texts)
        if UNREADABLE in state or (part == "hold" and (_NO_HOLD & {*state} or "#N/A" in texts)):
            problems += [
                self._complaint(part, symbol, at, cells[at])
                for symbol, at in zip(state, self._columns[part], strict=True)
                if symbol == UNREADABLE
                or (part == "hold" and (symbol in _NO_HOLD or fault_of(cells[at])))
            ]
        return state, raw

    def _complaint(self, part: str, symbol: str, at: int, cell: str) -> str:
        if (part, symbol) != ("hold", NUMBER):
            return complaint(self.names[at], cell, _REMEDIES[part == "hold"])
        gene = self.header.genes[self._columns[part].index(at)]
        return complaint(self.names[at], cell, f"{_REMEDIES[1]} A dose goes in dose:{gene}.")


def _erased(row: Result, slots: set[Slot]) -> Result:
    fields: dict[str, Any] = {"unknown": tuple(sorted({*row.unknown, *slots}))}
    for part in "before", "after":
        genes = {gene for name, gene in slots if name == part}
        raw = {at: x for at, x in (getattr(row, f"raw_{part}") or {}).items() if at not in genes}
        fields |= {part: masked(getattr(row, part), genes), f"raw_{part}": raw or None}
    return replace(row, **fields)


def _word(name: str, fields: dict[str, str], words: dict[str, _Word], problems: list[str]) -> _Word:
    text = fields.get(name, "")
    if text.lower() not in words:
        problems.append(complaint(name, text, f"Use {', '.join(filter(None, words))} or a blank."))
    return words.get(text.lower(), words[""])
