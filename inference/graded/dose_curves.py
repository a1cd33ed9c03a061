"""How much of a full hold each reagent gives: its stated efficacy, and its curve over doses."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ableloop.inference.graded.conditions import ByGene, Conditions, Floats
from ableloop.inference.graded.effects import TINY, Effects
from ableloop.inference.graded.treatments import Hold, Strengths, Treatments
from ableloop.logic.records.scores import DoseResponse

_BEYOND = np.log(10)
"""How far outside the doses tried a curve may have its middle: there it is flat, or straight."""
_FEWEST_DOSES = 3
"""A curve has a height, a middle and a steepness."""
_MIDDLES, _STEEPNESS = 121, np.geomspace(0.5, 8, 17)
_USUAL_STEEPNESS = np.log(2)
"""Most curves have a Hill coefficient within this factor of 1. With few doses, that decides."""
_ABRUPT = 4.0
"""Hill's curve is the usual one, so the other must be about seven times likelier."""


class Curve(NamedTuple):
    """A saturating curve, scaled so that the highest dose that was tried gives the whole hold."""

    half: float
    steepness: float
    highest: float
    abrupt: bool = False
    """Whether it is Weibull's curve, which levels off sooner than Hill's."""

    def at(self, doses: Floats) -> Floats:
        return _shares(doses, np.log(self.half), self.steepness, self.abrupt, self.highest)

    def described(self, doses: Floats, acts: bool) -> DoseResponse:
        """`acts` says that the reagent clearly moves some read-out."""
        tried = np.unique(doses[doses > 0]).tolist()
        doubts = {
            "It clearly moves no read-out.": not acts,
            f"A curve needs {_FEWEST_DOSES} doses or more.": len(tried) < _FEWEST_DOSES,
            "Its lowest dose gives over half of its effect. Try lower ones.": self.half < tried[0],
            "Its effect has not levelled off. Try higher doses.": self.half > tried[-1],
        }
        note = next((text for text, holds in doubts.items() if holds), "")
        half, steepness = (None if note else float(f"{x:.3g}") for x in self[:2])
        return DoseResponse(
            half_effect=half, steepness=steepness, lowest=tried[0], highest=tried[-1], note=note
        )


@dataclass(frozen=True)
class Potency:
    efficacies: Mapping[Hold, float]
    curves: Mapping[Hold, Curve]

    @classmethod
    def guessed(cls, data: Conditions, efficacies: Mapping[Hold, float]) -> "Potency":
        """Each curve starts with half of its effect at the middle of its doses."""
        curves = {}
        for gene, doses in data.doses.items():
            if len(tried := np.unique(doses[doses > 0])):
                hold = gene, int(data.held[doses.argmax(), gene])
                curves[hold] = Curve(float(np.median(tried)), 1.0, float(tried[-1]))
        return cls(efficacies, curves)

    def strengths(self, doses: ByGene) -> Strengths:
        dosed = {
            hold: curve.at(doses[hold[0]]) * self.efficacies.get(hold, 1)
            for hold, curve in self.curves.items()
        }
        return {**self.efficacies, **dosed}

    def refitted(
        self, data: Conditions, treatments: Treatments, effects: Mapping[int, Effects]
    ) -> "Potency":
        """Each reagent in turn gets the curve that best fits all the read-outs that it moves."""
        potency = self
        for hold in self.curves:
            titration = _Titration(data, treatments, potency, hold)
            if best := titration.best_curve(effects):
                potency = replace(potency, curves={**potency.curves, hold: best})
        return potency


class _Titration:
    """One reagent's wells, and a grid of curves that might describe them."""

    def __init__(
        self, data: Conditions, treatments: Treatments, potency: Potency, hold: Hold
    ) -> None:
        doses, self._data = data.doses[hold[0]], data
        self._tried = np.unique(doses[doses > 0])
        self._at_dose = doses[:, None] == self._tried
        self._own = np.array([hold in treatments.holds(at) for at in range(len(treatments))])
        at_full = {**potency.strengths(data.doses), hold: potency.efficacies.get(hold, 1)}
        self._given = treatments.given(data.held, at_full)

    def best_curve(self, effects: Mapping[int, Effects]) -> Curve | None:
        moved = {gene: one for gene, one in effects.items() if self._own[one.chosen].any()}
        if len(self._tried) < 2 or not moved:
            return None
        low, high = np.log(self._tried[[0, -1]])
        tried, top = self._tried, self._tried[-1].item()
        grid = np.meshgrid(np.linspace(low - _BEYOND, high + _BEYOND, _MIDDLES), _STEEPNESS, (0, 1))
        middles, steepness, abrupt = (part.reshape(-1, 1) for part in grid)
        shares = _shares(tried, middles, steepness, abrupt, top)
        costs = (np.log(steepness[:, 0]) / _USUAL_STEEPNESS) ** 2 + _ABRUPT * abrupt[:, 0]
        costs += sum(self._misfits(gene, one, shares) for gene, one in moved.items())
        best = costs.argmin()
        return Curve(
            np.exp(middles[best]).item(), steepness[best].item(), top, bool(abrupt[best, 0])
        )

    def _misfits(self, gene: int, effects: Effects, shares: Floats) -> Floats:
        """For each curve, twice the negative log-likelihood once the effects are sized anew."""
        roots, own = np.sqrt(self._data.free_weights(gene))[:, None], self._own[effects.chosen]
        columns = self._given[effects.chosen].toarray()
        by_dose = (effects.sizes[own] @ columns[own])[:, None] * self._at_dose
        others = np.linalg.qr(roots * np.column_stack([np.ones(len(roots)), *columns[~own]]))[0]
        left = roots * np.column_stack([self._data.means[:, gene], by_dose])
        left -= others @ (others.T @ left)
        products = left.T @ left
        sizes = np.maximum((shares @ products[1:, 1:] * shares).sum(axis=1), TINY)
        squares = products[0, 0] - (shares @ products[0, 1:]) ** 2 / sizes
        left_over = np.maximum(squares + self._data.scatter[gene], TINY * products[0, 0] + TINY**2)
        misfits: Floats = (np.count_nonzero(roots) + self._data.repeats[gene]) * np.log(left_over)
        return misfits


def _shares(
    doses: Floats, middle: Floats, steepness: Floats | float, abrupt: Floats | bool, highest: float
) -> Floats:
    logs = np.log(
        np.r_[doses, highest], out=np.full(len(doses) + 1, -np.inf), where=np.r_[doses > 0, True]
    )
    powers = np.exp((steepness * (logs - middle)).clip(max=50))
    effects = np.where(abrupt, -np.expm1(-np.log(2) * powers), powers / (1 + powers))
    shares: Floats = effects[..., :-1] / effects[..., -1:]
    return shares
