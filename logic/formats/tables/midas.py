"""MIDAS files (Saez-Rodriguez et al. 2008): treatments, times and values, one condition a row."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ableloop.logic.errors import InputError
from ableloop.logic.formats.tables.cells import Symbols, number_of
from ableloop.logic.formats.tables.grids import Row, read_grid

_COLUMN = re.compile(
    r"(TR|DA|DV)\s*:\s*(.+?)(?::(cell ?line|cell ?type|inhibitors?|stimuli))?", re.I
)
_DUMMIES = {"NOCYTO", "NOINHIB"}


class Condition(NamedTuple):
    """One row at the chosen time."""

    place: str
    held: dict[str, bool]
    levels: dict[str, float]


class Midas(NamedTuple):
    conditions: list[Condition]
    stimuli: list[str]
    notes: list[str]


def is_header(cells: list[str]) -> bool:
    return any((found := _COLUMN.fullmatch(cell)) and found[1].upper() == "DV" for cell in cells)


def read_midas(path: Path, nodes: Collection[str], time: float | None = None) -> Midas:
    """The values at one time: by default the last. `nodes` are the prior's, if there is one.

    An inhibitor holds its node off, and a stimulus holds its node on or off.
    """
    grid = read_grid(path, is_header, "TR:, DA: and DV: columns")
    try:
        columns = _Columns(grid.header[1], nodes)
        rows = [row for row in grid.body if any(map(str.strip, row[1]))]
        parsed = [columns.parse(row) for row in rows]
        if len({context for context, _, _ in parsed}) > 1:
            raise InputError("it mixes cell lines. Save each to its own file.")
        times = sorted({at for _, _, values in parsed for at, _ in values.values()})
        if not times or (time is not None and time not in times):
            listed = ", ".join(f"{at:g}" for at in times) or "none"
            raise InputError(f"it has no values at that time. Its times are: {listed}.")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    time, conditions = times[-1] if time is None else time, []
    for (line, _), (_, held, values) in zip(rows, parsed, strict=True):
        if levels := {node: level for node, (at, level) in values.items() if at == time}:
            conditions.append(Condition(f"line {line}", held, levels))
            for node in (node for node, level in levels.items() if not 0 <= level <= 1):
                raise InputError(
                    f"{path}, line {line}: {node} is {levels[node]:g}. Normalise values to 0 to 1."
                )
    used = f"{len(conditions)} of {len(rows)} rows have values at time {time:g}, and were used."
    return Midas(conditions, list(columns.stimuli.values()), [used])


class _Columns:
    def __init__(self, names: list[str], nodes: Collection[str]) -> None:
        self.names, self._symbols = names, Symbols()
        self.stimuli, self.inhibitors, self.contexts = (
            dict[int, str](),
            dict[int, str](),
            list[int](),
        )
        parts = {at: found for at, name in enumerate(names) if (found := _COLUMN.fullmatch(name))}
        self._needed = 1 + max(parts)
        values = {at: part[2] for at, part in parts.items() if part[1].upper() == "DV"}
        self._nodes, self._open = {*(nodes or values.values())}, not nodes
        clocks = {part[2].casefold(): at for at, part in parts.items() if part[1].upper() == "DA"}
        self.values: dict[str, tuple[int, int]] = {}
        for at, name in values.items():
            if (clock := clocks.get(name.casefold(), clocks.get("all"))) is None:
                raise InputError(f"{names[at]} has no time. Add DA:{name} or DA:ALL.")
            if self.values.setdefault(self._node(name) or name, (at, clock))[0] != at:
                raise InputError(f"two columns are {names[at]}. Keep one.")
        for at, part in parts.items():
            if part[1].upper() == "TR" and part[2].upper() not in _DUMMIES:
                self._treatment(at, part[2], (part[3] or "").lower())

    def _treatment(self, at: int, name: str, role: str) -> None:
        """A final `i` marks an inhibitor, unless the whole name is a node's."""
        whole = self._node(name)
        stem = self._node(name[:-1]) or (self._open and name[:-1]) if name[-1] in "iI" else None
        if role.startswith("cell"):
            self.contexts.append(at)
        elif role.startswith("inhib"):
            self.inhibitors[at] = whole or (not self._open and stem) or name
        elif whole or role or not stem:
            self.stimuli[at] = whole or name
        else:
            self.inhibitors[at] = stem

    def _node(self, name: str) -> str | None:
        alike = [node for node in self._nodes if node.casefold() == name.casefold()]
        return name if name in alike else alike[0] if len(alike) == 1 else None

    def parse(self, row: Row) -> tuple[object, dict[str, bool], dict[str, tuple[float, float]]]:
        """The row's cell line, its holds, and each value with its time."""
        line, cells = row
        if len(cells) < self._needed or any(map(str.strip, cells[len(self.names) :])):
            raise InputError(f"line {line} has {len(cells)} cells, not {len(self.names)}. Mend it.")

        def number(at: int) -> float:
            symbol = self._symbols[cells[at]]
            value = float(symbol == "T") if symbol in "TF" else number_of(cells[at])
            if value is None:
                raise InputError(f"line {line}: {self.names[at]} is {cells[at]!r}. Use a number.")
            return value

        def known(at: int) -> bool:
            return self._symbols[cells[at]] != "?"

        def given(at: int) -> bool:
            return known(at) and number(at) > 0

        held = {node: given(at) for at, node in self.stimuli.items()}
        held |= {node: False for at, node in self.inhibitors.items() if given(at)}
        values = {n: (number(t), number(at)) for n, (at, t) in self.values.items() if known(at)}
        return tuple(map(given, self.contexts)), held, values
