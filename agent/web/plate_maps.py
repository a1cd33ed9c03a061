"""A set of wells on a small map of their plate, and in words."""

from collections.abc import Iterable
from functools import cache

_TO = "\N{NON-BREAKING HYPHEN}"


def dots(wells: Iterable[str]) -> str:
    """An SVG path with a point for each well. One element is enough for a whole plate."""
    return "".join(map(_dot, wells))


def runs(wells: Iterable[str]) -> str:
    """Sorted wells, with neighbours in a row joined: `A01-A03, A07, B02`."""
    spans: list[list[str]] = []
    for well in wells:
        if spans and _right_of(spans[-1][-1]) == well:
            spans[-1][1:] = [well]
        else:
            spans.append([well])
    return ", ".join(map(_TO.join, spans))


@cache
def _dot(well: str) -> str:
    return f"M{int(well[1:])} {ord(well[0]) - ord('A') + 1}h0"


@cache
def _right_of(well: str) -> str:
    return f"{well[0]}{int(well[1:]) + 1:02}"
