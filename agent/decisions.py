"""Turning the protocol's decisions into events."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from ableloop.agent.settings import Settings
from ableloop.agent.snapshot import closed_as, situation_of
from ableloop.inference.certifier import objections
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.observations import Observations
from ableloop.logic.records.thresholds import Threshold, thresholds_for
from ableloop.protocols.assessment import assess
from ableloop.protocols.planning.rounds import budget_spent, next_round
from ableloop.protocols.situation import Situation
from ableloop.protocols.stopping import stop_reason
from ableloop.protocols.unblocking import blocked
from ableloop.store import events
from ableloop.store.journal import Draft
from ableloop.store.state import State

_REASONS = ("results contradict it", "its audits no longer pass", "it is issued anew on new terms")
_ASSUMED = ("noise", "prior", "protocol", "risk", "claim")
"""The settings that a certificate rests on."""


@dataclass(frozen=True)
class Decisions:
    """Adds to a draft whatever follows from the events already in it."""

    draft: Draft
    recorded: Observations | None

    @property
    def settings(self) -> Settings:
        return Settings.of(self.draft.state.settings, "the log's settings")

    def reassess(self, earlier: State, suggested: Mapping[int, Threshold] | None = None) -> None:
        """Update the claims for all that has changed since `earlier`, and stop if that is all."""
        self._set_thresholds(suggested or {})
        state = self.draft.state
        changed = {
            name
            for name, old in earlier.observations.items()
            if (new := state.observations.get(name)) is not old and new != old
        }
        self._reopen(earlier, changed)
        situation = self._situation()
        closing = budget_spent(situation) and not len(situation.pending)
        renew = any(state.settings.get(key) != earlier.settings.get(key) for key in _ASSUMED)
        widened = state.settings["max_regulators"] != earlier.settings["max_regulators"]
        self._conclude(situation, closing, recheck=bool(changed) or renew or widened, renew=renew)

    def advance(self) -> None:
        """Plan a round, or stop if nothing is expected and nothing would help."""
        state, situation = self.draft.state, self._situation()
        requests = next_round(situation, state.requests.values(), closed_as(state, "failed"))
        if requests:
            self.draft.add(events.RoundPlanned(requests=tuple(requests)))
        elif not len(situation.pending):
            self._conclude(situation, closing=True)

    def _situation(self) -> Situation:
        return situation_of(self.draft.state, self.settings, self.draft.now, self.recorded)

    def _set_thresholds(self, suggested: Mapping[int, Threshold]) -> None:
        state = self.draft.state
        known = {
            **suggested,
            **{g: old for g, old in state.thresholds.items() if old.band or g not in suggested},
        }
        found = thresholds_for(
            state.observations.values(), self.settings.threshold_choices(), known
        )
        if changed := {
            gene: new for gene, new in found.items() if new != state.thresholds.get(gene)
        }:
            self.draft.add(events.ThresholdsSet(thresholds=changed))

    def _reopen(self, earlier: State, changed: set[str]) -> None:
        """A certificate that cites a result which no longer says the same must be earned again."""
        state, reopened = self.draft.state, {}
        for gene, name in enumerate(state.genes if changed else ()):
            issued, regulators = state.certificates.get(name), state.findings[gene].regulators
            cited = [
                cite
                for cite in (changed & {*issued.witnesses, *issued.confirmations} if issued else ())
                if _says(earlier, cite, gene, regulators) != _says(state, cite, gene, regulators)
            ]
            if cited:
                reason = "it rested on results that were withdrawn or changed"
                evidence = tuple(sorted(cited))
                self.draft.add(
                    events.CertificateRevoked(gene=name, reason=reason, evidence=evidence)
                )
                fresh = {"status": "unique", "since_round": state.rounds}
                reopened[gene] = state.findings[gene].model_copy(update=fresh)
        self._record(reopened, state.noise)

    def _conclude(self, situation: Situation, closing: bool, **doubts: bool) -> None:
        findings, certificates = assess(situation, closing=closing, **doubts)
        spent = budget_spent(situation)
        if closing and not spent:
            assessed = replace(situation, findings=findings)
            findings = [
                blocked(assessed, gene) if f.unsettled else f for gene, f in enumerate(findings)
            ]
        for revocation in list(self._revocations(situation, findings, certificates)):
            self.draft.add(revocation)
        self._record(dict(enumerate(findings)), situation.noise)
        if certificates:
            self.draft.add(events.CertificatesIssued(certificates=tuple(certificates.values())))
        if reason := stop_reason(findings, spent, idle=closing):
            self.draft.add(events.CampaignStopped(reason=reason))

    def _revocations(
        self, situation: Situation, findings: list[Finding], reissued: Collection[int]
    ) -> Iterator[events.CertificateRevoked]:
        ids = situation.evidence.observations.ids
        for gene, (old, new) in enumerate(zip(situation.findings, findings, strict=True)):
            fallen = new.status != "certified" or gene in reissued
            if old.status == "certified" and fallen and (rule := old.rule):
                against = objections(situation.evidence, gene, rule)
                yield events.CertificateRevoked(
                    gene=situation.design.genes[gene],
                    reason=_REASONS[0 if against and new.rule != rule else 1 + (gene in reissued)],
                    evidence=tuple(str(ids[at]) for at in against if new.rule != rule),
                )

    def _record(self, findings: dict[int, Finding], noise: float | None) -> None:
        earlier = self.draft.state.findings
        changed = {gene: new for gene, new in findings.items() if new != earlier[gene]}
        if changed or noise != self.draft.state.noise:
            self.draft.add(events.GenesAssessed(findings=changed, noise=noise))


def _says(state: State, name: str, gene: int, regulators: tuple[int, ...]) -> object:
    """All that an observation says about one rule."""
    if seen := state.observations.get(name):
        return seen.kind, seen.held, seen.after[gene], [seen.before[at] for at in regulators]
    return None
