"""What an endpoint campaign's ensemble expects. It is compiled once for each state."""

from collections.abc import Mapping

from ableloop.agent.settings import Settings
from ableloop.logic.errors import InputError
from ableloop.logic.records.ensemble_report import Forecast
from ableloop.protocols.endpoints import problem_for
from ableloop.store.state import State


class Forecaster:
    def __init__(self, state: State, settings: Settings) -> None:
        fitted = state.ensemble
        if not (fitted and (compiled := problem_for(settings, state.observations.values()))):
            raise InputError("Only an endpoint campaign that has results can predict.")
        self.state, self._compiled = state, compiled
        self._members = list(map(compiled.model, fitted.members))
        self._start = next(iter(settings.conditions.values()))

    def of(self, hold: Mapping[str, bool], start: Mapping[str, bool]) -> dict[str, Forecast]:
        return self._compiled.forecast(self._members, hold, self._start | dict(start))
