"""Writing observations as a table of experiments that reads back the same."""

from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

from ableloop.logic.formats.tables.grids import write_grid
from ableloop.logic.records.level_columns import Site
from ableloop.logic.records.observations import Observation, Side
from ableloop.logic.records.scales import Readout
from ableloop.logic.three_levels import high_bits

_NUMERALS = {"0": 0, "1": 1, "?": ""}
_BOUNDS = {"above": ">max", "below": "<min"}
_WORDS = {"0": "off", "1": "on", "?": ""}
"""Beside levels, 0 and 1 would be read as levels too."""


def write_observations(
    path: Path,
    rows: Mapping[str, Observation],
    genes: Sequence[str],
    sites: Mapping[str, Site],
    readouts: Mapping[int, Readout],
) -> None:
    """`rows` are by the id that each is to have, and `sites` by its own."""
    levels = (
        x.raw_before or x.raw_after or x.bounds_before or x.bounds_after for x in rows.values()
    )
    symbols = _WORDS if any(levels) else _NUMERALS
    holds = any(seen.held or seen.kind == "endpoint" for seen in rows.values())
    parts = ["before", *["hold"] * holds, "after"]
    grid: list[list[Any]] = [["id", "kind", *(f"{part}:{g}" for part in parts for g in genes)]]
    grid[0] += ["plate", "reference", *(f"readout:{genes[gene]}" for gene in readouts)]
    for name, seen in rows.items():
        held = [_NUMERALS[x] for x in seen.held or "?" * len(genes)] * holds
        before = _cells(seen.before, seen.raw_before, seen.bounds_before, seen.ct, symbols)
        after = _cells(seen.after, seen.raw_after, seen.bounds_after, seen.ct, symbols)
        about = sites[seen.id].plate, sites[seen.id].control, *readouts.values()
        grid.append([name, seen.kind, *before, *held, *after, *about])
    unread = {
        f"{part}:{genes[high]}"
        for part in [*parts, "readout"]
        for high in high_bits(genes).values()
    }
    kept = [name not in unread for name in grid[0]]
    write_grid(path, [list(compress(row, kept)) for row in grid])


def _cells(
    state: str,
    raw: Mapping[int, float] | None,
    bounds: Mapping[int, Side] | None,
    ct: Sequence[int],
    symbols: Mapping[str, object],
) -> list[object]:
    levels = {at: _level(value) for at, value in (raw or {}).items()}
    levels |= {at: _BOUNDS[side] for at, side in (bounds or {}).items()}
    levels |= {at: "Undetermined" for at in ct if (bounds or {}).get(at) == "above"}
    return [levels.get(at, symbols[x]) for at, x in enumerate(state)]


def _level(value: float) -> float | str:
    """Always with a decimal point: beside `1e-05`, `24.125` could be read as thousands."""
    text = repr(float(value))
    return value if "." in text else text.replace("e", ".0e")
