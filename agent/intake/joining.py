"""Matching results to the wells asked for, by id. Each row is used, skipped or refused."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple, replace
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ableloop.agent.intake import merging, wells
from ableloop.agent.intake.archive import Archive
from ableloop.agent.intake.receipts import Action, Receipt, account
from ableloop.agent.intake.rows import as_asked, instructed, note, observed, own_notes
from ableloop.logic.errors import InputError
from ableloop.logic.records.calls import Assay
from ableloop.logic.records.observations import Observation
from ableloop.logic.records.queries import CAMPAIGN_TAG, QUERY_ID
from ableloop.logic.records.report import some
from ableloop.logic.records.results import Closure, Result, Results
from ableloop.logic.records.scales import readouts_by_gene
from ableloop.store import events
from ableloop.store.state import State


class Terms(NamedTuple):
    """Who reports, the reason for any corrections, and whether unrequested rows may be mixed in."""

    by: str
    correct: str = ""
    imports: bool = False


_KEPT = "a blank leaves the recorded value as it is: to erase it, write ? over it"
_DOSED = "a dose may not be a full hold. If this one is, give hold: with no dose: column"


def _under(assay: Assay, results: Results) -> Results:
    """Refuse a `readout` that is not the campaign's. Only Ct values may be declared by file."""
    own = readouts_by_gene(assay.readout, results.genes)
    if all(kind in ("ct", own.get(gene)) for gene, kind in results.readouts.items()):
        return results
    problem = "--readout differs from the campaign's `readout`. Set it in campaign.toml instead."
    return replace(results, problems=[*results.problems, problem])


class Intake:
    def __init__(self, state: State, results: Results, terms: Terms, archive: Archive) -> None:
        if tuple(results.genes) != state.genes:
            raise InputError("The results must list the campaign's genes, in the same order.")
        assay = Assay(**{key: x for key, x in state.settings.items() if key in Assay.model_fields})
        results = assay.prepared(_under(assay, results), state.thresholds)
        self._state, self.results, self._terms, self._archive = state, results, terms, archive
        self._recorded: dict[str, Observation] = {}
        self._corrected: dict[str, dict[str, Observation]] = {}
        self._closed: dict[Closure, list[str]] = {}
        self._notes: dict[str, dict[str, str]] = {}
        self._seen: dict[str, Result] = {}
        self._copies: Counter[str] = Counter()
        notes = {note(row, "campaign") for row in results.rows}
        tags = {text.upper() for text in notes if CAMPAIGN_TAG.fullmatch(text)}
        self._answers = bool(tags) or any(row.id.upper() in state.requests for row in results.rows)
        self.receipt = self._account(tags - {state.tag})

    def _account(self, strangers: set[str]) -> Receipt:
        state, rows, problems = self._state, [], list(self.results.problems)
        for tag in sorted(strangers):
            problems.append(
                f"the sheet is for campaign {tag}, but this is {state.tag}. Check the file "
                "and the folder."
            )
        for row in self.results.rows:
            try:
                name = self._id_of(row)
                rows.append(account(state, name, *self._take(name, row), row.place))
            except InputError as error:
                problems.append(f"{row.place}: {error}" if row.place else str(error))
        unanswered = (name for name in state.pending if name not in self._seen)
        twins = wells.alike(state, self._closed.get("infeasible", ()), unanswered)
        rows = [row for row in rows if row.id not in twins]
        for name, first in twins.items():
            self._closed["infeasible"].append(name)
            rows.append(account(state, name, "infeasible", f"the same state as {first}"))
        rows += [account(state, "", "skipped", why, place) for place, why in self.results.skipped]
        if self.results.assumed_plate and (self._terms.correct or self._corrected):
            problems.append("a correction must name its plate. Give it with --plate.")
        return Receipt(rows=rows, problems=problems, remarks=tuple(self.results.remarks))

    def events(self) -> list[events.Event]:
        source, found = Path(self.results.source).name, list[events.Event]()
        if self._recorded:
            found.append(
                events.ResultsRecorded(
                    observations=tuple(self._recorded.values()),
                    source=source,
                    notes=self._notes_of(self._recorded),
                    assumptions=self.results.assumptions,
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
        row = replace(row, id=row.id.removeprefix(f"{self._state.tag}/"))  # as it is exported
        if QUERY_ID.fullmatch(row.id):
            if row.id.upper() not in self._state.requests:
                raise InputError(f"{row.id} was never issued by this campaign. Check the id.")
            return row.id.upper()
        if row.id in self._state.unrequested:
            return row.id
        if row.closure or not (
            row.before.strip("=") or row.held or instructed(self._state, row, None)
        ):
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
        *fields, starts, ends, _ = astuple(row.observation("", row.before))
        bounds = [starts, ends] if starts or ends else []  # so that other rows keep their names
        content = repr((*fields, sorted(row.notes.values()), *bounds))
        self._copies[content] += 1
        return "X" + sha256(f"{content}{self._copies[content]}".encode()).hexdigest()[:12]

    def _take(self, name: str, row: Result) -> tuple[Action, str]:
        state, request = self._state, self._state.requests.get(name)
        if request and request.record is None:  # a recorded table has wells of its own
            wells.check_place(request, row.notes)
        erasing = name in state.observations and row.unknown
        # A template's untouched row is not a result. From Python, an all-unknown reading is one.
        if row.place and not (row.is_read or row.closure or erasing):
            return "skipped", "no read-out yet"
        if row.held and any(row.held[gene] != "?" for gene in row.doses or ()) and not row.closure:
            return "skipped", _DOSED
        first = self._seen.setdefault(name, row)
        if first is not row:
            if replace(row, place=first.place, notes=first.notes) == first:
                return "skipped", f"the same as {first.place}"
            raise InputError(f"{name} is also on {first.place}, with other values. Keep one.")
        self._notes[name] = own_notes(state, row, request)
        if name in state.retracted:
            return "skipped", "it was retracted, and only `restore` brings it back"
        if row.closure:
            return self._close(name, row.closure)
        new = observed(state, name, row, self.results.lists_holds)
        if name in state.observations:
            return self._revise(row, state.observations[name], new)
        if name in state.closed:
            return self._correct(row, new, [f"it was reported {state.closed[name]}"])
        self._recorded[name] = new
        if not request:
            return "imported", ""
        return "recorded", "" if as_asked(new, request) else "set differently than asked"

    def _revise(self, row: Result, old: Observation, told: Observation) -> tuple[Action, str]:
        genes, correcting = self._state.genes, bool(row.correction or self._terms.correct)
        new, changes = merging.merged(old, told, genes, row.unknown if correcting else ())
        kept = []
        if not correcting and (names := merging.standing(old, row.unknown, genes)):
            kept = [f"{some(names)} kept as recorded: to erase a value, give a reason (--correct)"]
        elif correcting and row.place and not row.unknown and merging.blanks_over_values(old, told):
            kept = [_KEPT]
        if new is old:
            return "skipped", "; ".join(["already recorded", *kept])
        changes += merging.revived(old, new, self._archive.versions[old.id], genes)
        if changes:
            return self._correct(row, new, changes + kept)
        self._recorded[old.id] = new
        return "completed", "".join(kept)

    def _correct(self, row: Result, new: Observation, changes: list[str]) -> tuple[Action, str]:
        if not (reason := row.correction or self._terms.correct):
            raise InputError(
                f"{new.id} is already recorded, and {'; '.join(changes)}. To correct it, give the "
                "reason with --correct or in a `correction` column."
            )
        self._corrected.setdefault(reason, {})[new.id] = new
        return "corrected", "; ".join(changes)

    def _close(self, name: str, closure: Closure) -> tuple[Action, str]:
        if name in self._state.observations:
            raise InputError(
                f"{name} is marked {closure} here, but already has a result. If that result is "
                "wrong, retract it instead."
            )
        if self._state.closed.get(name) in (closure, "infeasible"):
            return "skipped", "already recorded"
        self._closed.setdefault(closure, []).append(name)
        return closure, ""
