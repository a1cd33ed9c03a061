"""What the text of a cell means."""

import re
from collections.abc import Callable, Sequence
from math import isfinite
from numbers import Real
from operator import itemgetter

from ableloop.logic.formats.tables.numbers import Numbers, Typed, is_number
from ableloop.logic.records.results import NUMBER

UNREADABLE = "!"

Row = tuple[int, list[str]]
"""A line number, and its cells."""

_WORDS = {
    **dict.fromkeys(("on", "true", "yes"), "T"),
    **dict.fromkeys(("off", "false", "no"), "F"),
    **dict.fromkeys(("", "?", "na", "n/a", "#n/a", "nan", "null", "none"), "?"),
}
_ERROR = re.compile(r"#(N/A|NAME\?|(DIV/0|NULL|NUM|REF|VALUE|SPILL|CALC)!)")


def cell_of(value: object) -> str:
    """The text of a value from a workbook or a DataFrame."""
    number = isinstance(value, Real) and not isinstance(value, bool) and isfinite(value)
    return Typed(value) if number else str(value)


def is_value(cell: str) -> bool:
    """Whether it is a number, a word for on or off, or unknown."""
    return cell.strip().lower() in _WORDS or is_number(cell)


def truth_of(cell: str) -> bool | None:
    """On, off, or None for anything else."""
    symbol = Symbols(Numbers())[cell]
    return symbol in "1T" if symbol in "01TF" else None


def fault_of(cell: str) -> str | None:
    """What went wrong in the spreadsheet, if the cell shows that something did."""
    if cell.startswith("="):
        return "a formula that was never calculated. Recalculate it in a spreadsheet, and save."
    return "a spreadsheet error. Mend its formula." if _ERROR.fullmatch(cell.strip()) else None


def complaint(name: str, cell: str, remedy: str = "Use 0, 1, or a blank for unknown.") -> str:
    fault = fault_of(cell)
    return f"{name} is {cell.strip()[:40]!r}" + (f", {fault}" if fault else f". {remedy}")


def picker(columns: Sequence[int]) -> Callable[[list[str]], Sequence[str]]:
    """A fast way to take these columns from a row."""
    return itemgetter(*columns) if len(columns) > 1 else lambda row: [row[at] for at in columns]


class Symbols(dict[str, str]):
    """Maps a cell to `0`, `1`, `T`, `F` (a word), `?`, NUMBER or UNREADABLE."""

    def __init__(self, numbers: Numbers) -> None:
        self.numbers = numbers
        self._levels: list[float] = []  # of the NUMBERs in the state that is being read

    def __missing__(self, cell: str) -> str:
        number = self.numbers.value(cell)
        if number is None:
            self[cell] = _WORDS.get(cell.strip().lower(), UNREADABLE)
        elif number in (0, 1):
            self[cell] = str(int(number))
        else:
            self._levels.append(number)
            return NUMBER
        return self[cell]

    def state(self, cells: Sequence[str]) -> tuple[str, dict[int, float] | None]:
        """The cells' symbols, and the value of each NUMBER."""
        state = "".join(cells)
        if len(state) == len(cells) == state.count("0") + state.count("1") and all(cells):
            return state, None  # the usual row, at a fraction of the cost
        self._levels.clear()
        state = "".join(map(self.__getitem__, cells))
        if NUMBER not in state:
            return state, None
        positions = [at for at, symbol in enumerate(state) if symbol == NUMBER]
        return state, dict(zip(positions, self._levels, strict=True))
