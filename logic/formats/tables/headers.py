"""The header of a table of experiments: which column holds what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ableloop.logic.errors import InputError
from ableloop.logic.genes import GeneFinder, checked_genes

EXPECTED = "the columns before:GENE and after:GENE"
FIELDS = ("id", "kind", "outcome", "correction", "reference")
_PREFIXED = re.compile(r"(before|after|hold)\s*:\s*(.*)", re.I | re.S)
_PYLFIT = re.compile(r"(.+)_t(_1)?", re.I)
_NUMBERED = re.compile(r"([xy])(\d+)", re.I)


@dataclass
class Header:
    """`states[part][gene]` is the column of that gene's `before`, `after` or `hold`."""

    genes: tuple[str, ...]
    states: dict[str, dict[int, int]] = field(default_factory=dict)
    fields: dict[str, int] = field(default_factory=dict)
    notes: dict[int, str] = field(default_factory=dict)


def is_header(cells: list[str]) -> bool:
    parts = {part for part, _ in _gene_columns(cells).values()}
    names = {cell.lower() for cell in cells}
    named = bool(names & {"id"})
    return len(cells) > 1 and (
        ("after" in parts and ("before" in parts or "hold" in parts or named))
        or (named and "outcome" in names)
    )


def parse_header(cells: list[str], genes: Sequence[str] | None) -> Header:
    """With no `genes` given, they are those that the header names, in its order."""
    columns = _gene_columns(cells)
    header = Header(checked_genes(_named_genes(columns) if genes is None else genes))
    header.states = {"before": {}, "after": {}, "hold": {}}
    find = GeneFinder(header.genes)
    for column, cell in enumerate(cells):
        if column in columns:
            part, name = columns[column]
            first = header.states[part].setdefault(find(name), column)
        elif cell.lower() in FIELDS:
            first = header.fields.setdefault(cell.lower(), column)
        else:
            fresh = cell and cell not in header.notes.values()
            header.notes[first := column] = cell if fresh else f"column {column + 1}"
        if first != column:
            raise InputError(f"columns {first + 1} and {column + 1} are both {cell!r}. Keep one.")
    return header


def _gene_columns(cells: list[str]) -> dict[int, tuple[str, str]]:
    """Our own spelling, or else pylfit's: `A_t_1` and `A_t`, or its default `x0` and `y0`."""

    def matches(pattern: re.Pattern[str]) -> dict[int, re.Match[str]]:
        return {at: found for at, cell in enumerate(cells) if (found := pattern.fullmatch(cell))}

    if own := matches(_PREFIXED):
        return {at: (found[1].lower(), found[2]) for at, found in own.items()}
    if timed := matches(_PYLFIT):
        return {at: ("before" if found[2] else "after", found[1]) for at, found in timed.items()}
    return {
        at: ("before" if found[1] in "xX" else "after", f"x{found[2]}")
        for at, found in matches(_NUMBERED).items()
    }


def _named_genes(columns: dict[int, tuple[str, str]]) -> list[str]:
    names = dict.fromkeys(name for _, name in columns.values())
    read = {name for part, name in columns.values() if part == "after"}
    started = {name for part, name in columns.values() if part != "after"}
    unread = {name.casefold(): name for name in started - read}
    for name in sorted(read - started):
        if name.casefold() in unread:
            raise InputError(
                f"{unread[name.casefold()]!r} and {name!r} differ only in case, and each lacks "
                "a column. Gene names are case-sensitive: spell them alike."
            )
    return list(names)
