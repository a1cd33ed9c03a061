"""What the other genes' rules suggest about this gene's regulators.

In published models a gene that regulates nothing so far probably regulates something unseen, a
regulator keeps its sign from target to target, and targets share regulators. The factors are
rounded enrichments over the same rules as in `prior`.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.kernels import Counts, Floats
from ableloop.inference.search.rule_costs import USUAL_MEAN, Widths
from ableloop.logic.monotone import signs_of_rule
from ableloop.logic.rule import Rule

_BY_TARGETS = np.array([0.3, 0.8, 1.1, 1.4])  # with 0, 1, 2 or more other targets of that sign
_ORPHAN = np.array([[1.0], [1.5]])  # as inhibitor and as activator
_ORPHAN_INPUT = np.array([[2.5], [5.0]])
_BY_SHARED = (1.0, 1.6, 2.6, 4.0)  # it acts elsewhere beside 0, 1, 2 or more of these regulators
_PUBLISHED = 4.0  # a refuted rule has most of its regulators right, so its repair keeps them
_RECIPROCAL = 1.7
_MOST_SHARE = 0.25  # so that among few genes, a regulator that no row needs is never free
_OUTLIER = 2  # one rule far wider than all the others says little about them
_USUAL_RULES = 5  # are counted in with a network's own, so that a few genes prove little
_SELF = (0.005, 0.09)  # the share of inhibitors and of activators that are the gene itself


class Wiring:
    """The current guess at every gene's rule, None where there is none."""

    def __init__(self, rules: Sequence[Rule | None]) -> None:
        self.rules = rules
        self.widths = widths_of([rule.width for rule in rules if rule])
        self._edges: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._targets: dict[int, list[int]] = defaultdict(list)
        self._degrees = np.zeros((2, len(rules)), np.int64)
        self._inputs = np.zeros(len(rules), bool)
        for gene, rule in enumerate(rules):
            if rule is None:
                continue
            self._inputs[gene] = rule == ((gene,), 0b10)
            signs = (int(sign != "-") for sign in signs_of_rule(rule))
            for sign, regulator in zip(signs, rule.regulators, strict=True):
                if regulator != gene:
                    self._edges[gene].append((sign, regulator))
                    self._targets[regulator].append(gene)
                    self._degrees[sign, regulator] += 1
        self._odds = _degree_odds(self._degrees, self._inputs)

    def odds(self, gene: int) -> Floats:
        """Shape (sign, genes): how much likelier than average each inhibitor and activator is."""
        odds = self._odds.copy()
        if edges := self._edges.get(gene):
            signs, own = np.array(edges).T
            degrees = self._degrees[:, own]
            degrees[signs, np.arange(len(own))] -= 1
            odds[:, own] = _degree_odds(degrees, self._inputs[own])
            for edge, shared in self._siblings(gene).items():
                odds[edge] *= _BY_SHARED[min(shared, 3)]
        if targets := self._targets.get(gene):
            odds[:, targets] *= _RECIPROCAL
        odds *= odds.shape[1] / odds.sum(axis=1, keepdims=True)
        np.minimum(odds, max(1.0, _MOST_SHARE * odds.shape[1]), out=odds)
        odds[0, gene] = min(1.0, _SELF[0] * odds.shape[1])
        odds[1, gene] = 1 + _SELF[1] * odds.shape[1]
        return odds

    def _siblings(self, gene: int) -> dict[tuple[int, int], int]:
        """For each signed regulator, the most of this gene's regulators that it works beside."""
        own = {regulator for _, regulator in self._edges[gene]}
        overlaps = Counter(target for r in own for target in self._targets[r] if target != gene)
        shared: dict[tuple[int, int], int] = {}
        for target, overlap in overlaps.items():
            for edge in self._edges[target]:
                shared[edge] = max(shared.get(edge, 0), overlap - (edge[1] in own))
        return shared


def widths_of(widths: Sequence[int]) -> Widths:
    *_, second, first = sorted([0, 0, *widths])
    some = [*filter(None, widths), *[USUAL_MEAN] * _USUAL_RULES]
    return Widths(round(sum(some) / len(some), 1), min(first, second + _OUTLIER))


def regulator_odds(evidence: Evidence, gene: int, wiring: Wiring | None) -> Floats:
    """The wiring's odds, weighed by any prior knowledge."""
    odds = wiring.odds(gene) if wiring else np.ones((2, evidence.genes))
    if hypothesis := evidence.hypotheses.get(gene):
        odds[:, hypothesis.regulators] *= _PUBLISHED
    return evidence.beliefs[gene].weigh(odds) if gene in evidence.beliefs else odds


def _degree_odds(degrees: Counts, inputs: NDArray[np.bool_]) -> Floats:
    orphan = np.where(inputs, _ORPHAN_INPUT, _ORPHAN)
    return np.where(degrees.any(axis=0), _BY_TARGETS[np.minimum(degrees, 3)], orphan)
