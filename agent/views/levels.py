"""What became of each gene's levels, and the row of its truth table that each stands in."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ableloop.logic.records.observations import Observation
from ableloop.logic.records.report import Report, some

if TYPE_CHECKING:
    from ableloop.store.state import State


class Level(NamedTuple):
    id: str
    value: float
    """Less its plate's offset, so that it can be set beside the band."""
    call: str
    """`0`, `1`, or `?` if it lies in the undecided band."""


def read_out_lines(report: Report) -> Iterator[str]:
    """Nothing for 0/1 read-outs that were all used. An ensemble's table has no room for notes."""
    counts: dict[tuple[int, int], list[str]] = {}
    notes: dict[str, list[str]] = {}
    for name, gene in report.genes.items():
        if (own := gene.read_outs) and (gene.threshold or own.used < own.read):
            counts.setdefault((own.used, own.read), []).append(name)
        if report.ensemble and gene.threshold and (note := gene.threshold.note()):
            notes.setdefault(note, []).append(name)
    parts = [
        f"{used} of {read} for {some(names)}" for (used, read), names in sorted(counts.items())
    ]
    if parts:
        yield f"Read-outs used: {'; '.join(parts)}."
    yield from (f"{some(names)}: {note}" for note, names in notes.items())


def levels_by_row(state: "State", gene: int) -> dict[str, list[Level]]:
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
