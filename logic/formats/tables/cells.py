"""What the text of a cell means."""

import re
from collections.abc import Callable, Sequence
from math import isfinite
from numbers import Real
from operator import itemgetter

from ableloop.logic.formats.tables.numbers import Numbers, Typed, is_number
from ableloop.logic.records.results import NUMBER, UNDETECTED

UNREADABLE = "!"

Row = tuple[int, list[str]]
"""A line number, and its cells."""

_WORDS = {
    **dict.fromkeys(("on", "true", "yes"), "T"),
    **dict.fromkeys(("off", "false", "no"), "F"),
    **dict.fromkeys(("", "?", "na", "n/a", "#n/a", "nan", "null", "none"), "?"),
    **dict.fromkeys(("undetermined", "undet", "undet.", "no ct", "no cq", "no amp"), UNDETECTED),
    **dict.fromkeys(("ovrflw", "overflow", "over", "#sat", "sat", "saturated", "oor >"), ">"),
    **dict.fromkeys(("underflow", "#low", "blq", "bloq", "oor <"), "<"),
}
_BEYOND = re.compile(r"([<>\u2264\u2265])=?\s*(.+)")
_LIMITS = ("lod", "loq", "lloq", "uloq", "min", "max")
CT = re.compile(r"(?<![a-z])(?:d{0,2}|delta)c(?:[tq\u0442]|rt|\([tq]\))(?![a-z0-9])", re.I)
_FROM_CT = re.compile(
    r"2\s*(\^|\*\*)|(?<!\w)[-\u2212][d\u0394\u2206]|40\s*-\s*c|fold|relativ", re.I
)
_ERROR = re.compile(r"#(N/A|NAME\?|(DIV/0|NULL|NUM|REF|VALUE|SPILL|CALC)!)")


def cell_of(value: object) -> str:
    """The text of a value from a workbook or a DataFrame."""
    number = isinstance(value, Real) and not isinstance(value, bool) and isfinite(value)
    return Typed(value) if number else str(value)


def is_value(cell: str) -> bool:
    """Whether it is a number, a word for on or off, a bound, or unknown."""
    return is_number(cell) or _symbol_of(cell) != UNREADABLE


def states_ct(title: str) -> bool:
    """Whether it speaks of Ct values, and not of an expression that was worked out from them."""
    return bool(CT.search(title)) and not _FROM_CT.search(title)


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


def _symbol_of(word: str) -> str:
    found = _BEYOND.fullmatch(word := word.strip().lower())
    if found and (is_number(found[2]) or found[2] in _LIMITS):
        return "<" if found[1] in "<\u2264" else ">"
    return _WORDS.get(word, UNREADABLE)


class Symbols(dict[str, str]):
    """Maps a cell to `0`, `1`, `T`, `F` (a word), `?`, NUMBER, one of BOUNDS, or UNREADABLE."""

    def __init__(self, numbers: Numbers) -> None:
        self.numbers = numbers
        self._levels: list[float] = []  # of the NUMBERs in the state that is being read

    def __missing__(self, cell: str) -> str:
        number = self.numbers.value(cell)
        if number is None:
            self[cell] = _symbol_of(cell)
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
