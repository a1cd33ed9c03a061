"""A gene's raw levels, by the row of its truth table that each well stands in."""

from typing import NamedTuple

from ableloop.logic.records.observations import Observation
from ableloop.store.state import State


class Level(NamedTuple):
    id: str
    value: float
    """Less its plate's offset, so that it can be set beside the band."""
    call: str
    """`0`, `1`, or `?` if it lies in the undecided band."""


def levels_by_row(state: State, gene: int) -> dict[str, list[Level]]:
    """A row is named by its regulators' values, such as `01`.

    Levels of a gene that was held, or that are set aside, are left out.
    """
    regulators, rows = state.findings[gene].regulators, dict[str, list[Level]]()
    for seen in state.observations.values() if gene in state.thresholds else ():
        level = (seen.raw_after or {}).get(gene)
        row = "".join(_input(seen, regulator) for regulator in regulators)
        counts = not _is_held(seen, gene) and seen.id not in state.unread.get(gene, ())
        if level is not None and "?" not in row and counts:
            level = state.thresholds[gene].levelled(level, state.sites[seen.id].plate)
            rows.setdefault(row, []).append(Level(seen.id, level, seen.after[gene]))
    return rows


def _is_held(seen: Observation, gene: int) -> bool:
    return bool(seen.held) and seen.held[gene] != "?"


def _input(seen: Observation, gene: int) -> str:
    """Once a well has settled, a rule acts on the settled values."""
    if _is_held(seen, gene):
        return seen.held[gene]
    return (seen.before if seen.kind == "step" else seen.after)[gene]
