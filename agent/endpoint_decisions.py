"""The extra decisions of a campaign at rest: partial knock-downs, and its ensemble."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial

from ableloop.agent.decisions import Decisions
from ableloop.agent.jobs.weak_reagents import ReagentCheck
from ableloop.agent.jobs.wells import Wells
from ableloop.inference.executors import Workers, workers_of
from ableloop.logic.records.calls import Called
from ableloop.logic.records.faults import NEEDS_ATTENTION
from ableloop.logic.records.scales import readouts_by_gene
from ableloop.protocols.planning.rounds import Planner
from ableloop.protocols.situation import Situation
from ableloop.protocols.steady import Steady
from ableloop.protocols.whole_models import fitted, problem_for, worth_fitting
from ableloop.store import events
from ableloop.store.state import State


@dataclass
class EndpointDecisions(Decisions):
    workers: Callable[[], AbstractContextManager[Workers]] = workers_of

    def _update_claims(self, earlier: State) -> None:
        if (reagents := self._reagents()).diagnoses:
            self._only_guess(reagents)
        else:
            super()._update_claims(earlier)
        self._refit_ensemble(earlier)

    def advance(self) -> None:
        """Audits mean nothing while reagents are weak, so random holds fill the budget."""
        state = self.draft.state
        if not any(one.kind == "failed-perturbations" and one.genes for one in state.diagnoses()):
            super().advance()
            return
        asked = self._reagents().wants_wells and self._asked(self._situation(), Steady().survey)
        if not (asked or state.pending):
            self.draft.add(events.CampaignStopped(reason=NEEDS_ATTENTION))

    def _asked(self, situation: Situation, planner: Planner) -> bool:
        state = self.draft.state
        if state.ensemble and (compiled := problem_for(self.settings, state.counted())):
            rivals = list(map(compiled.model, state.ensemble.rivals))
            situation = replace(situation, endings=partial(compiled.endpoints, rivals))
        return super()._asked(situation, planner)

    def _reagents(self) -> ReagentCheck:
        state, settings = self.draft.state, self.settings
        calls = Called(state.counted(), state.thresholds)
        readouts = readouts_by_gene(settings.readout, settings.genes)
        return ReagentCheck(Wells.at(state.sites, readouts, calls, settings), calls, settings)

    def _only_guess(self, reagents: ReagentCheck) -> None:
        state = self.draft.state
        for gene in state.certificates.copy():
            self.draft.add(events.CertificateRevoked(gene=gene, reason="some holds were not full"))
        now = {"since_round": state.rounds}
        findings = (found.model_copy(update=now) for found in reagents.guesses())
        self._record(dict(enumerate(findings)), state.noise)
        bench = events.BenchAssessed(errors=state.error_model(), diagnoses=reagents.diagnoses)
        if bench != state.bench:
            self.draft.add(bench)

    def _refit_ensemble(self, earlier: State) -> None:
        state, settings = self.draft.state, self.settings
        if (state.observations, state.settings) == (earlier.observations, earlier.settings):
            return
        seen = state.counted()
        if compiled := worth_fitting(settings, seen) and problem_for(settings, seen):
            last = state.ensemble.rivals if state.ensemble and state.genes == earlier.genes else []
            with self.workers() as pool:
                found = fitted(settings, compiled, list(map(compiled.model, last)), pool.executor)
            rivals = [compiled.texts(best.model) for _, best in sorted(found.tally.bests.items())]
            members = list(map(compiled.texts, found.members))
            self.draft.add(
                events.EnsembleFitted(report=found.report, members=members, rivals=rivals)
            )
        elif state.ensemble:
            self.draft.add(events.EnsembleFitted(report=None))
