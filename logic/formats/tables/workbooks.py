"""The filled cells of an xlsx workbook, as a person who opens it would see them."""

import io
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.xml.functions import fromstring

from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import MAX_FILE_BYTES, read_bytes
from ableloop.logic.formats.tables.cells import Row, cell_of, is_value

MAX_UNPACKED = 4 * MAX_FILE_BYTES
_MAX_MERGED = 5_000_000
_MAX_GAP = 50  # empty columns within a header
_cell_of = lru_cache(1024, typed=True)(cell_of)  # so that a million zeros share one text


class Worksheet:
    """`cells[line][column]`, with lines from 1 and columns from 0. Empty cells take no room."""

    def __init__(self, cells: dict[int, dict[int, str]]) -> None:
        self.cells = dict(sorted(cells.items()))

    def top(self) -> Iterator[Row]:
        """Each row as a header would be read: up to its first wide gap."""
        for line, row in self.cells.items():
            width = min(row)
            for column in sorted(row):
                width = column + 1 if column <= width + _MAX_GAP else width
            yield line, [row.get(column, "") for column in range(width)]

    def below(self, header: int, width: int) -> Iterator[Row]:
        for line, row in self.cells.items():
            if line > header and min(row) < width:
                yield line, [row.get(column, "") for column in range(width)]

    def outside(self, header: int, width: int) -> list[str]:
        """The names of the cells to the right of the table."""
        return [
            f"cell {get_column_letter(column + 1)}{line}"
            for line, row in self.cells.items()
            if line >= header and max(row) >= width
            for column in row
            if column >= width
        ]


def read_worksheets(path: Path) -> dict[str, Worksheet]:
    """Those that hold anything, by name."""
    content = io.BytesIO(read_bytes(path))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_UNPACKED:
            raise ValueError(f"it unpacks to over {MAX_UNPACKED >> 20} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles and drawings
            reader: Any = ExcelReader(content, read_only=True)
            reader.read()
            # openpyxl's own copy of these settings has defaults that the file did not state.
            book = fromstring(reader.archive.read(reader.parser.workbook_part_name))
            flags = {part.get("fullCalcOnLoad") for part in book.iterfind("{*}calcPr")}
            stale = bool(flags & {"1", "true"})
            sheets = {sheet.title: _filled(sheet, stale) for sheet in reader.wb.worksheets}
    except Exception as error:  # openpyxl has no common root for its errors
        raise InputError(f"{path} cannot be read as xlsx ({error}). Save it again.") from None
    return {name: Worksheet(cells) for name, cells in sheets.items() if cells}


class _Parser(WorkSheetParser):
    """Gives a formula's value, or the formula itself if it was never calculated.

    A script that writes a formula stores no value; or it stores 0, and marks the book `stale`.
    """

    stale = False

    def parse_cell(self, element: Any) -> Any:
        cell = super().parse_cell(element)
        if (formula := element.find(FORMULA_TAG)) is not None:
            absent = cell["value"] is None and (self.stale or element.get("t") != "str")
            if absent or (self.stale and cell["value"] == 0):
                cell["value"] = f"={formula.text or ''}"
        return cell


def _filled(sheet: Any, stale: bool) -> dict[int, dict[int, str]]:
    """openpyxl's worksheets fill in every empty cell, so this goes to the parser beneath them."""
    book, cells = sheet.parent, {}
    with sheet._get_source() as source:
        parser: Any = _Parser(
            source,
            sheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
        )
        parser.stale = stale
        for line, row in parser.parse():
            filled = (cell for cell in row if cell["value"] not in (None, ""))
            if texts := {cell["column"] - 1: _cell_of(cell["value"]) for cell in filled}:
                cells[line] = texts
    _spread(cells, parser.merged_cells.mergeCell if parser.merged_cells else ())
    return cells


def _spread(cells: dict[int, dict[int, str]], merged: Any) -> None:
    """A merged cell stands in each of its rows; a value, unlike a title, in each column too."""
    lines, count = sorted(cells), 0
    for area in merged:
        if (text := cells.get(area.min_row, {}).get(area.min_col - 1)) is None:
            continue
        columns = range(area.min_col - 1, area.max_col if is_value(text) else area.min_col)
        for line in lines[bisect_left(lines, area.min_row) : bisect_right(lines, area.max_row)]:
            if (count := count + len(columns)) > _MAX_MERGED:
                raise ValueError(f"over {_MAX_MERGED:,} cells are merged")
            cells[line] |= dict.fromkeys(columns, text)
