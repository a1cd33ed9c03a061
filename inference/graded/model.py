"""The model of graded endpoints: each read-out's effects, its rule and its levels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ableloop.inference.executors import Each, in_turn
from ableloop.inference.graded.conditions import ByGene, Conditions, Floats
from ableloop.inference.graded.dose_curves import Potency
from ableloop.inference.graded.effects import TINY, Effects, EffectSearch
from ableloop.inference.graded.switches import Literal, Switch, best_switch
from ableloop.inference.graded.treatments import Hold, Strengths, Treatments
from ableloop.logic.records.observations import UNKNOWN, Values

Allowed = Mapping[int, Sequence[Literal]]
"""For the genes whose regulators prior knowledge limits, those that they may have."""

_PRICE = 7.0
"""In noise variances, what a parameter must explain: chance does so one time in a hundred."""
_REFITS = 3
"""Curves and effects are fitted in turn, each on the other, at most this many times."""
_LEAST_SHARE = 0.05
"""Of all that holds do to a gene, what a further regulator must explain. With many replicates
every trifle is significant, and rules would grow until they named every held gene."""


@dataclass(frozen=True)
class Responses:
    """How far each treatment moves each read-out, and so how active each gene is in a well."""

    data: Conditions
    treatments: Treatments
    effects: Mapping[int, Effects]
    potency: Potency

    @classmethod
    def fit(
        cls, data: Conditions, efficacies: Mapping[Hold, float], each: Each = in_turn
    ) -> "Responses":
        treatments, potency = (
            Treatments.of(data.held, data.doses),
            Potency.guessed(data, efficacies),
        )
        read = np.flatnonzero((data.weights * (data.held == UNKNOWN)).any(axis=0)).tolist()
        for refits in range(_REFITS + 1):
            search = EffectSearch(data, treatments, potency.strengths(data.doses))
            effects = dict(zip(read, each(search.effects, read), strict=True))
            if refits == _REFITS or (new := potency.refitted(data, treatments, effects)) == potency:
                break
            potency = new
        return cls(data, treatments, effects, potency)

    def summed(self, held: Values, doses: ByGene) -> Floats:
        """Effects add up, but never beyond the lowest and highest levels that were fitted."""
        levels: Floats = self._sums(held, self.potency.strengths(doses)).clip(*self._fitted_range)
        return levels

    def activities(self, held: Values, doses: ByGene) -> Floats:
        """From 0 to 1. A held gene is as far as its reagent takes it, whatever it reads."""
        rest, slopes = self._activity
        free = (np.nan_to_num((self.summed(held, doses) - self.bases) * slopes) + rest).clip(0, 1)
        found = np.where(held == UNKNOWN, free, held)
        for (gene, value), strength in self.potency.strengths(doses).items():
            partly = free[:, gene] + strength * (value - free[:, gene])
            found[:, gene] = np.where(held[:, gene] == value, partly, found[:, gene])
        return found

    def movers(self, gene: int) -> list[int]:
        """The genes whose holds move this one."""
        holds = map(self.treatments.holds, self.effects[gene].chosen)
        return list(dict.fromkeys(mover for some in holds for mover, _ in some))

    def all_movers(self) -> set[int]:
        return {mover for gene in self.effects for mover in self.movers(gene)}

    def _sums(self, held: Values, strengths: Strengths) -> Floats:
        sums: Floats = self.bases + self.treatments.given(held, strengths).T @ self._sizes
        return sums

    @cached_property
    def bases(self) -> Floats:
        bases = np.full(self.data.held.shape[1], np.nan)
        bases[list(self.effects)] = [found.base for found in self.effects.values()]
        return bases

    @cached_property
    def _sizes(self) -> Floats:
        sizes = np.zeros((len(self.treatments), len(self.bases)))
        for gene, found in self.effects.items():
            sizes[found.chosen, gene] = found.sizes
        return sizes

    def _range(self, strengths: Strengths) -> tuple[Floats, Floats]:
        held = self.data.held
        sums = np.where(held == UNKNOWN, self._sums(held, strengths), self.bases)
        return sums.min(axis=0), sums.max(axis=0)

    @cached_property
    def _fitted_range(self) -> tuple[Floats, Floats]:
        return self._range(self.potency.strengths(self.data.doses))

    @cached_property
    def _activity(self) -> tuple[Floats, Floats]:
        """Each gene's activity when untreated, and how it changes with the gene's level."""
        lowest, highest = self._range({})  # as full holds would leave it
        down, up = np.nan_to_num(self.bases - lowest), np.nan_to_num(highest - self.bases)
        # A hold that does something on its own must move its gene, even if no read-out shows it.
        ever, acts = np.zeros((2, 2, len(down)), bool)
        for (gene, value), sizes in zip(self.treatments.singles, self._sizes, strict=False):
            ever[value, gene], acts[value, gene] = True, sizes.any()
        down, up = np.maximum(down, up * acts[0]), np.maximum(up, down * acts[1])
        moves, span = down + up > TINY, np.maximum(down + up, TINY)
        sides = np.where(acts.any(axis=0), acts, ever)
        return np.where(moves, down / span, (1.0 + sides[0] - sides[1]) / 2), moves / span


@dataclass(frozen=True)
class GradedModel:
    responses: Responses
    switches: Mapping[int, Switch]

    @classmethod
    def fit(
        cls,
        data: Conditions,
        allowed: Allowed,
        efficacies: Mapping[Hold, float],
        each: Each = in_turn,
    ) -> "GradedModel":
        responses = Responses.fit(data, efficacies, each)
        activities = np.asfortranarray(responses.activities(data.held, data.doses))
        read = list(responses.effects)
        found = zip(read, each(partial(_switch, responses, allowed, activities), read), strict=True)
        return cls(responses, {gene: switch for gene, switch in found if switch})

    def is_switch(self, gene: int) -> bool:
        """Whether the rule explains the gene as well as a sum of effects does, for its size."""
        switch, effects = self.switches[gene], self.responses.effects[gene]
        saved = max(len(effects.chosen) - 1, 1)  # a rule has one gap, in place of every effect
        return switch.squares <= effects.squares + _PRICE * effects.variance * saved

    def predict(self, held: Values, doses: ByGene) -> Floats:
        """Shape (wells, genes). It is NaN for a gene that is held, or was never read."""
        levels, activities = (
            self.responses.summed(held, doses),
            self.responses.activities(held, doses),
        )
        for gene in filter(self.is_switch, self.switches):
            levels[:, gene] = self.switches[gene].levels(activities)
        return np.where(held == UNKNOWN, levels, np.nan)


def _switch(responses: Responses, allowed: Allowed, activities: Floats, gene: int) -> Switch | None:
    """Only a hold shows which of two genes follows the other, so with no prior a regulator is a
    gene whose hold moves the target.
    """
    data, effects = responses.data, responses.effects[gene]
    movers = [(mover, sign) for mover in responses.movers(gene) for sign in (True, False)]
    literals = allowed.get(gene, movers) if movers else ()
    levels, weights = data.means[:, gene], data.free_weights(gene)
    total = float(weights @ (levels - np.average(levels, weights=weights)) ** 2)
    price = max(_PRICE * effects.variance, _LEAST_SHARE * (total - effects.squares))
    return best_switch(levels, weights, activities, literals, price)
