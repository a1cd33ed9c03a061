"""How the claims came to be."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from ableloop.agent.views.counting import counted
from ableloop.logic.formula import formula
from ableloop.logic.records.base import Record
from ableloop.logic.records.claims import Finding
from ableloop.store import events
from ableloop.store.chain import Head
from ableloop.store.events import Entry, Event
from ableloop.store.state import State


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


_Told = Iterator[tuple[str, str | None, str, tuple[str, ...]]]


def _claims(event: Event, state: State, latest: tuple[str, ...]) -> _Told:
    match event:
        case events.GenesAssessed():
            for at, new in event.findings.items():
                old, gene = state.findings[at], state.genes[at]
                moved = (new.status, new.blocked) != (old.status, old.blocked)
                if new.status == "conflicting" and old.status != new.status:
                    yield "conflicting", gene, "no rule fits", new.clash
                elif new.status == "input":
                    continue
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
                text += ", at rest" * (issued.claim == "steady")
                text += ", among monotone rules" * bool(issued.monotone_rows)
                cited = tuple(dict.fromkeys(issued.witnesses + issued.confirmations))
                yield "certified", issued.gene, text, cited
        case events.CertificateRevoked():
            yield "revoked", event.gene, event.reason, event.evidence


def _standing(finding: Finding, state: State) -> str:
    rule = formula(finding.rule, state.genes) if finding.rule else "no rule"
    missing = len(finding.missing_rows)
    return f"{rule}; {counted(missing, 'row')} missing" if missing else rule


def _edits(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    given = new.get("overruled", {})
    for name, value in new.items():
        if name != "overruled" and old.get(name) != value:
            why = f" (the results call for it, in place of {given[name]})" if name in given else ""
            yield f"{name} = {value}{why}"


def _proceedings(event: Event, state: State) -> _Told:
    match event:
        case events.CampaignCreated():
            yield "created", None, counted(len(event.settings["genes"]), "gene"), ()
        case events.SettingsChanged():
            yield "settings", None, ", ".join(_edits(state.settings, event.settings)), ()
        case events.RoundPlanned():
            ids = tuple(request.id for request in event.requests)
            yield "asked", None, counted(len(ids), "well"), ids
        case events.ResultsRecorded():
            ids = tuple(observation.id for observation in event.observations)
            text = f"{counted(len(ids), 'result')} from {event.source or 'Python'}"
            yield "recorded", None, text, ids
        case events.ResultsCorrected():
            ids = tuple(observation.id for observation in event.observations)
            yield "corrected", None, f"by {event.by}: {event.reason}", ids
        case events.ResultsRetracted():
            yield "retracted", None, f"by {event.by}: {event.reason}", event.ids
        case events.ResultsRestored():
            yield "restored", None, f"by {event.by}: {event.reason}", event.ids
        case events.ResultsSetAside(diagnosis=fault):
            yield "set aside", next(iter(fault.genes), None), fault.message, fault.wells
        case events.CampaignResumed():
            yield "resumed", None, f"by {event.by}: {event.reason}", ()
        case events.BenchAssessed():
            known = {(old.kind, old.halts and old.genes) for old in state.diagnoses()}
            for fault in event.diagnoses:
                if (fault.kind, fault.halts and fault.genes) not in known:
                    yield "diagnosed", None, fault.message, fault.wells
        case events.QueriesClosed():
            yield event.closure, None, counted(len(event.ids), "well"), event.ids
        case events.ThresholdsSet():
            for gene, new in event.thresholds.items():
                low, high = ("on", "off") if new.low_is_on else ("off", "on")
                band = "none"
                if new.band:
                    band = f"{low} below {new.band[0]:.4g}, {high} above {new.band[1]:.4g}"
                yield "threshold", state.genes[gene], f"{band} ({new.origin})", ()
        case events.EnsembleFitted(report=report) if report:
            text = f"{counted(report.members, 'model')} of similarity {report.best.similarity:.4g}"
            yield "ensemble", None, text, ()
        case events.OracleFailed():
            yield "oracle failed", None, event.message, ()
        case events.CampaignStopped():
            yield "stopped", None, event.reason, ()
