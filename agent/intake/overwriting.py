"""A sheet is never written over a file that holds anything which the log does not."""

from pathlib import Path

from ableloop.agent.intake.archive import Archive
from ableloop.agent.intake.joining import Intake, Terms
from ableloop.agent.intake.rows import observed, own_notes
from ableloop.logic.errors import InputError
from ableloop.logic.formats.tables.experiments import read_table
from ableloop.logic.formats.tables.grids import check_grid_path
from ableloop.logic.records.results import Result, Results
from ableloop.store.state import State


def check_replaceable(path: Path, state: State, archive: Archive) -> None:
    check_grid_path(path)
    if not path.exists() or not path.stat().st_size:
        return
    try:
        intake = Intake(state, read_table(path, state.genes), Terms(""), archive)
        untold = bool(intake.receipt.problems or intake.events())
        edit = "" if untold else _first_edit(intake.results, state, archive)
    except InputError:
        untold = True
    if untold:
        raise InputError(
            f"{path} holds something that this campaign has not recorded. "
            "`tell` it first, or choose another name."
        )
    if edit:
        raise InputError(f"{path}, {edit} that would be lost. Choose another name.")


def _first_edit(sheet: Results, state: State, archive: Archive) -> str:
    """The first edit that `tell` would not record, so that overwriting the file would lose it."""
    for row in sheet.rows:
        if edit := _edit(row, sheet, state, archive):
            return f"{row.place} has {edit}"
    # A title line may come with every batch of results, and its receipt has named it.
    told = any(row.is_read or row.closure for row in sheet.rows)
    for place, reason in sheet.skipped:
        lost = not told if place.startswith("line ") else not place.startswith(("column ", "gene "))
        if lost and reason != "empty":
            return f"{place} has text"
    return ""


def _edit(row: Result, sheet: Results, state: State, archive: Archive) -> str:
    request = state.requests.get(row.id.upper())
    if request is None:
        return "" if row.is_read else "a row of your own"
    if row.is_read and request.id in state.retracted and request.id not in state.withdrawn:
        return "read-outs of a retracted well"
    if (notes := own_notes(state, row, request)) and {*notes.values()} - archive.notes[request.id]:
        return "notes"
    if row.is_read or row.closure:
        return ""
    seen = observed(state, request.id, row, sheet.lists_holds)
    recorded = state.observations.get(request.id, request)
    unedited = (seen.before, seen.held) in {(x.before, x.held) for x in (request, recorded)}
    return "" if unedited and not (row.raw_before or row.correction) else "edits"
