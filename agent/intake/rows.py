"""What a row says beside its read-outs: what the lab really set and held, and its own notes."""

from dataclasses import replace

from ableloop.logic.errors import InputError
from ableloop.logic.formats.tables.headers import LAYOUT_COLUMNS
from ableloop.logic.records.instructions import state_of
from ableloop.logic.records.observations import Observation
from ableloop.logic.records.queries import Query, Request
from ableloop.logic.records.results import Result
from ableloop.store.state import State


def note(row: Result, column: str) -> str:
    return next((text for key, text in row.notes.items() if key.lower() == column), "")


def own_notes(state: State, row: Result, request: Request | None) -> dict[str, str]:
    """The notes, less what the sheet said when it was issued."""
    if request is None or request.record or not row.notes:  # a table has plates of its own
        return dict(row.notes)
    asked = Query.of(request, state.genes, campaign=state.tag)
    return {
        key: text
        for key, text in row.notes.items()
        if key.lower() not in LAYOUT_COLUMNS or text != getattr(asked, key.lower(), None)
    }


def observed(state: State, name: str, row: Result, lists_holds: bool) -> Observation:
    """Whatever the row leaves unsaid is as it was recorded before, or else as it was asked."""
    old, request = state.observations.get(name), state.requests.get(name)
    base = old.before if old else request.before if request else "?" * len(state.genes)
    before, forced = instructed(state, row, request) or (row.before, None)
    if before.strip("="):
        base = "".join(b if s == "=" else s for b, s in zip(base, before, strict=True))
    new = row.observation(name, base)
    if request and request.kind == "endpoint":
        listed = row.held if row.held or lists_holds else request.held
        return replace(new, kind="endpoint", held=_held(listed, request, forced))
    return new


def as_asked(seen: Observation, request: Request) -> bool:
    return seen.before == request.before and request.held in ("", seen.held)


def instructed(state: State, row: Result, request: Request | None) -> tuple[str, str] | None:
    """The start and the forced genes in the row's `do`, if that is not what was asked."""
    text, genes, conditions = note(row, "do"), state.genes, state.settings["conditions"]
    if not (text and conditions) or (request and text == Query.of(request, genes).do):
        return None
    start, forced = state_of(text, conditions, genes, state.settings.get("inputs", ()))
    if request and start == request.before and request.kind == "step":
        return None
    if row.before.strip("=") and row.before not in (start, request and request.before):
        raise InputError("the `do` column disagrees with the before: columns. Mend one of them.")
    return start, forced


def _held(listed: str, request: Request, forced: str | None) -> str:
    """An endpoint's holds: as the lab edited them, in `do` or in the columns, or as asked."""
    if forced is None:
        return listed
    forced = forced if forced.strip("?") else ""
    if listed not in (forced, request.held):
        raise InputError("the `do` column disagrees with the hold: columns. Mend one of them.")
    return forced
