"""What a campaign's rules predict, within its lab's limits. It is set up once for each state."""

from collections.abc import Callable
from functools import cached_property, partial

from ableloop.agent.settings import Settings
from ableloop.logic.dynamics.predictor import Holds, Predictor, Start
from ableloop.logic.expression import Expression
from ableloop.logic.formula import expression_of
from ableloop.logic.genes import GeneFinder
from ableloop.logic.records.ensemble_report import Forecast
from ableloop.logic.records.predictions import Interventions, Prediction
from ableloop.store.state import State

_FITS = 0.03  # mean squared error; one read-out in thirty is as near as measured data come


class Forecaster:
    def __init__(self, state: State, settings: Settings) -> None:
        self.state, self._settings, self._find = state, settings, GeneFinder(state.genes)
        self._inputs = set(state.settings.get("inputs", ()))
        rules = [
            Expression((at,)) if gene in self._inputs else expression_of(rule) if rule else None
            for at, (gene, rule) in enumerate(zip(state.genes, state.report().rules(), strict=True))
        ]
        self._condition = next(iter(settings.conditions.values()), None)
        certain = self._inputs | state.certificates.keys()
        self._predictor = Predictor(state.genes, rules, certain, self._condition)

    def predict(self, hold: Holds, start: Start) -> dict[str, Prediction]:
        found = self._predictor.predict(hold, start)
        if self._members is None:
            return found
        first = {**(self._condition or {}), **self._spelled(start)}
        held = {gene: bool(one.value) for gene, one in found.items() if one.held}
        votes = self._members(held, first)
        assert self.state.ensemble and self.state.ensemble.report
        trusted = self.state.ensemble.report.best.mean_squared_error <= _FITS
        members = len(self.state.ensemble.members)
        return {gene: _with_vote(one, votes[gene], members, trusted) for gene, one in found.items()}

    def interventions(
        self, goal: Holds, max_holds: int | None, hold: Holds, start: Start
    ) -> Interventions:
        return self._predictor.interventions(goal, max_holds, hold, start, self._is_feasible)

    def _is_feasible(self, holds: Holds) -> bool:
        lab, forced = self._settings, holds.keys() - self._inputs
        return not (
            (lab.max_forced is not None and len(forced) > lab.max_forced)
            or any(gene in lab.unforceable for gene in holds)
            or any(gene in (lab.only_off if on else lab.only_on) for gene, on in holds.items())
            or any(a in holds and b in holds for a, b in lab.forbidden_pairs)
        )

    def _spelled(self, values: Start) -> dict[str, bool]:
        genes = self.state.genes
        return {genes[self._find(name)]: on for name, on in values.items() if on is not None}

    @cached_property
    def _members(self) -> Callable[[Holds, Holds], dict[str, Forecast]] | None:
        """The forecast of the ensemble, if there is one."""
        if not (fitted := self.state.ensemble):
            return None
        from ableloop.protocols.whole_models import problem_for  # it loads numba

        if not (compiled := problem_for(self._settings, self.state.counted())):
            return None
        return partial(compiled.forecast, list(map(compiled.model, fitted.members)))


def _with_vote(prediction: Prediction, vote: Forecast, members: int, trusted: bool) -> Prediction:
    """Whole models that explain the data know where the system went, which single rules do not."""
    if trusted and not (prediction.certified or prediction.held) and prediction.value != vote.value:
        ending = "on" if vote.value else "off"
        settled = {"outcome": ending, "endings": (ending,), "exact": False}
        unsure = prediction.outcome in ("either", "oscillates")
        prediction = prediction.model_copy(
            update={"value": vote.value} | ({} if unsure else settled)
        )
    value = vote.value if prediction.value is None else prediction.value
    agreement = vote.agreement if vote.value == value else round(1 - vote.agreement, 4)
    return prediction.model_copy(
        update={"value": value, "agreement": agreement, "members": members}
    )
