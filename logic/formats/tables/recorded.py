"""Writing observations as a table of experiments that reads back the same."""

from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

from ableloop.logic.formats.tables.grids import write_grid
from ableloop.logic.records.observations import Observation, Side
from ableloop.logic.three_levels import high_bits

_NUMERALS = {"0": 0, "1": 1, "?": ""}
_BOUNDS = {"above": ">max", "below": "<min"}
_WORDS = {"0": "off", "1": "on", "?": ""}
"""Beside levels, 0 and 1 would be read as levels too."""


def write_observations(path: Path, rows: Mapping[str, Observation], genes: Sequence[str]) -> None:
    """`rows` are by the id that each is to have."""
    levels = (
        x.raw_before or x.raw_after or x.bounds_before or x.bounds_after for x in rows.values()
    )
    symbols = _WORDS if any(levels) else _NUMERALS
    holds = any(seen.held or seen.kind == "endpoint" for seen in rows.values())
    parts = ["before", *["hold"] * holds, "after"]
    grid: list[list[Any]] = [["id", "kind", *(f"{part}:{g}" for part in parts for g in genes)]]
    for name, seen in rows.items():
        held = [_NUMERALS[x] for x in seen.held or "?" * len(genes)] * holds
        before = _cells(seen.before, seen.raw_before, seen.bounds_before, symbols)
        after = _cells(seen.after, seen.raw_after, seen.bounds_after, symbols)
        grid.append([name, seen.kind, *before, *held, *after])
    unread = {f"{part}:{genes[high]}" for part in parts for high in high_bits(genes).values()}
    kept = [name not in unread for name in grid[0]]
    write_grid(path, [list(compress(row, kept)) for row in grid])


def _cells(
    state: str,
    raw: Mapping[int, float] | None,
    bounds: Mapping[int, Side] | None,
    symbols: Mapping[str, object],
) -> list[object]:
    levels = {at: _level(value) for at, value in (raw or {}).items()}
    levels |= {at: _BOUNDS[side] for at, side in (bounds or {}).items()}
    return [levels.get(at, symbols[x]) for at, x in enumerate(state)]


def _level(value: float) -> float | str:
    """Always with a decimal point: beside `1e-05`, `24.125` could be read as thousands."""
    text = repr(float(value))
    return value if "." in text else text.replace("e", ".0e")
