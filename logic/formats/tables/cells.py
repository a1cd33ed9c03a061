"""What the text of a cell means."""

import re
from collections.abc import Sequence

from ableloop.logic.records.results import NUMBER

UNREADABLE = "!"


_WORDS = {
    **dict.fromkeys(("on", "true", "yes"), "T"),
    **dict.fromkeys(("off", "false", "no"), "F"),
    **dict.fromkeys(("", "?", "na", "n/a", "#n/a", "nan", "null", "none"), "?"),
}
_DECIMAL = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.I)


def number_of(cell: str) -> float | None:
    """A decimal number, with a point or a comma."""
    text = cell.strip().replace("\N{MINUS SIGN}", "-")
    return float(text.replace(",", ".")) if _DECIMAL.fullmatch(text) else None


class Symbols(dict[str, str]):
    """Maps a cell to `0`, `1`, `T`, `F` (a word), `?`, NUMBER or UNREADABLE."""

    def __missing__(self, cell: str) -> str:
        symbol = _WORDS.get(cell.strip().lower())
        if symbol is None:
            number = number_of(cell)
            if number is not None and number not in (0, 1):
                return NUMBER
            symbol = UNREADABLE if number is None else str(int(number))
        self[cell] = symbol
        return symbol

    def state(self, cells: Sequence[str]) -> tuple[str, dict[int, float] | None]:
        """The cells' symbols, and the value of each NUMBER."""
        state = "".join(map(self.__getitem__, cells))
        if NUMBER not in state:
            return state, None
        return state, {at: number_of(cells[at]) or 0 for at, s in enumerate(state) if s == NUMBER}
