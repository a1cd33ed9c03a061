"""The cells of a CSV or xlsx file, as text, from its header row down."""

import csv
import io
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import (
    MAX_FILE_BYTES,
    read_bytes,
    read_users_text,
    write_atomically,
)

MAX_TITLE_ROWS = 50
MAX_CELLS = 150_000_000
MAX_XLSX_COLUMNS = 16_384
MAX_XLSX_UNPACKED = 4 * MAX_FILE_BYTES
_END = "\0"  # follows the last line: an open quote would swallow it, with every row in between

Row = tuple[int, list[str]]
"""A line number, and its cells."""


@dataclass(frozen=True)
class Grid:
    above: list[Row]
    header: Row
    body: Iterator[Row]


def read_grid(path: Path, is_header: Callable[[list[str]], bool], expected: str) -> Grid:
    """Find the header, under any separator or on any sheet. `expected` describes it in errors."""
    workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: {path.suffix} files cannot be read. Save it as xlsx or CSV.")
    grids = {}
    for name, rows in (_worksheets if workbook else _separations)(path):
        above: list[Row] = []
        for line, cells in islice(rows, MAX_TITLE_ROWS + 1):
            if is_header(names := [cell.strip() for cell in cells]):
                grids[name] = Grid(above, (line, names), _bounded(path, rows))
                break
            above.append((line, cells))
    if not grids:
        raise InputError(f"{path} has no header row. Give it {expected}.")
    if workbook and len(grids) > 1:
        raise InputError(f"{path} has tables on sheets {', '.join(grids)}. Save one to a file.")
    return max(grids.values(), key=lambda grid: len(grid.header[1]))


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


def _separations(path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    lines = io.StringIO(read_users_text(path), newline="").readlines()

    def rows(separator: str) -> Iterator[Row]:
        reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                if reader.line_num <= len(lines):
                    yield line, cells
                elif cells != [_END]:
                    raise csv.Error("a quote is never closed")
                line = reader.line_num + 1
        except csv.Error as error:
            if line > MAX_TITLE_ROWS or separator in "".join(lines[:line]):
                raise InputError(f"{path}, line {line}: {error}. Check its quotes.") from None

    return ((separator, rows(separator)) for separator in ",;\t|")


def _worksheets(path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    import openpyxl  # it takes as long to load as a whole `status`

    content = io.BytesIO(read_bytes(path))

    def rows(sheet: Any) -> Iterator[Row]:
        sheet.reset_dimensions()  # some programs state them wrongly
        width = 0
        try:
            for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
                cells = ["" if value is None else str(value) for value in values]
                width = max(width, len(cells))
                yield line, cells + [""] * (width - len(cells)) if cells else cells
        except Exception as error:
            raise InputError(f"{path} is damaged ({error}). Save it again.") from None

    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_XLSX_UNPACKED:
            raise ValueError(f"it unpacks to over {MAX_XLSX_UNPACKED >> 20} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles and drawings
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
    except Exception as error:  # openpyxl has no common root for its errors
        raise InputError(f"{path} cannot be read as xlsx ({error}). Save it again.") from None
    return ((sheet.title, rows(sheet)) for sheet in book.worksheets)


def _bounded(path: Path, rows: Iterator[Row]) -> Iterator[Row]:
    cells = 0
    for row in rows:
        if (cells := cells + len(row[1]) + 1) > MAX_CELLS:
            raise InputError(f"{path} has over {MAX_CELLS:,} cells. Split it.")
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
