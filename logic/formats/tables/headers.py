"""The header of a table of experiments: which column holds what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from ableloop.logic.errors import InputError
from ableloop.logic.genes import GeneFinder, checked_genes
from ableloop.logic.records.results import Slot

EXPECTED = "the columns before:GENE and after:GENE"
FIELDS = ("id", "kind", "outcome", "correction", "reference", "unknown")
LAYOUT_COLUMNS = ("plate", "well", "role", "do", "why", "campaign")
"""The columns of a request sheet that are there to guide the bench."""
_PART, _GAP = "(?P<part>before|after|hold)", r"[\s_.:;=/(\[\uff1a-]"
_LOOSE = (
    re.compile(rf"{_PART}\s*[(\[]\s*(?P<gene>.+?)\s*[)\]]", re.I),
    re.compile(rf"{_PART}{_GAP}+(?P<gene>.+)", re.I),
    re.compile(rf"(?P<gene>.{{1,500}}?){_GAP}{{1,3}}{_PART}[)\]]?", re.I),
)
_PREFIXED = re.compile(r"(before|after|hold|dose|readout)\s*:\s*(.*)", re.I | re.S)
_PYLFIT = re.compile(r"(.+)_t(_1)?", re.I)
_NUMBERED = re.compile(r"([xy])(\d+)", re.I)

_Columns = dict[int, tuple[str, str]]
"""By position: the part, such as `before` or `hold`, and the gene's name."""


@dataclass
class Header:
    """`states[part][gene]` is the column `part:GENE`."""

    genes: tuple[str, ...]
    states: dict[str, dict[int, int]] = field(default_factory=dict)
    fields: dict[str, int] = field(default_factory=dict)
    notes: dict[int, str] = field(default_factory=dict)

    def unread(self) -> list[str]:
        """The genes with no column for their read-out."""
        return [gene for at, gene in enumerate(self.genes) if at not in self.states["after"]]


def is_header(cells: list[str], named: bool = False) -> bool:
    """`named` says that a column other than `id` names the rows."""
    names = {cell.lower() for cell in cells}
    named = named or "id" in names
    parts = {part for part, _ in _gene_columns([*cells, *["id"] * named], None).values()}
    return len(cells) > 1 and (
        ("after" in parts and (named or not parts.isdisjoint({"before", "hold", "dose"})))
        or (named and "outcome" in names)
    )


def parse_header(cells: list[str], genes: Sequence[str] | None) -> Header:
    """With no `genes` given, they are those that the header names, in its order."""
    columns = _gene_columns(cells, genes)
    header = Header(checked_genes(_named_genes(columns) if genes is None else genes))
    header.states = {"before": {}, "after": {}, "hold": {}, "dose": {}, "readout": {}}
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
    _check_notes(header)
    return header


def slots_named(text: str, genes: Sequence[str]) -> set[Slot]:
    """From a list such as `B, before:C`. A gene's name alone stands for its read-out."""
    whole = text.removeprefix("after:").removeprefix("before:") in genes  # it may have a comma
    find, slots = GeneFinder(genes), set()
    for name in [text] if whole else filter(None, map(str.strip, re.split("[,;]", text))):
        part, _, gene = name.partition(":")
        prefixed = part.lower() in ("before", "after") and name not in genes
        slots.add((part.lower(), find(gene.strip())) if prefixed else ("after", find(name)))
    return slots


def _check_notes(header: Header) -> None:
    """A column that a gene lacks must not pass for a note, as `TF` or `afer:TF` would."""
    positions = {gene.casefold(): at for at, gene in enumerate(header.genes)}
    parts = ["before", "after", "hold", *["dose"] * bool(header.states["hold"])]
    for name in header.notes.values():
        part, gene = "after", name.casefold()
        if gene not in positions:
            word, *rest = re.split(f"{_GAP}+", gene.replace("held", "hold", 1), maxsplit=1)
            if not (rest and (alike := get_close_matches(word, parts, 1, 0.8))):
                continue
            part, gene = alike[0], rest[0]
        if gene in positions and positions[gene] not in header.states[part]:
            raise InputError(
                f"column {name!r} may be meant as {part}:{header.genes[positions[gene]]}. "
                "Name it so if it is, and something else if it is not."
            )


def _gene_columns(cells: list[str], genes: Sequence[str] | None) -> _Columns:
    """A loose header, such as `after TF` or `TF_after`, counts where a gene lacks that column."""
    exact, loose = _exact_columns(cells), _loose_columns(cells)
    if genes is None and not exact:
        paired = len({name for _, name in loose.values()}) < len(loose)
        return loose if paired or "id" in map(str.lower, cells) else {}
    taken = {(part, name.casefold()) for part, name in exact.values()}
    known = {name for _, name in taken} | {gene.casefold() for gene in genes or ()}
    fitting = {
        at: (part, name)
        for at, (part, name) in loose.items()
        if name.casefold() in known and (part, name.casefold()) not in taken
    }
    return dict(sorted((fitting | exact).items()))


def _loose_columns(cells: list[str]) -> _Columns:
    return {
        at: (found["part"].lower(), found["gene"])
        for at, cell in enumerate(cells)
        if not _PREFIXED.match(cell)
        for pattern in reversed(_LOOSE)  # so that the first to match is kept
        if (found := pattern.fullmatch(cell))
    }


def _exact_columns(cells: list[str]) -> _Columns:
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


def _named_genes(columns: _Columns) -> list[str]:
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
