"""Time as people write it: in headers such as `Time (h)`, and in cells such as `t2` or `30 min`."""

import re

from ableloop.logic.formats.tables.numbers import Numbers, Typed, is_number

_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
    **dict.fromkeys(("week", "weeks"), 604_800),
}
_UNIT = "|".join(_SECONDS)
_WORD = r"(?:elapsed[ _.])?time(?:[ _.-]?(?:point|step))?|tp?|step|(?:minute|hour|day|week)s?"
_HEADER = re.compile(rf"(?:{_WORD})(?:\s*[(\[].*[)\]]|[ _.,/-]+(?:in )?(?:{_UNIT})\.?)?", re.I)
_CELL = re.compile(rf"(?:(?:{_WORD})[=_ ]*)?([+\-\u2212]?[\d.,]+) ?({_UNIT})?", re.I | re.A)
_CLOCK = re.compile(r"(?:(\d{1,5}) days?,? )?(\d{1,5}):(\d\d)(?::(\d\d))?")


def is_time_header(name: str) -> bool:
    """`T` alone is a gene."""
    return name != "T" and bool(_HEADER.fullmatch(name))


def numeral_of(cell: str) -> str:
    """The part of a time that is written in the table's number style."""
    found = None if isinstance(cell, Typed) else _CELL.fullmatch(cell.strip())
    return found[1] if found else cell


def is_time(cell: str) -> bool:
    return is_number(numeral_of(cell)) or bool(_CLOCK.fullmatch(cell.strip()))


def times_of(cells: set[str], numbers: Numbers) -> dict[str, float]:
    """The value of each time, in the shortest unit that any of them states.

    Where the units differ, a time that states none is left out, unless it is 0.
    """
    stated = {cell: _stated(cell, numbers) for cell in cells}
    units = {unit for _, unit in stated.values() if unit}
    shortest = min(units, default=1)
    return {
        cell: value * (unit or shortest) / shortest
        for cell, (value, unit) in stated.items()
        if value is not None and (unit or len(units) < 2 or not value)
    }


def _stated(cell: str, numbers: Numbers) -> tuple[float | None, int | None]:
    """The number, and the seconds in its unit."""
    if clock := _CLOCK.fullmatch(cell.strip()):
        days, hours, minutes, seconds = map(int, clock.groups("0"))
        return (days * 24 + hours) * 60 + minutes + seconds / 60, 60
    found = _CELL.fullmatch(cell.strip())
    return numbers.value(numeral_of(cell)), _SECONDS[found[2].casefold()] if found and found[
        2
    ] else None
