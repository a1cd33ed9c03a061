"""The cells of a CSV or xlsx file, as text, from its header row down."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import write_atomically
from ableloop.logic.formats.tables import delimited
from ableloop.logic.formats.tables.cells import Row, is_value, states_ct
from ableloop.logic.records.results import Result, Skipped

MAX_TITLE_ROWS = 50
MAX_CELLS = 150_000_000
MAX_XLSX_COLUMNS = 16_384
WORKBOOKS = (".xlsx", ".xlsm")

_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average", "median", "stdev"}
_IsHeader = Callable[[list[str]], bool]


class NoHeaderError(InputError):
    """The file can be read, but holds no table of the kind that was looked for."""


@dataclass(frozen=True)
class Grid:
    above: list[Row]
    header: Row
    body: Iterator[Row]
    separator: str = ""
    outside: Sequence[Skipped] = ()
    """A workbook's other sheets, and the cells beside its table."""

    def skipped(self) -> list[Skipped]:
        """All that the file holds besides the table."""
        return [*((f"line {line}", "above the header") for line, _ in self.above), *self.outside]

    def titled(self, rows: list[Result]) -> list[Result]:
        """The rows, with their levels marked as Ct values if a title says that they are."""
        if not any(states_ct(" ".join(cells)) for _, cells in self.above):
            return rows
        return [replace(row, ct=tuple(row.raw_after or ())) for row in rows]

    def full_rows(self, skipped: list[Skipped], needed: int) -> list[Row]:
        """The rows with data, each of at least `needed` cells. The others go to `skipped`."""
        rows, names = [], self.header[1]
        for line, cells in self.body:
            if reason := self.reason_to_skip(cells, needed):
                skipped.append((f"line {line}", reason))
            elif len(cells) < needed or any(map(str.strip, cells[len(names) :])):
                raise InputError(
                    f"line {line} has {len(cells)} entries, not {len(names)}. Mend it."
                )
            else:
                rows.append((line, cells + [""] * (len(names) - len(cells))))
        return rows

    def reason_to_skip(self, cells: list[str], needed: int) -> str | None:
        names, first = self.header[1], cells[0].strip() if cells else ""
        if first.lower() == names[0].lower() and _folded(cells) == _folded(names):
            return "the header again"
        if first.lower().rstrip(":") in _SUMMARIES:
            return "a summary of other rows"
        if any(map(str.strip, islice(cells, 1, None))):
            return "a comment" if first.startswith("#") and len(cells) < needed else None
        return "empty" if not first else None if is_value(first) else "no values"


def read_grid(path: Path, is_header: _IsHeader, expected: str) -> Grid:
    """Find the header, under any separator or on any sheet. `expected` describes it in errors."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers", ".pdf", ".doc", ".docx", ".zip", ".gz"):
        raise InputError(f"{path}: {suffix} files cannot be read. Save the table as xlsx or CSV.")
    grid = (_in_workbook if suffix in WORKBOOKS else _in_text)(path, is_header)
    if grid is None:
        raise NoHeaderError(f"{path} has no header row. Give it {expected}.")
    return grid


def write_grid(path: Path, rows: Sequence[Sequence[str | int]]) -> None:
    """Write CSV, or xlsx if the name says so. No cell may start like a formula."""
    check_grid_path(path)
    if path.suffix.lower() == ".xlsx":
        write_atomically(path, _workbook(rows))
    else:
        text = io.StringIO()
        csv.writer(text, delimiter="," if path.suffix.lower() == ".csv" else "\t").writerows(rows)
        # Excel needs the byte-order mark to read anything but ASCII.
        content = text.getvalue()
        write_atomically(path, content.encode("utf-8" if content.isascii() else "utf-8-sig"))


def check_grid_path(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise InputError(f"{path}: end the sheet's name with .csv, .tsv or .xlsx.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}. Make it first.")


def _in_text(path: Path, is_header: _IsHeader) -> Grid | None:
    lines, grids = delimited.read_lines(path), []
    for separator in delimited.SEPARATORS:
        rows = delimited.split_rows(path, lines, separator)
        if top := _down_to_header(rows, is_header):
            body = delimited.unswallowed(path, rows, separator, len(top[-1][1]))
            grids.append(Grid(top[:-1], top[-1], _bounded(path, body), separator))
    return max(grids, key=lambda grid: len(grid.header[1]), default=None)


def _in_workbook(path: Path, is_header: _IsHeader) -> Grid | None:
    from ableloop.logic.formats.tables.workbooks import read_worksheets  # openpyxl is slow to load

    sheets = read_worksheets(path)
    tops = {name: _down_to_header(sheet.top(), is_header) for name, sheet in sheets.items()}
    tables = [name for name, top in tops.items() if top]
    if len(tables) > 1:
        raise InputError(f"{path} has tables on sheets {', '.join(tables)}. Save one to a file.")
    if not tables:
        return None
    sheet, (*above, (line, names)) = sheets[tables[0]], tops[tables[0]]
    outside = [(f"sheet {name!r}", "no header row") for name in sheets if name not in tables]
    outside += [(cell, "outside the table") for cell in sheet.outside(line, len(names))]
    return Grid(above, (line, names), _bounded(path, sheet.below(line, len(names))), "", outside)


def _down_to_header(rows: Iterator[Row], is_header: _IsHeader) -> list[Row]:
    """The rows up to and with the header, or none if there is no header."""
    above: list[Row] = []
    for line, cells in islice(rows, MAX_TITLE_ROWS + 1):
        if is_header(names := [cell.strip() for cell in cells]):
            return [*above, (line, names)]
        above.append((line, cells))
    return []


def _folded(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _bounded(path: Path, rows: Iterator[Row]) -> Iterator[Row]:
    cells = 0
    for row in rows:
        if (cells := cells + len(row[1]) + 1) > MAX_CELLS:
            raise InputError(f"{path} has over {MAX_CELLS:,} entries. Split it.")
        yield row


def _workbook(rows: Sequence[Sequence[str | int]]) -> bytes:
    import openpyxl

    if len(rows[0]) > MAX_XLSX_COLUMNS:
        raise InputError(f"A worksheet holds only {MAX_XLSX_COLUMNS:,} columns. Use CSV.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("requests")
    sheet.freeze_panes = "B2"
    for row in rows:
        sheet.append([None if cell == "" else cell for cell in row])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
