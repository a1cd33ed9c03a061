"""Beside the rules of an endpoint campaign, an ensemble of whole models, where that helps."""

from collections.abc import Mapping
from dataclasses import dataclass

from ableloop.agent.decisions import Decisions
from ableloop.logic.records.thresholds import Threshold
from ableloop.protocols.whole_models import fitted, problem_for, worth_fitting
from ableloop.store import events
from ableloop.store.state import State


@dataclass
class EndpointDecisions(Decisions):
    def reassess(self, earlier: State, suggested: Mapping[int, Threshold] | None = None) -> None:
        super().reassess(earlier, suggested)
        state, settings = self.draft.state, self.settings
        if (state.observations, state.settings) == (earlier.observations, earlier.settings):
            return
        seen = state.counted()
        if compiled := worth_fitting(settings, seen) and problem_for(settings, seen):
            last = state.ensemble.rivals if state.ensemble and state.genes == earlier.genes else []
            found = fitted(settings, compiled, list(map(compiled.model, last)))
            rivals = [compiled.texts(best.model) for _, best in sorted(found.tally.bests.items())]
            members = list(map(compiled.texts, found.members))
            self.draft.add(
                events.EnsembleFitted(report=found.report, members=members, rivals=rivals)
            )
        elif state.ensemble:
            self.draft.add(events.EnsembleFitted(report=None))
