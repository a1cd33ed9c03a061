"""A campaign's observations as a table for `fit`, or for another campaign."""

from dataclasses import replace
from pathlib import Path

from ableloop.logic.errors import InputError
from ableloop.logic.formats.tables.experiments import read_table
from ableloop.logic.formats.tables.recorded import write_observations
from ableloop.logic.records.observations import Observation
from ableloop.logic.records.scales import Readout, readouts_by_gene
from ableloop.logic.three_levels import measured
from ableloop.store.state import State


def export_observations(state: State, path: Path) -> None:
    rows = {_exported_id(state, seen.id): _in_force(state, seen) for seen in state.counted()}
    write_observations(path, rows, state.genes, state.sites, _readouts(state))


def is_earlier_export(state: State, path: Path) -> bool:
    """Whether the file has only rows that this campaign has exported, and nothing beside them."""
    try:
        table = read_table(path, measured(state.genes))
    except InputError:
        return False
    issued = {_exported_id(state, name) for name in state.requests}
    ids = {row.id for row in table.rows}
    return bool(ids & issued) and ids - issued <= state.unrequested and not table.skipped


def _in_force(state: State, seen: Observation) -> Observation:
    """Without the levels that are set aside."""
    aside = {gene for gene, wells in state.unread.items() if seen.id in wells}
    return replace(
        seen,
        raw_after={g: x for g, x in (seen.raw_after or {}).items() if g not in aside},
        bounds_after={g: x for g, x in (seen.bounds_after or {}).items() if g not in aside},
    )


def _readouts(state: State) -> dict[int, Readout]:
    """What each gene's levels are, as the settings or else its files have said."""
    found: dict[int, Readout] = {g: "ct" for seen in state.observations.values() for g in seen.ct}
    found |= readouts_by_gene(state.settings.get("readout"), state.genes)
    return {gene: found[gene] for gene in state.thresholds if gene in found}


def _exported_id(state: State, name: str) -> str:
    """Every campaign has its own Q0001, which this one's must not be taken to answer."""
    return f"{state.tag}/{name}" if name in state.requests else name
