"""The decisions of an endpoint campaign: refit the ensemble, and ask where it disagrees."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ableloop.agent.decisions import Decisions
from ableloop.agent.snapshot import closed_as
from ableloop.inference.ensemble.compiled import Compiled
from ableloop.inference.ensemble.searches import Model
from ableloop.inference.ensemble.summary import Ensemble
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.thresholds import Threshold
from ableloop.logic.rule import MAX_REGULATORS
from ableloop.protocols.benches.base import Planned
from ableloop.protocols.endpoints import fitted, plan_holds, problem_for
from ableloop.protocols.planning.rounds import budget_spent, next_round
from ableloop.protocols.situation import Situation
from ableloop.store import events
from ableloop.store.state import State

_NOTE = "From the best model of an ensemble: consistent with endpoints, never certified."


@dataclass
class EndpointDecisions(Decisions):
    def reassess(self, earlier: State, suggested: Mapping[int, Threshold] | None = None) -> None:
        self._set_thresholds(suggested or {})
        state, settings = self.draft.state, self.settings
        if (state.observations, state.settings) == (earlier.observations, earlier.settings):
            return
        findings = [Finding()] * len(state.genes)
        if compiled := problem_for(settings, state.observations.values()):
            found = fitted(settings, compiled, self._rivals(compiled))
            rivals = [compiled.texts(best.model) for _, best in sorted(found.tally.bests.items())]
            members = list(map(compiled.texts, found.members))
            self.draft.add(
                events.EnsembleFitted(report=found.report, members=members, rivals=rivals)
            )
            findings = list(_findings(found))
        elif state.ensemble:
            self.draft.add(events.EnsembleFitted(report=None))
        self._record(dict(enumerate(findings)), state.noise)

    def advance(self) -> None:
        state, situation = self.draft.state, self._situation()
        failed = closed_as(state, "failed")
        if requests := next_round(situation, state.requests.values(), failed, self._plan):
            self.draft.add(events.RoundPlanned(requests=tuple(requests)))
        elif not len(situation.outstanding.pending):
            reason = "no experiment separates the models" if state.ensemble else "blocked"
            self.draft.add(
                events.CampaignStopped(
                    reason="budget exhausted" if budget_spent(situation) else reason
                )
            )

    def _plan(self, situation: Situation) -> Iterator[Planned]:
        state, settings = self.draft.state, self.settings
        compiled, free = problem_for(settings, state.observations.values()), "?" * len(state.genes)
        asked = (r for r in state.requests.values() if r.id not in state.retracted)
        taken = {(request.before, request.held or free) for request in asked}
        taken |= {
            (seen.before, seen.held or free)
            for seen in state.observations.values()
            if seen.kind == "endpoint"
        }
        rivals = self._rivals(compiled) if compiled else []
        return plan_holds(settings, compiled, rivals, taken, situation.rng("holds", state.rounds))

    def _rivals(self, compiled: Compiled) -> list[Model]:
        last = self.draft.state.ensemble
        return list(map(compiled.model, last.rivals)) if last else []


def _findings(found: Ensemble) -> Iterator[Finding]:
    for expression in found.expressions(found.members[0]):
        if len(expression.genes) > MAX_REGULATORS:
            yield Finding(note="Its rule is too wide to show here. See the ensemble.")
        else:
            rule = expression.rule()
            yield Finding(regulators=rule.regulators, table=rule.outputs, note=_NOTE)
