"""A table's numbers, read in the one style that fits all of them.

Alone, `24,000` may be 24 or 24000. Most tables have a number that settles it, such as `0.5` or
`1,250,000`. Failing that the separator may, and otherwise the table is refused.
"""

import re
from collections.abc import Iterable
from math import nan

from ableloop.logic.errors import InputError


class Typed(str):
    """A number that a workbook or DataFrame stored as a number, so that it has no style."""

    __slots__ = ()


def _style(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}]\d{{2,3}})*[{thousands}'\u2019\s]\d{{3}}"
    spaced = r"[1-9]\d{0,2}(?:['\u2019\s]\d{3})+"
    return re.compile(
        rf"\s*[+\-\u2212]?(?:(?:\d{{1,99}}|{grouped}|{spaced})(?:[{decimal}]\d*)?|[{decimal}]\d+)"
        r"(?:[eE][+-]?\d{1,2}|[eE]-\d{3}|[eE]\+?0\d\d)?\s*"
    )


_STYLES = {".": _style(".", ","), ",": _style(",", ".")}
"""By decimal mark."""
_EITHER = re.compile(r"\s*[+\-\u2212]?[1-9]\d{0,2}[.,]\d{3}(?:[eE][+-]?\d{1,2})?\s*")
_ORNAMENTS = re.compile(r"[^\d.,eE+-]")


def is_number(cell: str) -> bool:
    """In either style."""
    return any(style.fullmatch(cell) for style in _STYLES.values())


class Numbers:
    """Reads a table's numbers in one pass, and learns their style on the way.

    Until the style is known, a number that depends on it is NaN and counts among the `doubts`.
    Read it again after `settle`. The caller keeps `place` up to date, for errors.
    """

    def __init__(self, separator: str = "") -> None:
        self.place, self.doubts = "", 0
        self._separator, self._mark = separator, ""
        self._proofs: dict[str, str] = {}  # a cell that shows each decimal mark
        self._doubtful: dict[tuple[str, str], tuple[str, str]] = {}  # by group and mark
        self._plain: dict[str, str] = {}  # by group: a number with no mark

    def value(self, cell: str, group: str = "values") -> float | None:
        """None if it is not a number. A group holds like quantities, such as times."""
        if isinstance(cell, Typed):
            return self._unmarked(cell, float(cell), group)
        if self._mark and _STYLES[self._mark].fullmatch(cell):
            return _value(cell, self._mark)
        if _EITHER.fullmatch(cell):
            self.doubts += 1
            self._doubtful.setdefault(
                (group, "," if "," in cell else "."), (cell.strip(), self.place)
            )
            return nan
        mark = next((mark for mark, style in _STYLES.items() if style.fullmatch(cell)), None)
        if mark is None:
            return None
        if "." not in cell and "," not in cell:
            return self._unmarked(cell, _value(cell, mark), group)
        self._proofs.setdefault(mark, f"{cell.strip()!r} ({self.place})")
        self._mark = self._mark or mark
        return _value(cell, mark)

    def survey(self, place: str, cells: Iterable[str], group: str = "values") -> None:
        self.place = place
        for cell in cells:
            self.value(cell, group)

    def settle(self) -> None:
        """Once every cell has been seen, fix the style or refuse the table."""
        if len(self._proofs) > 1:
            raise InputError(
                f"{' and '.join(self._proofs.values())} use points and commas in different ways. "
                "Write all numbers in one style."
            )
        self._mark = self._mark or self._unproven()

    def _unmarked(self, cell: str, value: float, group: str) -> float:
        if value not in (0, 1):  # those are states, beside which a level may be of any size
            self._plain.setdefault(group, cell.strip())
        return value

    def _unproven(self) -> str:
        """The decimal mark, where each point and comma comes before exactly three digits."""
        marks = {mark for _, mark in self._doubtful}
        if "," in marks and self._separator == ",":
            return "."
        for (group, mark), (cell, place) in self._doubtful.items():
            plain = self._plain.get(group)
            if plain or (mark == "," and (len(marks) > 1 or self._separator != ";")):
                raise InputError(
                    f"{cell!r} ({place}) is ambiguous{f' beside {plain!r}' if plain else ''}: it "
                    "may have decimals or thousands. Save the numbers without thousands "
                    f"separators or, if these are decimals, write this one as {cell}0."
                )
        return "," if "," in marks else "."


def _value(cell: str, mark: str) -> float:
    text = cell.replace(",", "") if mark == "." else cell.replace(".", "").replace(",", ".")
    try:
        return float(text)
    except ValueError:
        return float(_ORNAMENTS.sub("", text.replace("\N{MINUS SIGN}", "-")))
