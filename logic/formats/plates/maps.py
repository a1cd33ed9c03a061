"""Values laid out like the plate: columns 1, 2, 3... across, and rows A, B, C... down."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ableloop.logic.errors import InputError
from ableloop.logic.formats.plates.names import plates_in, spot_of, stated_plates, without_plates
from ableloop.logic.formats.plates.readouts import PlateFile, Readout
from ableloop.logic.formats.tables.cells import Row, is_value, states_ct

_COLUMN = re.compile(r"0?(\d\d?)(?:\.0)?")
_LETTER = re.compile(r"[A-P]", re.I)
_LEAST_COLUMNS = 2


class _Frame(NamedTuple):
    """A grid's heading: the position of its row letters, and the number of each column."""

    letters: int
    numbers: list[int]


def read_maps(rows: list[Row], sheet: str, genes: Sequence[str], file: PlateFile) -> bool:
    """Add each grid, called after its sheet and the line above it. False if there is none."""
    frames = {
        at: frame
        for at, (row, below) in enumerate(pairwise(rows))
        if (frame := _frame(row[1], below[1]))
    }
    starts = list(frames)
    if not starts:
        return False
    titled = any(states_ct(" ".join(cells)) for _, cells in rows[: starts[0]])
    where, left = f"sheet {sheet!r}, " * bool(sheet), dict(enumerate(rows))
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
        stop = end - (end < len(rows) and _is_title(rows[end - 2][1], rows[end - 1][1]))
        frame, (line, heading) = frames[start], left.pop(start)
        above = left.pop(start - 1)[1] if start - 1 in left else []
        caption = " ".join(filter(None, map(str.strip, [*above, *heading[: frame.letters + 1]])))
        if len(plates := plates_in(caption, genes) or stated_plates(sheet, genes)) > 1:
            raise InputError(f"{where}line {line}: the grid's title names several plates.")
        title = f"{without_plates(sheet, genes)} {without_plates(caption, genes)}".strip()
        first = Readout(where, spot_of(*plates), title, "", titled or states_ct(title))
        for at in range(start + 1, start + 1 + _read(rows[start + 1 : stop], frame, first, file)):
            del left[at]
    file.skipped += [(f"{where}line {line}", "not part of a grid") for line, _ in left.values()]
    return True


def _frame(heading: list[str], below: list[str]) -> _Frame | None:
    letters = next(at for at, cell in enumerate(below) if cell.strip())
    corner, *cells = [cell.strip() for cell in heading[letters:]] or [""]
    while cells and not _COLUMN.fullmatch(cells[-1]):
        cells.pop()
    numbers = [int(found[1]) for cell in cells if (found := _COLUMN.fullmatch(cell))]
    if not _is_letter(below[letters]) or len(numbers) < max(len(cells), _LEAST_COLUMNS):
        return None
    # A row of values may count upwards too. Then the next row has a later letter.
    is_row = _is_letter(corner) and below[letters].strip().upper() > corner.upper()
    in_order = numbers == list(range(numbers[0] or 1, numbers[0] + len(numbers)))
    return _Frame(letters, numbers) if in_order and not is_row else None


def _is_title(previous: list[str], cells: list[str]) -> bool:
    """A lone letter is a gene's name, unless it goes on from the row before as an empty row."""
    text, before = "".join(cells).strip(), "".join(previous).strip()[:1]
    return _is_letter(text) and ord(text) != ord(before) + 1


def _is_letter(cell: str) -> bool:
    return bool(_LETTER.fullmatch(cell.strip()))


def _read(rows: list[Row], frame: _Frame, first: Readout, file: PlateFile) -> int:
    """How many of the rows are the grid's. A row may end with the name of its channel."""
    letter, end = "", frame.letters + 1 + len(frame.numbers)
    for count, (line, cells) in enumerate(rows):
        lead = "".join(cells[: frame.letters + 1]).strip().upper()
        label = " ".join(filter(None, map(str.strip, cells[end:])))
        values = cells[frame.letters + 1 : end]
        if not (_is_letter(lead) or (label and not lead)):
            return count
        if label and is_value(label):
            raise InputError(f"{first.place}line {line} has more values than the grid has columns.")
        letter = lead or letter
        for number, cell in zip(frame.numbers, values, strict=False):
            well = f"{letter}{number:02}"
            channel = f"{first.channel} {label}".strip()
            spot, ct = first.spot._replace(well=well), first.ct or states_ct(label)
            file.add_read(Readout(f"{first.place}well {well}", spot, channel, cell, ct))
    return len(rows)
