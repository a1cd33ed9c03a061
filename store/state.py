"""A campaign's state, which is only ever a fold of its events."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple, assert_never

from ableloop.logic.records.claims import Certificate, Finding
from ableloop.logic.records.faults import NEEDS_ATTENTION, Diagnosis, ErrorModel, ErrorRates
from ableloop.logic.records.guesses import Guesses, scored
from ableloop.logic.records.level_columns import Site
from ableloop.logic.records.observations import Observation
from ableloop.logic.records.outlook import outlook_of
from ableloop.logic.records.queries import Request
from ableloop.logic.records.report import Report, gene_reports
from ableloop.logic.records.results import Closure
from ableloop.logic.records.scores import edges_of
from ableloop.logic.records.thresholds import Threshold, decided, read_outs_of
from ableloop.logic.three_levels import high_bits
from ableloop.store import events
from ableloop.store.events import Event


class Progress(NamedTuple):
    rounds: int = 0
    spent: int = 0


@dataclass
class State:
    tag: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    genes: tuple[str, ...] = ()
    highs: dict[int, int] = field(default_factory=dict)
    """The `high_bits` of the genes."""
    requests: dict[str, Request] = field(default_factory=dict)
    asked_in: dict[str, int] = field(default_factory=dict)
    guesses: dict[str, Guesses] = field(default_factory=dict)
    round_times: list[datetime] = field(default_factory=list)
    submitted_rounds: int = 0
    pending: dict[str, Request] = field(default_factory=dict)
    closed: dict[str, Closure] = field(default_factory=dict)
    observations: dict[str, Observation] = field(default_factory=dict)
    retracted: set[str] = field(default_factory=set)
    withdrawn: dict[str, Observation] = field(default_factory=dict)
    """What the retracted wells had read, if anything."""
    restored: set[str] = field(default_factory=set)
    set_aside: list[Diagnosis] = field(default_factory=list)
    unread: dict[int, frozenset[str]] = field(default_factory=dict)
    """By gene position, the wells in which its read-out is set aside."""
    silent: set[int] = field(default_factory=set)
    """The genes whose reporters have failed, until the campaign is resumed."""
    attended: Progress = field(default_factory=Progress)
    """How far the campaign had come when a user last saw to its faults."""
    bench: events.BenchAssessed | None = None
    unrequested: set[str] = field(default_factory=set)
    assumptions: dict[str, tuple[str, ...]] = field(default_factory=dict)
    thresholds: dict[int, Threshold] = field(default_factory=dict)
    sites: dict[str, Site] = field(default_factory=dict)
    """Where each observation was read, since a threshold allows for its plate."""
    findings: list[Finding] = field(default_factory=list)
    certificates: dict[str, Certificate] = field(default_factory=dict)
    ensemble: events.EnsembleFitted | None = None
    failures: list[datetime] = field(default_factory=list)
    """When the oracle failed, since it last worked."""
    noise: float | None = 0.0
    stop_reason: str | None = None

    @property
    def rounds(self) -> int:
        return len(self.round_times)

    @property
    def spent(self) -> int:
        """Every well that was asked for, whatever came of it, and every imported result."""
        return len(self.requests) + len(self.unrequested)

    @property
    def edge_is_bad(self) -> bool:
        return any(one.kind == "edge-effect" for one in self._still_aside())

    def counted(self) -> list[Observation]:
        """The observations, with the read-outs that are set aside unknown."""
        counted = dict(self.observations)
        for gene, names in self.unread.items():
            for seen in (counted[name] for name in names & counted.keys()):
                counted[seen.id] = replace(
                    seen, after=f"{seen.after[:gene]}?{seen.after[gene + 1 :]}"
                )
        return [seen.tied(self.highs) for seen in counted.values()]

    def drawn(self) -> set[str]:
        """The ids of the observations whose states were drawn at random."""
        seen, asked = self.observations, (r for r in self.requests.values() if r.random)
        return {r.id for r in asked if r.id in seen and r.was_followed(seen[r.id])}

    def declared(self) -> tuple[str, ...]:
        """What the user assumed in supplying the observations that stand."""
        standing = {said for name, said in self.assumptions.items() if name in self.observations}
        return tuple(sorted({sentence for said in standing for sentence in said}))

    def used_records(self) -> set[str]:
        """The rows of a recorded table that were asked for, or handed in unasked."""
        return {r.record for r in self.requests.values() if r.record} | self.unrequested

    def error_model(self) -> ErrorModel:
        return (
            self.bench.errors if self.bench else ErrorModel(usual=ErrorRates.flips(self.noise or 0))
        )

    def diagnoses(self) -> list[Diagnosis]:
        return [*(self.bench.diagnoses if self.bench else ()), *self._still_aside()]

    def latest_bad_plates(self) -> list[Diagnosis]:
        """Those since the last sound result, and since a user last saw to the campaign."""
        sound = max([self.attended.rounds, *(self.asked_in.get(n, 0) for n in self.observations)])
        plates = (one for one in self._still_aside() if one.kind == "bad-plate")
        return [one for one in plates if self.asked_in[one.wells[0]] > sound]

    def report(self) -> Report:
        counted = self.counted()
        read_outs = read_outs_of(self.observations.values(), len(self.genes), counted)
        genes = gene_reports(self.findings, self.genes)
        followed = (
            (self.guesses[seen.id], seen.after)
            for seen in counted
            if seen.id in self.guesses
            and self.requests[seen.id].was_followed(self.observations[seen.id])
        )
        return Report(
            observations=len(self.observations),
            rounds=self.rounds,
            pending=len(self.pending),
            finished=self.stop_reason is not None,
            stop_reason=self.stop_reason,
            noise=self.noise,
            genes=genes,
            edges=edges_of(genes),
            outlook=None
            if self.stop_reason
            else outlook_of(self.findings, self.settings, len(counted), self.noise),
            scorecard=scored(followed, len(self.genes)),
            diagnoses=self.diagnoses(),
            ensemble=self.ensemble.report if self.ensemble else None,
        ).with_thresholds(self.thresholds, read_outs)

    def fork(self) -> "State":
        """A copy to fold more events into. The records inside are immutable, and are shared."""
        return State(**{name: copy(value) for name, value in vars(self).items()})

    def widen(self, genes: tuple[str, ...]) -> None:
        """Take on further genes, which are unknown in every well so far."""
        if genes[: len(self.genes)] != self.genes:
            raise ValueError("genes can only be added")
        if not (more := len(genes) - len(self.genes)):
            return
        self.genes, self.findings = genes, self.findings + [Finding()] * more
        self.highs = high_bits(genes)
        for wells in self.observations, self.withdrawn:
            wells.update({name: seen.widened(len(genes)) for name, seen in wells.items()})
        for asked in self.requests, self.pending:
            asked.update({n: replace(r, before=r.before + "?" * more) for n, r in asked.items()})

    def apply(self, event: Event, at: datetime) -> None:
        halted = self.stop_reason == NEEDS_ATTENTION
        self._apply(event, at)
        if (halted and not self.stop_reason) or isinstance(event, events.CampaignResumed):
            self.attended = Progress(self.rounds, self.spent)

    def _apply(self, event: Event, at: datetime) -> None:
        match event:
            case events.CampaignCreated():
                self.tag, self.settings = event.tag, event.settings
                self.widen(tuple(event.settings["genes"]))
                self.noise = None if (noise := event.settings["noise"]) == "estimate" else noise
            case events.SettingsChanged():
                self.settings, self.stop_reason = event.settings, None
                self.widen(tuple(event.settings["genes"]))
            case events.RoundPlanned():
                self.round_times.append(at)
                for request in event.requests:
                    self.requests[request.id] = self.pending[request.id] = request
                    self.asked_in[request.id] = self.rounds
                self.guesses.update(event.guesses)
            case events.QueriesSubmitted():
                self.submitted_rounds = event.rounds
            case events.OracleFailed():
                self.failures.append(at)
            case events.OracleRecovered():
                self.failures = []
            case events.ResultsRecorded() | events.ResultsCorrected():
                self._record(event)
            case events.ResultsRetracted():
                self._withdraw(event.ids)
                self.retracted.update(event.ids)
            case events.ResultsRestored():
                self._restore(event.ids)
            case events.ResultsSetAside():
                self._set_aside(event.diagnosis)
            case events.CampaignResumed():
                self.silent, self.stop_reason = set(), None
            case events.QueriesClosed():
                self._withdraw(event.ids)
                self.closed.update(dict.fromkeys(event.ids, event.closure))
            case events.ThresholdsSet():
                self.thresholds.update(event.thresholds)
                for name, seen in self.observations.items():
                    self.observations[name] = self._called(seen)
            case events.GenesAssessed():
                self.noise = event.noise
                for gene, finding in event.findings.items():
                    self.findings[gene] = finding
            case events.BenchAssessed():
                self.bench = event
            case events.EnsembleFitted():
                self.ensemble = event if event.report else None
            case events.CertificatesIssued():
                self.certificates.update({issued.gene: issued for issued in event.certificates})
            case events.CertificateRevoked():
                del self.certificates[event.gene]
            case events.CampaignStopped():
                self.stop_reason = event.reason
            case _:
                assert_never(event)

    def _record(self, event: events.ResultsRecorded | events.ResultsCorrected) -> None:
        for seen in event.observations:
            self.sites[seen.id] = self._site(seen.id, event.notes.get(seen.id, {}), event.source)
        recorded = {seen.id: self._called(seen) for seen in event.observations}
        self.observations.update(recorded)
        self.unrequested.update(name for name in recorded if name not in self.requests)
        for gene in self.silent:
            self.unread[gene] |= recorded.keys() - self.restored
        for name in recorded:
            self.pending.pop(name, None)
            self.withdrawn.pop(name, None)
        if isinstance(event, events.ResultsCorrected):
            self.retracted.difference_update(recorded)
            self.closed = {name: why for name, why in self.closed.items() if name not in recorded}
        elif event.assumptions:
            self.assumptions.update(dict.fromkeys(recorded, event.assumptions))
        self.stop_reason = None

    def _site(self, name: str, notes: dict[str, str], source: str) -> Site:
        if (request := self.requests.get(name)) and request.record is None:
            return Site(request.plate)
        noted = Site.noted(notes, "" if source == "replay" else source)
        return self.sites.get(name, noted)

    def _called(self, seen: Observation) -> Observation:
        return decided(seen, self.thresholds, self.sites[seen.id].plate, self.highs)

    def _withdraw(self, ids: tuple[str, ...]) -> None:
        for name in ids:
            self.pending.pop(name, None)
            if seen := self.observations.pop(name, None):
                self.withdrawn[name] = seen
        self.stop_reason = None

    def _restore(self, ids: tuple[str, ...]) -> None:
        for name in ids:
            if name in self.retracted:
                self.retracted.remove(name)
            elif self.closed.pop(name, None) is None:
                self.unread = {gene: names - {name} for gene, names in self.unread.items()}
                self.silent = {gene for gene in self.silent if self.unread[gene]}
                continue
            if seen := self.withdrawn.pop(name, None):
                self.observations[name] = self._called(seen)
            elif name not in self.closed:
                self.pending[name] = self.requests[name]
        self.restored.update(ids)
        self.stop_reason = None

    def _set_aside(self, diagnosis: Diagnosis) -> None:
        self.set_aside.append(diagnosis)
        for gene in map(self.genes.index, diagnosis.genes):
            self.unread[gene] = self.unread.get(gene, frozenset()) | set(diagnosis.wells)
            self.silent.add(gene)
        if not diagnosis.genes:
            self._withdraw(diagnosis.wells)
            self.retracted.update(diagnosis.wells)

    def _still_aside(self) -> list[Diagnosis]:
        """Each cause once, with the wells that have not been restored."""
        found: dict[str, Diagnosis] = {}
        for one in self._by_last_cause():
            earlier = found[one.message].wells if one.message in found else ()
            wells = [name for name in (*earlier, *one.wells) if name in self.retracted]
            if one.genes:
                unread = self.unread[self.genes.index(one.genes[0])]
                wells = [name for name in self.observations if name in unread]
            if wells:
                found[one.message] = one.model_copy(update={"wells": tuple(wells)})
        return list(found.values())

    def _by_last_cause(self) -> Iterator[Diagnosis]:
        """Wells that seemed to be swapped belong to their plate, if that has since proved bad."""
        bad = (one for one in self.set_aside if one.kind == "bad-plate")
        plates = {self.requests[one.wells[0]].plate: one for one in bad}
        for one in self.set_aside:
            own = {self.requests[name].plate for name in one.wells if one.kind == "bad-wells"}
            whole = plates.get(own.pop()) if len(own) == 1 else None
            yield whole.model_copy(update={"wells": one.wells}) if whole else one
