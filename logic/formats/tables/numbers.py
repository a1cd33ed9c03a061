"""A table's numbers, read in the one style that fits all of them.

Alone, `24,000` may be 24 or 24000. Most tables have a number that settles it, such as `0.5` or
`1,250,000`. Failing that the separator may, and otherwise the table is refused.
"""

import re
from collections.abc import Callable, Collection, Iterable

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
_ORNAMENTS = re.compile(r"[^\d.,eE+-]")


def is_number(cell: str) -> bool:
    """In either style."""
    return any(style.fullmatch(cell) for style in _STYLES.values())


def numbers_in(
    groups: Iterable[Collection[str]], separator: str, locate: Callable[[str], str]
) -> dict[str, float]:
    """The value of each cell that is a number. A group holds like quantities, such as times.

    `separator` is that of the file, if it has one. `locate` gives a cell's place, for errors.
    """
    groups = list(groups)
    typed = {cell for group in groups for cell in group if isinstance(cell, Typed)}
    texts = [cell for group in groups for cell in group if cell not in typed]
    pointed = _fitting(".", texts)
    commas = _fitting(",", set(texts).difference(pointed))
    point = next((cell for cell in pointed if not _STYLES[","].fullmatch(cell)), None)
    if point and commas:
        raise InputError(
            f"{locate(point)} and {locate(min(commas))} use points and commas in different ways. "
            "Write all numbers in one style."
        )
    mark = "." if point else "," if commas else _unproven(groups, set(pointed), separator, locate)
    return {cell: _value(cell, mark) for cell in pointed + commas} | {c: float(c) for c in typed}


def _fitting(mark: str, cells: Iterable[str]) -> list[str]:
    return list(filter(_STYLES[mark].fullmatch, cells))


def _unproven(
    groups: list[Collection[str]], numbers: set[str], separator: str, locate: Callable[[str], str]
) -> str:
    """The decimal mark, where each point and comma comes before exactly three digits."""
    marked = {cell for cell in numbers if "." in cell or "," in cell}
    commas = {cell for cell in marked if "," in cell}
    if not marked or (commas and separator == ","):
        return "."
    cause = " may have decimals or thousands"
    for group in (group for group in groups if not marked.isdisjoint(group)):
        # Beside zeros and ones, which are states, a level may be of any size.
        plain = (c for c in group if isinstance(c, Typed) or (c in numbers and c not in marked))
        if other := min((c for c in plain if _value(c, ".") not in (0, 1)), default=None):
            marked, cause = marked.intersection(group), f"{cause} beside {other.strip()!r}"
            break
    else:
        if not commas or (commas == marked and separator == ";"):
            return "," if commas else "."
    raise InputError(
        f"{locate(min(marked))} is ambiguous: it{cause}. Save the numbers without thousands "
        f"separators or, if these are decimals, write this one as {min(marked).strip()}0."
    )


def _value(cell: str, mark: str) -> float:
    text = cell.replace(",", "") if mark == "." else cell.replace(".", "").replace(",", ".")
    try:
        return float(text)
    except ValueError:
        return float(_ORNAMENTS.sub("", text.replace("\N{MINUS SIGN}", "-")))
