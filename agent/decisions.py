"""Turning the protocol's decisions into events."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from ableloop.agent.calling import recalled
from ableloop.agent.revocations import changed_results, reopenings, revocations
from ableloop.agent.settings import Settings
from ableloop.agent.snapshot import closed_as, situation_of
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.faults import Diagnosis
from ableloop.logic.records.observations import Observations
from ableloop.logic.records.thresholds import Threshold
from ableloop.protocols import faults
from ableloop.protocols.assessment import Doubts, assess
from ableloop.protocols.choice import protocol_of
from ableloop.protocols.foretelling import guesses_for
from ableloop.protocols.planning.rounds import Planner, budget_spent, next_round
from ableloop.protocols.proposals import proposed
from ableloop.protocols.situation import Situation
from ableloop.protocols.stopping import stall, stop_reason
from ableloop.protocols.unblocking import blocked, out_of_reach
from ableloop.store import events
from ableloop.store.journal import Draft
from ableloop.store.state import State

_ASSUMED = ("noise", "prior", "protocol", "risk", "claim", "max_wrong_share", "genes", "inputs")
"""The settings that a certificate rests on."""


@dataclass
class Decisions:
    """Adds to a draft whatever follows from the events already in it."""

    draft: Draft
    recorded: Observations | None
    assessed: list[tuple[State, Situation]] = field(default_factory=list)
    """The last state that this process assessed. It saves work, and never changes a decision."""

    @cached_property
    def settings(self) -> Settings:
        return Settings.of(self.draft.state.settings, "the log's settings")

    def reassess(self, earlier: State, suggested: Mapping[int, Threshold] | None = None) -> None:
        """Update the claims for all that has changed since `earlier`, and stop if that is all."""
        self._set_thresholds(suggested or {})
        if earlier.genes != self.draft.state.genes:
            (earlier := earlier.fork()).widen(self.draft.state.genes)
        self._update_claims(earlier)

    def _update_claims(self, earlier: State) -> None:
        now, then = self.settings.logged(), Settings.of(earlier.settings).logged()
        renew = any(now[key] != then[key] for key in _ASSUMED)
        recheck = renew or now["max_regulators"] != then["max_regulators"]
        while True:  # the old rules judge new wells before those can spoil them, and the new after
            situation = self._without_faults()
            if changed := changed_results(earlier, self.draft.state):
                self._reopen(earlier, changed)
                situation, recheck, earlier = self._situation(), True, self.draft.state.fork()
            situation = proposed(situation, recheck)
            if not self._set_aside(situation):
                break
        closing = budget_spent(situation) and not len(situation.outstanding.pending)
        self._conclude(situation, closing, Doubts(recheck, renew))

    def advance(self) -> None:
        """Plan a round, or stop if nothing is expected and nothing would help."""
        state, situation = self.draft.state, self._situation()
        if situation.evidence.hypotheses and not state.bench:  # so that the first round tests them
            self._conclude(proposed(situation, recheck=False), False, Doubts())
            state, situation = self.draft.state, self._situation()
        expected, stalled = len(situation.outstanding.pending), None
        if not expected:
            stalled = stall(
                situation, state.spent - state.attended.spent, state.latest_bad_plates()
            )
        if (
            stalled or not self._asked(situation, protocol_of(self.settings).plan)
        ) and not expected:
            self._conclude(proposed(situation, recheck=False), True, Doubts(), stalled)

    def _asked(self, situation: Situation, planner: Planner) -> bool:
        """Whether the planner had a round to ask for."""
        state, spare = self.draft.state, protocol_of(self.settings).spare(situation)
        failed = closed_as(state, "failed")
        requests = next_round(situation, state.requests.values(), failed, planner, spare)
        if requests:
            guesses = guesses_for(situation, requests)
            self.draft.add(events.RoundPlanned(requests=tuple(requests), guesses=guesses))
        return bool(requests)

    def _situation(self) -> Situation:
        state = self.draft.state
        known = next((found for then, found in self.assessed if then is state), None)
        return situation_of(state, self.settings, self.draft.now, self.recorded, known)

    def _without_faults(self) -> Situation:
        while self._set_aside(situation := self._situation()):
            pass
        return situation

    def _set_aside(self, situation: Situation) -> bool:
        if fault := faults.to_set_aside(situation, self.draft.state.edge_is_bad):
            self.draft.add(events.ResultsSetAside(diagnosis=fault))
        return bool(fault)

    def _set_thresholds(self, suggested: Mapping[int, Threshold]) -> None:
        for event in list(
            recalled(self.draft.state, self.settings, suggested, self.recorded is not None)
        ):
            self.draft.add(event)
            if isinstance(event, events.SettingsChanged):
                del self.settings

    def _reopen(self, earlier: State, changed: set[str]) -> None:
        """A certificate that cites a result which no longer says the same must be earned again."""
        state, reopened = self.draft.state, {}
        for gene, revocation in list(reopenings(earlier, state, changed)):
            self.draft.add(revocation)
            fresh = {"status": "unique", "since_round": state.rounds}
            reopened[gene] = state.findings[gene].model_copy(update=fresh)
        self._record(reopened, state.noise)

    def _conclude(
        self, situation: Situation, closing: bool, doubts: Doubts, stalled: Diagnosis | None = None
    ) -> None:
        protocol, earlier = protocol_of(self.settings), list(self.draft.state.findings)
        findings, certificates = assess(protocol, situation, earlier, closing, doubts)
        situation, spent = replace(situation, findings=findings), budget_spent(situation)
        if closing:
            explained = out_of_reach if spent else partial(blocked, stall=stalled)
            findings = [explained(protocol, situation, gene) for gene in range(situation.genes)]
            situation = replace(situation, findings=findings)
        for revocation in revocations(situation, earlier, certificates):
            self.draft.add(revocation)
        self._record(dict(enumerate(findings)), situation.noise)
        diagnoses = faults.diagnoses(situation, stalled)
        bench = events.BenchAssessed(errors=situation.evidence.model, diagnoses=diagnoses)
        if bench != self.draft.state.bench:
            self.draft.add(bench)
        if certificates:
            self.draft.add(events.CertificatesIssued(certificates=tuple(certificates.values())))
        troubled = bool(stalled or situation.silent) or any(one.halts for one in diagnoses)
        troubled |= any(one.discards for one in self.draft.state.thresholds.values())
        if reason := stop_reason(findings, spent, closing, troubled):
            self.draft.add(events.CampaignStopped(reason=reason))
        state = self.draft.state
        self.assessed[:] = [(state, replace(situation, certificates=dict(state.certificates)))]

    def _record(self, findings: dict[int, Finding], noise: float | None) -> None:
        earlier = self.draft.state.findings
        changed = {gene: new for gene, new in findings.items() if new != earlier[gene]}
        if changed or noise != self.draft.state.noise:
            self.draft.add(events.GenesAssessed(findings=changed, noise=noise))
