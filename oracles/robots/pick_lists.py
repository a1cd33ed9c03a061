"""The files that tell a liquid handler, or whoever clones a library, what goes where."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import read_bytes, write_atomically
from ableloop.logic.formats.tables.grids import write_grid
from ableloop.logic.records.queries import Query
from ableloop.logic.records.reagents import Shelf, SupplyError
from ableloop.oracles.robots.opentrons import FIRST_LINE, Opentrons, protocol
from ableloop.oracles.robots.transfers import STANDARD_NANOLITRES, Transfer, transfers

Rows = Sequence[Sequence[str]]

_ECHO_DROP = 2.5
_ECHO_COLUMNS = (
    *("Source Plate Name", "Source Well"),
    *("Destination Plate Name", "Destination Well", "Transfer Volume"),
)
_GUIDE_COLUMNS = ("id", "role", "do", "with")
_FILES = {
    "echo": (".csv", ",".join(_ECHO_COLUMNS)),
    "opentrons": (".py", re.escape(FIRST_LINE)),
    "guides": (".csv", ",".join(_GUIDE_COLUMNS) + r"(,guide \d+)*"),
}
"""Each kind's extension, and the first line by which an earlier file of that kind is known."""


@dataclass(frozen=True)
class PickList:
    """A file that is to be written. Whatever can be refused is refused before `write`."""

    path: Path
    kind: str

    def __post_init__(self) -> None:
        if self.kind not in _FILES:
            raise InputError(f"{self.kind!r} is not a pick list. Use {', '.join(_FILES)}.")
        path, (suffix, first_line) = self.path, _FILES[self.kind]
        if path.suffix.lower() != suffix:
            raise InputError(f"{path}: for {self.kind}, end the name with {suffix}.")
        if not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}. Make it first.")
        lines = read_bytes(path).splitlines() if path.exists() else []
        if lines and not re.fullmatch(first_line, lines[0].decode("utf-8-sig", "replace")):
            raise InputError(f"{path} holds something else, and would be lost. Use another name.")

    def content(
        self, queries: Sequence[Query], shelf: Shelf, plate_wells: int, opentrons: Opentrons | None
    ) -> Rows | str:
        if not shelf.reagents:
            raise InputError("A pick list needs `reagents` in campaign.toml: what sets each gene.")
        if self.kind == "opentrons":
            return protocol(queries, shelf, plate_wells, opentrons or Opentrons())
        if self.kind == "echo":
            return _echo(transfers(queries, shelf, STANDARD_NANOLITRES[plate_wells]))
        return _guides(queries, shelf)

    def write(self, content: Rows | str) -> None:
        if isinstance(content, str):
            write_atomically(self.path, content.encode())
        else:
            write_grid(self.path, content)


def _echo(moves: Sequence[Transfer]) -> Rows:
    """In the order that needs the fewest changes of plate."""
    order = {plate: at for at, plate in enumerate(dict.fromkeys(move.plate for move in moves))}
    ordered = sorted(moves, key=lambda m: (m.source_plate, order[m.plate], m.source_well))
    return [_ECHO_COLUMNS, *map(_echo_row, ordered)]


def _echo_row(move: Transfer) -> Sequence[str]:
    volume = f"{move.nanolitres:.10g}"
    if move.nanolitres % _ECHO_DROP:
        raise SupplyError(
            f"{move.reagent} is given as {volume} nL, but an Echo moves drops of {_ECHO_DROP} nL. "
            "Make its `nanolitres` a multiple of that."
        )
    return _text(move.source_plate), move.source_well, move.plate, move.well, volume


def _guides(queries: Sequence[Query], shelf: Shelf) -> Rows:
    """A row for each experiment, so that its result can be told by id."""
    if not any(reagent.guide for reagent in shelf.listed_reagents()):
        raise SupplyError("No reagent has a `guide`. Name the guide that sets each gene.")
    shelf.check_listed(queries)
    rows = []
    for query in queries:
        reagents = [dose.reagent for dose in shelf.contents(query)]
        others = ", ".join(f"add {one.name}" for one in reagents if not one.guide)
        guides = [_text(one.guide) for one in reagents if one.guide]
        rows.append([query.id, query.role, query.do, others, *guides])
    most = max(map(len, rows), default=0) - len(_GUIDE_COLUMNS)
    header = [*_GUIDE_COLUMNS, *(f"guide {at + 1}" for at in range(most))]
    return [header, *(row + [""] * (len(header) - len(row)) for row in rows)]


def _text(name: str) -> str:
    """Refuse a name that looks like a formula: a robot would not recognise it once escaped."""
    if name.startswith(("=", "+", "-", "@")):
        raise InputError(f"A spreadsheet would take {name!r} for a formula. Rename it.")
    return name
