"""Joining results to what was asked, by id. Every row is used, skipped for a reason, or a problem."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ableloop.agent.receipts import Action, Receipt, RowAccount
from ableloop.logic.errors import InputError
from ableloop.logic.grids import check_grid_path
from ableloop.logic.observations import Observation
from ableloop.logic.queries import QUERY_ID
from ableloop.logic.results import Closure, Result, Results
from ableloop.logic.tables import read_table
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
        self._state, self._results, self._terms = state, results, terms
        self._recorded: dict[str, Observation] = {}
        self._corrected: dict[str, dict[str, Observation]] = {}
        self._closed: dict[Closure, list[str]] = {}
        self._notes: dict[str, dict[str, str]] = {}
        self._seen: dict[str, Result] = {}
        self._copies: Counter[str] = Counter()
        self._answers = bool(results.campaign_tags) or any(
            row.id.upper() in state.requests for row in results.rows
        )
        rows, problems = [], list(results.problems)
        if tuple(results.genes) != state.genes:
            raise InputError("The results must list the campaign's genes, in the same order.")
        for tag in sorted(results.campaign_tags - {state.tag}):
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

    @property
    def corrected(self) -> list[str]:
        return [name for group in self._corrected.values() for name in group]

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
        if not row.before.strip("=") or row.closure:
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
        content = repr((row.before, row.after, row.held, row.kind, sorted(row.notes.values())))
        self._copies[content] += 1
        return "X" + sha256(f"{content}{self._copies[content]}".encode()).hexdigest()[:12]

    def _take(self, name: str, row: Result) -> tuple[Action, str]:
        state, request = self._state, self._state.requests.get(name)
        # A template's untouched row is not a result. From Python, an all-unknown reading is one.
        if row.place and not row.after.strip("?") and not row.closure:
            return "skipped", "no read-out yet"
        first = self._seen.setdefault(name, row)
        if first is not row:
            if replace(row, place=first.place, notes=first.notes) == first:
                return "skipped", f"the same as {first.place}"
            raise InputError(f"{name} is also on {first.place}, with other values. Keep one.")
        self._notes[name] = {
            key: text
            for key, text in row.notes.items()
            if key.lower() not in LAYOUT_COLUMNS or text != getattr(request, key.lower(), None)
        }
        reason = row.correction or self._terms.correct
        if name in state.retracted and (row.closure or not reason):
            return "skipped", "it was retracted"
        if row.closure:
            return self._close(name, row.closure)
        old = state.observations.get(name)
        base = old.before if old else request.before if request else "?" * len(state.genes)
        new = Observation(name, _over(base, row.before, "="), row.after, row.held, row.kind)
        if old:
            new = replace(
                new, before=_over(old.before, new.before), after=_over(old.after, new.after)
            )
            new = replace(new, held=new.held or old.held)
            if new == old:
                return "skipped", "already recorded"
        change = _change(old, new, state.genes) if old else ""
        if name in state.closed or name in state.retracted:
            change = f"it was reported {state.closed.get(name, 'retracted')}"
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
        return "recorded", "" if new.before == request.before else "set differently than asked"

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


def _over(base: str, top: str, clear: str = "?") -> str:
    """`top`, with `base` showing through where it is `clear`."""
    if clear not in top or not top.strip(clear):
        return top if clear not in top else base
    return "".join(b if t == clear else t for b, t in zip(base, top, strict=True))


def _change(old: Observation, new: Observation, genes: tuple[str, ...]) -> str:
    """The first known value that differs. Filling in a blank is no change."""
    for part in ("after", "before"):
        for gene, was, now in zip(genes, getattr(old, part), getattr(new, part), strict=True):
            if was not in ("?", now):
                return f"{part}:{gene} was {was} but is now {now}"
    return "" if (old.held, old.kind) == (new.held, new.kind) else "its holds or kind differ"
