"""Turning the protocol's decisions into events."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from ableloop.agent.settings import Settings
from ableloop.agent.situations import closed_as, situation_of
from ableloop.inference.certifier import objections
from ableloop.logic.claims import Finding
from ableloop.logic.observations import Observations
from ableloop.protocols.assessment import assess
from ableloop.protocols.rounds import budget_spent, next_round
from ableloop.protocols.situation import Situation
from ableloop.protocols.stopping import stop_reason
from ableloop.store import events
from ableloop.store.journal import Draft


@dataclass(frozen=True)
class Decisions:
    """Adds to a draft whatever follows from the events already in it."""

    draft: Draft
    recorded: Observations | None

    @property
    def settings(self) -> Settings:
        return Settings.of(self.draft.state.settings, "the log's settings")

    def reassess(self, withdrawn: Collection[str] = (), *, recheck: bool = False) -> None:
        """Update the claims after a change in the evidence, and stop if there is no more to do."""
        self._reopen(set(withdrawn))
        situation = self._situation()
        closing = budget_spent(situation) and not len(situation.pending)
        self._conclude(situation, closing, recheck or bool(withdrawn))

    def advance(self) -> None:
        """Plan a round, or stop if nothing is expected and nothing would help."""
        state, situation = self.draft.state, self._situation()
        requests = next_round(situation, state.requests.values(), closed_as(state, "failed"))
        if requests:
            self.draft.add(events.RoundPlanned(requests=tuple(requests)))
        elif not len(situation.pending):
            self._conclude(situation, closing=True, recheck=False)

    def _situation(self) -> Situation:
        return situation_of(self.draft.state, self.settings, self.draft.now, self.recorded)

    def _reopen(self, withdrawn: set[str]) -> None:
        """A gene whose certificate cites a withdrawn result must be confirmed afresh."""
        state, reopened = self.draft.state, {}
        for gene, name in enumerate(state.genes if withdrawn else ()):
            issued = state.certificates.get(name)
            if issued and (cited := withdrawn & {*issued.witnesses, *issued.confirmations}):
                reason = "it rested on results that were withdrawn or corrected"
                evidence = tuple(sorted(cited))
                self.draft.add(
                    events.CertificateRevoked(gene=name, reason=reason, evidence=evidence)
                )
                fresh = {"status": "unique", "since_round": state.rounds}
                reopened[gene] = state.findings[gene].model_copy(update=fresh)
        self._record(reopened, state.noise)

    def _conclude(self, situation: Situation, closing: bool, recheck: bool) -> None:
        findings, certificates = assess(situation, closing=closing, recheck=recheck)
        spent = budget_spent(situation)
        if closing and not spent:
            findings = [f.model_copy(update={"blocked": f.unsettled}) for f in findings]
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
                    reason="results contradict it" if against else "its audits no longer pass",
                    evidence=tuple(str(ids[at]) for at in against),
                )

    def _record(self, findings: dict[int, Finding], noise: float | None) -> None:
        earlier = self.draft.state.findings
        changed = {gene: new for gene, new in findings.items() if new != earlier[gene]}
        if changed or noise != self.draft.state.noise:
            self.draft.add(events.GenesAssessed(findings=changed, noise=noise))
