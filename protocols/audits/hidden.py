"""The audit of several regulators that matter only together, and how much risk is accepted."""

from collections.abc import Mapping, Sequence

import numpy as np

from ableloop.inference.audits.blind_spots import Blind, blind_spots
from ableloop.inference.audits.exceptions import unsampled_risk
from ableloop.logic.records.claims import WORST_GENE
from ableloop.protocols.audits.base import Audit, Wants, remembered
from ableloop.protocols.planning.demands import Demands

_DRAWS = 3000  # for all genes together, which fixes their mean risk to within about a tenth
_USUAL_DRAWS = 64  # for one gene, so that each number of hidden regulators has a few
_MOST_DRAWS = 64_000  # for all genes; each draw is tested against every gene, so they are dear


class HiddenRegulators(Audit):
    """The limit is on the mean over the genes, so `acceptable` has the last word."""

    name = "hidden-regulators"

    @remembered
    def audited(self) -> Blind:
        """It is the same sample in every round, so that waiting for luck gains nothing."""
        return self._spots(self.situation.rng("audit", self.gene))

    @property
    def unsampled(self) -> float:
        return unsampled_risk(self.evidence, self.gene, self.rule, self.situation.wiring.widths)

    @property
    def passed(self) -> bool:
        return True

    def wants(self) -> Wants:
        return Wants(blind_spots=self._samples)

    def _samples(self) -> tuple[Demands, Demands]:
        """Queries aim at a sample of their own. Aiming at the audit's would flatter it."""
        practice = self._spots(self.situation.rng("practice", self.gene, self.situation.rounds))
        return Demands.of(self.gene, *self.audited()), Demands.of(self.gene, *practice)

    def _spots(self, rng: np.random.Generator) -> Blind:
        wiring = self.situation.wiring
        odds = wiring.odds(self.gene)
        if belief := self.evidence.belief(self.gene, self.rule):
            odds = belief.weigh(odds)
        genes = self.situation.genes
        draws = max(_DRAWS // genes, min(_USUAL_DRAWS, _MOST_DRAWS // genes))
        return blind_spots(self.evidence, self.gene, self.rule, odds, wiring.widths, draws, rng)


def acceptable(risks: Mapping[int, float], certified: Sequence[float], limit: float) -> list[int]:
    """As many genes as can join those that are certified, with the mean risk within the limit."""
    ranked = sorted((g for g in risks if risks[g] <= WORST_GENE * limit), key=risks.__getitem__)
    while ranked and np.mean([*certified, *(risks[gene] for gene in ranked)]) > limit:
        ranked.pop()
    return sorted(ranked)
