"""What the columns of a prior's table mean, in our words and in those of common databases."""

import re
from collections.abc import Sequence

from ableloop.logic.errors import InputError
from ableloop.logic.records.knowledge import Sign

_SIGN_WORDS: dict[Sign, str] = {
    "+": "+ 1 +1 1? -> activates activation activator positive stimulates stimulation up-regulates",
    "-": "- -1 -1? -| inhibits inhibition inhibitor negative represses repression repressor "
    "down-regulates",
    "?": "? 0 0? na n/a nan unknown regulates dual both +- +/-",
}
_SIGNS = {word: sign for sign, words in _SIGN_WORDS.items() for word in words.split()}
_ANSWERS = dict.fromkeys(("1", "yes", "true", "known", "required"), True) | dict.fromkeys(
    ("", "0", "no", "false", "possible", "optional", "allowed"), False
)
_ROLES = {
    "source": ("source_genesymbol", "source", "regulator", "tf", "from"),
    "target": ("target_genesymbol", "target", "target_gene", "gene", "to"),
    "required": ("required", "certainty"),
    "rule": ("rule",),
    "directed": ("is_directed",),
}
"""Of several names for one role, the first that a table has is used."""
_SURE = ("sign", "mor", "mode_of_regulation")
_LIKELY = ("effect", "interaction", "interaction_type", "type", "mode", "regulation", "relation")
_FLAGS: dict[str, Sign] = {"is_stimulation": "+", "is_activation": "+", "is_inhibition": "-"}
SIGN_COLUMNS = (*_SURE, *_LIKELY, "weight")
_NUMBER = re.compile(r"[+-]?(\d*[.,])?\d+(e[+-]?\d+)?")


def _plain(cell: str) -> str:
    return re.sub(r"([.,]0+)?(e\+0+)?$", "", cell.lower().replace("\N{MINUS SIGN}", "-"))


def sign_of(cell: str) -> Sign | None:
    return _SIGNS.get(_plain(cell)) if cell else "?"


def answer_of(cell: str, column: str) -> bool:
    if _plain(cell) not in _ANSWERS:
        raise InputError(f"`{column}` is {cell!r}. Use yes, no or a blank.")
    return _ANSWERS[_plain(cell)]


def _names(header: Sequence[str]) -> list[str]:
    return [re.sub(r"[ .-]", "_", cell.lower().lstrip("# ")) for cell in header]


def is_header(cells: Sequence[str]) -> bool:
    has = {role for role, names in _ROLES.items() if set(names) & set(_names(cells))}
    return "target" in has and bool(has & {"source", "rule"})


def _sign_of_number(cell: str) -> str:
    if not _NUMBER.fullmatch(text := _plain(cell)):
        return cell
    return "?" if not text.partition("e")[0].strip("+-0.,") else "-" if text[0] == "-" else "+"


class Columns:
    """A column that may mean something else gives signs only if all its cells read as signs."""

    def __init__(self, header: Sequence[str], rows: Sequence[Sequence[str]], source: str) -> None:
        names = _names(header)
        self._places = {name: at for at, name in enumerate(names)}
        self._roles = {
            role: found[0]
            for role, choices in _ROLES.items()
            if (found := [name for name in choices if name in names])
        }
        self._signs = [name for name in names if name in _SURE or name in _FLAGS]
        if not self._signs:
            self._signs = [n for n in names if n in SIGN_COLUMNS and self._has_signs(n, rows)]
        used = {*self._roles.values(), *self._signs}
        for name in sorted(name for name in used if names.count(name) > 1):
            raise InputError(f"{source} has two columns named {name}. Keep one.")
        self.unused = [
            header[at] or f"number {at + 1}"
            for at, name in enumerate(names)
            if name not in used and (name or any(any(row[at : at + 1]) for row in rows))
        ]

    def fields(self, row: Sequence[str]) -> dict[str, str]:
        fields = {role: self._cell(row, n) for role, n in self._roles.items() if role != "directed"}
        return fields | {"sign": self._sign(row)}

    def is_undirected(self, row: Sequence[str]) -> bool:
        cell = self._cell(row, "is_directed") if "directed" in self._roles else ""
        return bool(cell) and _ANSWERS.get(_plain(cell)) is False

    def _cell(self, row: Sequence[str], name: str) -> str:
        cell = "".join(row[self._places[name] : self._places[name] + 1])
        return _sign_of_number(cell) if name in ("mor", "weight") else cell

    def _has_signs(self, name: str, rows: Sequence[Sequence[str]]) -> bool:
        """Weights that are all positive may only be strengths."""
        signs = {sign_of(self._cell(row, name)) for row in rows}
        return None not in signs and (name != "weight" or "-" in signs)

    def _sign(self, row: Sequence[str]) -> str:
        cells = {name: cell for name in self._signs if (cell := self._cell(row, name))}
        flags = [_FLAGS[n] for n, cell in cells.items() if n in _FLAGS and answer_of(cell, n)]
        said = {sign_of(cell) or cell for name, cell in cells.items() if name not in _FLAGS}
        said |= {flags[0] if len(set(flags)) == 1 else "?"} if flags else set()
        if len(said - {"?"}) > 1:
            raise InputError(f"the columns {' and '.join(cells)} give different signs. Keep one.")
        return min(said - {"?"} or said, default="")
