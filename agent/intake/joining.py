"""Joining results to what was asked, by id. A row is used, skipped for a reason, or a problem."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple, replace
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ableloop.agent.intake.merging import merged
from ableloop.agent.intake.receipts import Action, Receipt, RowAccount
from ableloop.logic.errors import InputError
from ableloop.logic.formats.tables.experiments import read_table
from ableloop.logic.formats.tables.grids import check_grid_path
from ableloop.logic.records.instructions import state_of
from ableloop.logic.records.levels import settled
from ableloop.logic.records.observations import Observation
from ableloop.logic.records.queries import CAMPAIGN_TAG, QUERY_ID, Query, Request
from ableloop.logic.records.results import Closure, Result, Results
from ableloop.logic.records.thresholds import choices_by_gene
from ableloop.oracles.sheets import LAYOUT_COLUMNS
from ableloop.store import events
from ableloop.store.state import State


class Terms(NamedTuple):
    """Who reports, the reason for any corrections, and whether unrequested rows may be mixed in."""

    by: str
    correct: str = ""
    imports: bool = False


class Intake:
    def __init__(self, state: State, results: Results, terms: Terms) -> None:
        if tuple(results.genes) != state.genes:
            raise InputError("The results must list the campaign's genes, in the same order.")
        declared = choices_by_gene(state.settings["thresholds"], state.genes)
        results = settled(results, {*declared, *state.thresholds})
        self._state, self._results, self._terms = state, results, terms
        self._recorded: dict[str, Observation] = {}
        self._corrected: dict[str, dict[str, Observation]] = {}
        self._closed: dict[Closure, list[str]] = {}
        self._notes: dict[str, dict[str, str]] = {}
        self._seen: dict[str, Result] = {}
        self._copies: Counter[str] = Counter()
        notes = {
            text
            for row in results.rows
            for key, text in row.notes.items()
            if key.lower() == "campaign"
        }
        tags = {text.upper() for text in notes if CAMPAIGN_TAG.fullmatch(text)}
        self._answers = bool(tags) or any(row.id.upper() in state.requests for row in results.rows)
        rows, problems = [], list(results.problems)
        for tag in sorted(tags - {state.tag}):
            problems.append(
                f"the sheet is for campaign {tag}, but this is {state.tag}. Check both."
            )
        for row in results.rows:
            try:
                name = self._id_of(row)
                action, reason = self._take(name, row)
                rows.append(RowAccount(place=row.place, id=name, action=action, reason=reason))
            except InputError as error:
                problems.append(f"{row.place}: {error}" if row.place else str(error))
        rows += [
            RowAccount(place=place, id="", action="skipped", reason=reason)
            for place, reason in results.skipped
        ]
        self.receipt = Receipt(rows=rows, problems=problems)

    def events(self) -> list[events.Event]:
        source, found = Path(self._results.source).name, list[events.Event]()
        if self._recorded:
            found.append(
                events.ResultsRecorded(
                    observations=tuple(self._recorded.values()),
                    source=source,
                    notes=self._notes_of(self._recorded),
                    assumptions=self._results.assumptions,
                )
            )
        for reason, group in self._corrected.items():
            found.append(
                events.ResultsCorrected(
                    observations=tuple(group.values()),
                    by=self._terms.by,
                    reason=reason,
                    source=source,
                    notes=self._notes_of(group),
                )
            )
        for closure, ids in self._closed.items():
            found.append(
                events.QueriesClosed(ids=tuple(ids), closure=closure, notes=self._notes_of(ids))
            )
        return found

    def _notes_of(self, ids: Iterable[str]) -> dict[str, dict[str, str]]:
        return {name: self._notes[name] for name in ids if self._notes.get(name)}

    def _id_of(self, row: Result) -> str:
        if QUERY_ID.fullmatch(row.id):
            if row.id.upper() not in self._state.requests:
                raise InputError(f"{row.id} was never issued by this campaign. Check the id.")
            return row.id.upper()
        if row.id in self._state.unrequested:
            return row.id
        if row.closure or not (row.before.strip("=") or row.held or self._instructed(row, None)):
            raise InputError(f"{row.id or 'a blank'} is not an id that was asked for. Check it.")
        name = row.id or self._content_id(row)
        if self._answers and not self._terms.imports and name not in self._state.unrequested:
            raise InputError(
                f"{row.id or 'a blank'} is not an id that was asked for. "
                "Mend it, or use --import to add the row as an extra experiment."
            )
        return name

    def _content_id(self, row: Result) -> str:
        """A row with no id is known by its content, so that telling it again changes nothing."""
        content = repr((*astuple(row.observation("", row.before)), sorted(row.notes.values())))
        self._copies[content] += 1
        return "X" + sha256(f"{content}{self._copies[content]}".encode()).hexdigest()[:12]

    def _take(self, name: str, row: Result) -> tuple[Action, str]:
        state, request = self._state, self._state.requests.get(name)
        # A template's untouched row is not a result. From Python, an all-unknown reading is one.
        if row.place and not row.is_read and not row.closure:
            return "skipped", "no read-out yet"
        first = self._seen.setdefault(name, row)
        if first is not row:
            if replace(row, place=first.place, notes=first.notes) == first:
                return "skipped", f"the same as {first.place}"
            raise InputError(f"{name} is also on {first.place}, with other values. Keep one.")
        asked = (
            Query.of(request, state.genes, campaign=state.tag) if request and row.notes else None
        )
        self._notes[name] = {
            key: text
            for key, text in row.notes.items()
            if key.lower() not in LAYOUT_COLUMNS or text != getattr(asked, key.lower(), None)
        }
        reason = row.correction or self._terms.correct
        if name in state.retracted:
            return "skipped", "it was retracted, and only `restore` brings it back"
        if row.closure:
            return self._close(name, row.closure)
        old = state.observations.get(name)
        base = old.before if old else request.before if request else "?" * len(state.genes)
        before, forced = self._instructed(row, request) or (row.before, None)
        if before.strip("="):
            base = "".join(b if s == "=" else s for b, s in zip(base, before, strict=True))
        new = row.observation(name, base)
        if request and request.kind == "endpoint":
            new = replace(new, kind="endpoint", held=self._held(row, request, forced))
        change = ""
        if old:
            new, change = merged(old, new, state.genes)
            if new is old:
                return "skipped", "already recorded"
        if name in state.closed:
            change = f"it was reported {state.closed[name]}"
        if change and not reason:
            raise InputError(
                f"{name} is already recorded, and {change}. To correct it, give the reason "
                "with --correct or in a `correction` column."
            )
        if change:
            self._corrected.setdefault(reason, {})[name] = new
            return "corrected", change
        self._recorded[name] = new
        if old or not request:
            return "completed" if old else "imported", ""
        as_asked = new.before == request.before and request.held in ("", new.held)
        return "recorded", "" if as_asked else "set differently than asked"

    def _instructed(self, row: Result, request: Request | None) -> tuple[str, str] | None:
        """The state and the forced genes in the row's `do`, if that is not what was asked."""
        text = next((text for key, text in row.notes.items() if key.lower() == "do"), None)
        genes, conditions = self._state.genes, self._state.settings["conditions"]
        if not (text and conditions) or (request and text == Query.of(request, genes).do):
            return None
        state, forced = state_of(text, conditions, genes)
        if request and state == request.before and request.kind == "step":
            return None
        if row.before.strip("=") and row.before not in (state, request and request.before):
            raise InputError(
                "`do` and the before: columns tell different stories. Make them agree."
            )
        return state, forced

    def _held(self, row: Result, request: Request, forced: str | None) -> str:
        """An endpoint's holds: as the lab edited them, in `do` or in the columns, or as asked."""
        listed = row.held if row.held or self._results.lists_holds else request.held
        if forced is None:
            return listed
        forced = forced if forced.strip("?") else ""
        if listed not in (forced, request.held):
            raise InputError("`do` and the hold: columns tell different stories. Make them agree.")
        return forced

    def _close(self, name: str, closure: Closure) -> tuple[Action, str]:
        if name in self._state.observations:
            raise InputError(f"{name} is {closure} here, but has a result. Retract that instead.")
        if self._state.closed.get(name) in (closure, "infeasible"):
            return "skipped", "already recorded"
        self._closed.setdefault(closure, []).append(name)
        return closure, ""


def check_replaceable(path: Path, state: State) -> None:
    """Refuse to write a sheet over a file that holds anything the log does not."""
    check_grid_path(path)
    if not path.exists() or not path.stat().st_size:
        return
    try:
        intake = Intake(state, read_table(path, state.genes), Terms(""))
        safe = not intake.receipt.problems and not intake.events()
    except InputError:
        safe = False
    if not safe:
        raise InputError(
            f"{path} holds something that this campaign has not recorded. "
            "`tell` it first, or choose another name."
        )
