"""How the claims came to be, and the state at any earlier moment."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from ableloop.logic.errors import InputError
from ableloop.logic.formula import formula
from ableloop.logic.records.claims import Finding, Record
from ableloop.store import events
from ableloop.store.chain import Head
from ableloop.store.events import Entry, Event
from ableloop.store.state import State

Moment = int | str | date
Entries = Iterable[tuple[Head, Entry]]


class Change(Record):
    """`evidence` holds the ids of the observations behind it."""

    event: int
    at: datetime
    round: int
    kind: str
    gene: str | None = None
    text: str
    evidence: tuple[str, ...] = ()


class Narrator:
    """Folds events, and says what each one changed."""

    def __init__(self) -> None:
        self.state, self._latest = State(), tuple[str, ...]()

    def tell(self, head: Head, entry: Entry) -> list[Change]:
        event, state = entry.event, self.state
        if isinstance(event, events.ResultsRecorded | events.ResultsCorrected):
            self._latest = tuple(observation.id for observation in event.observations)
        elif isinstance(event, events.ResultsRetracted | events.ResultsRestored):
            self._latest = event.ids
        told = [*_claims(event, state, self._latest), *_proceedings(event, state)]
        state.apply(event, entry.at)
        common = {"event": head.position, "at": entry.at, "round": state.rounds}
        return [
            # Validating would copy the evidence, which many changes share.
            Change.model_construct(
                None, kind=kind, gene=gene, text=text, evidence=evidence, **common
            )
            for kind, gene, text, evidence in told
        ]


def concerns(change: Change, gene: str) -> bool:
    """A gene's history is its own claims, with any corrections, retractions and restorations."""
    return change.gene == gene or change.kind in ("retracted", "restored", "corrected")


def state_at(entries: Entries, moment: Moment, zone: str) -> State:
    """`moment` is an event number, `round:N` (once its results were in), a date or a time.

    Events that were appended together took effect together, so they are never split.
    """
    everything, state = list(entries), State()
    last = _position(everything, moment, ZoneInfo(zone))
    for _, entry in everything[: everything[last - 1][1].commit]:
        state.apply(entry.event, entry.at)
    return state


def _position(entries: list[tuple[Head, Entry]], moment: Moment, zone: ZoneInfo) -> int:
    text = (moment.isoformat() if isinstance(moment, date) else str(moment)).strip()
    if found := re.fullmatch(r"(event|round|r)?[ :=]?(\d{1,12})", text, re.I):
        number = int(found[2])
        if (found[1] or "event").lower() == "event":
            if not 1 <= number <= len(entries):
                raise InputError(f"There is no event {number}. Give 1 to {len(entries)}.")
            return number
        ends = [h.position - 1 for h, e in entries if isinstance(e.event, events.RoundPlanned)]
        if number > len(ends):
            raise InputError(f"There is no round {number}. Give 0 to {len(ends)}.")
        return [*ends, len(entries)][number]
    try:
        until = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(
            f"Cannot read {text!r} as a moment. Give an event (12), a round (round:3), "
            "a date (2027-01-31) or a time (2027-01-31T14:00)."
        ) from None
    if len(text) <= len("2027-01-31"):
        until = datetime.combine(until, time.max)
    until = until if until.tzinfo else until.replace(tzinfo=zone)
    if until < entries[0][1].at:
        raise InputError(
            f"The campaign began at {entries[0][1].at:%Y-%m-%d %H:%M} UTC, after that."
        )
    return max(head.position for head, entry in entries if entry.at <= until)


_Told = Iterator[tuple[str, str | None, str, tuple[str, ...]]]


def _claims(event: Event, state: State, latest: tuple[str, ...]) -> _Told:
    match event:
        case events.GenesAssessed():
            for at, new in event.findings.items():
                old, gene = state.findings[at], state.genes[at]
                moved = (new.status, new.blocked) != (old.status, old.blocked)
                if new.status == "conflicting" and old.status != new.status:
                    yield "conflicting", gene, "no rule fits", new.clash
                elif new.rule and new.rule != old.rule:
                    yield "proposed", gene, _standing(new, state), latest
                elif new.status != "certified" and moved:
                    kind = "blocked" if new.blocked else new.status
                    yield kind, gene, _standing(new, state), latest
        case events.CertificatesIssued():
            findings = dict(zip(state.genes, state.findings, strict=True))
            for issued in event.certificates:
                rule = findings[issued.gene].rule
                written = formula(rule, state.genes) if rule else ""
                text = f"{written}; passed {', '.join(issued.audits)}"
                text += ", among monotone rules" * bool(issued.monotone_rows)
                cited = tuple(dict.fromkeys(issued.witnesses + issued.confirmations))
                yield "certified", issued.gene, text, cited
        case events.CertificateRevoked():
            yield "revoked", event.gene, event.reason, event.evidence


def _standing(finding: Finding, state: State) -> str:
    rule = formula(finding.rule, state.genes) if finding.rule else "no rule"
    return f"{rule}; {len(finding.missing_rows)} rows missing" if finding.missing_rows else rule


def _proceedings(event: Event, state: State) -> _Told:
    match event:
        case events.CampaignCreated():
            yield "created", None, f"{len(event.settings['genes'])} genes", ()
        case events.SettingsChanged():
            edits = (f"{k} = {v}" for k, v in event.settings.items() if state.settings.get(k) != v)
            yield "settings", None, ", ".join(edits), ()
        case events.RoundPlanned():
            yield "asked", None, f"{len(event.requests)} wells", tuple(r.id for r in event.requests)
        case events.ResultsRecorded():
            ids = tuple(observation.id for observation in event.observations)
            yield "recorded", None, f"{len(ids)} results from {event.source or 'Python'}", ids
        case events.ResultsCorrected():
            ids = tuple(observation.id for observation in event.observations)
            yield "corrected", None, f"by {event.by}: {event.reason}", ids
        case events.ResultsRetracted():
            yield "retracted", None, f"by {event.by}: {event.reason}", event.ids
        case events.ResultsRestored():
            yield "restored", None, f"by {event.by}: {event.reason}", event.ids
        case events.QueriesClosed():
            yield event.closure, None, f"{len(event.ids)} wells", event.ids
        case events.ThresholdsSet():
            for gene, new in event.thresholds.items():
                band = "off below {:.4g}, on above {:.4g}".format(*new.band) if new.band else "none"
                yield "threshold", state.genes[gene], f"{band} ({new.origin})", ()
        case events.EnsembleFitted(report=report) if report:
            text = f"{report.members} models of similarity {report.best.similarity:.4g}"
            yield "ensemble", None, text, ()
        case events.OracleFailed():
            yield "oracle failed", None, event.message, ()
        case events.CampaignStopped():
            yield "stopped", None, event.reason, ()
