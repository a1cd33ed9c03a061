"""What the text of a cell means."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from ableloop.logic.errors import InputError

NUMBER, UNREADABLE = "~", "!"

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


class GeneFinder:
    """Finds a campaign's gene by its name in a header. Case is ignored only if that is safe."""

    def __init__(self, genes: Sequence[str]) -> None:
        self._positions = {gene: at for at, gene in enumerate(genes)}
        self._folded: dict[str, list[str]] = {}
        for gene in genes:
            self._folded.setdefault(gene.casefold(), []).append(gene)

    def __call__(self, name: str) -> int:
        alike = [name] if name in self._positions else self._folded.get(name.casefold(), [])
        if len(alike) == 1:
            return self._positions[alike[0]]
        guesses = alike or get_close_matches(name, self._positions, 1)
        remedy = f"Did you mean {' or '.join(guesses)}?" if guesses else "Remove or rename it."
        raise InputError(f"{name!r} is not one of the genes. {remedy}")
