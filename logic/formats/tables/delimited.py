"""The rows of a text table, such as CSV, with no row lost between stray quotes."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import read_users_text
from ableloop.logic.formats.tables.cells import Row

SEPARATORS = ",;\t|"
_END = "\0"  # follows the last line: an open quote would swallow it, with every row in between
_MARKUP = re.compile(r'\s*(<[?!]?(xml|html|doctype|table|sbml)|\{\\rtf|(\[\s*)?\{\s*")', re.I)


def read_lines(path: Path) -> list[str]:
    text = read_users_text(path)
    if not text or text.isspace():
        raise InputError(f"{path} is empty. Check that it was saved.")
    if _MARKUP.match(text):
        raise InputError(f"{path} is a document or JSON, not a table. Save it as CSV or xlsx.")
    return io.StringIO(text, newline="").readlines()


def split_rows(path: Path, lines: list[str], separator: str) -> Iterator[Row]:
    """Nothing is raised about a separator that the file does not use."""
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
        if any(separator in text for text in lines[:line]):
            raise InputError(f"{path}, line {line}: {error}. Check its quotes.") from None


def unswallowed(path: Path, rows: Iterator[Row], separator: str, width: int) -> Iterator[Row]:
    """A quoted note may run over several lines, but not over lines that are rows themselves."""
    for line, cells in rows:
        text = separator.join(cells)
        if "\n" in text or "\r" in text:
            parts, least = re.split(r"\r\n?|\n", text), max(1, min(width, len(cells)) - 1)
            if separator + " " not in parts[0]:  # then a comma and a space are prose
                parts = [part.replace(separator + " ", "") for part in parts]
            if sum(part.count(separator) >= least for part in parts) > 1:
                raise InputError(
                    f"{path}, lines {line} to {line + len(parts) - 1}: quotes join these rows into "
                    "one. Remove the stray quotes, or the line breaks within a note."
                )
        yield line, cells
