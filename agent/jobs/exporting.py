"""A campaign's observations as a table for `fit`, or for another campaign."""

from pathlib import Path

from ableloop.logic.errors import InputError
from ableloop.logic.formats.tables.experiments import read_table
from ableloop.logic.formats.tables.recorded import write_observations
from ableloop.logic.three_levels import measured
from ableloop.store.state import State


def export_observations(state: State, path: Path) -> None:
    rows = {_exported_id(state, seen.id): seen for seen in state.counted()}
    write_observations(path, rows, state.genes)


def is_earlier_export(state: State, path: Path) -> bool:
    """Whether the file has only rows that this campaign has exported, and nothing beside them."""
    try:
        table = read_table(path, measured(state.genes))
    except InputError:
        return False
    issued = {_exported_id(state, name) for name in state.requests}
    ids = {row.id for row in table.rows}
    return bool(ids & issued) and ids - issued <= state.unrequested and not table.skipped


def _exported_id(state: State, name: str) -> str:
    """Every campaign has its own Q0001, which this one's must not be taken to answer."""
    return f"{state.tag}/{name}" if name in state.requests else name
