"""The search proposer: decision lists and general rules, ranked together by description length."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ableloop.inference.covers import complete_rule, least_cost
from ableloop.inference.decision_lists import find_lists
from ableloop.inference.evidence import Evidence
from ableloop.inference.kernels import Floats
from ableloop.inference.prior import width_costs
from ableloop.inference.proposer import Candidate
from ableloop.inference.supports import find_supports
from ableloop.inference.wiring import Wiring
from ableloop.logic.rule import DEFAULT_MAX_REGULATORS, Rule

_LIST_BEAM = 32
_SUPPORT_BEAM = 12
_WIDE_BEAM = 128
_RIVAL_MARGIN = 12.0


@dataclass(frozen=True)
class SearchProposer:
    max_regulators: int = DEFAULT_MAX_REGULATORS

    def propose(
        self, evidence: Evidence, gene: int, wiring: Wiring | None = None, count: int = 1
    ) -> list[Candidate]:
        off, on = (any(words) for words in evidence.outcomes[gene].tolist())
        if not (off and on):
            constant = Candidate(float(width_costs(evidence.genes)[0]) + 1, Rule((), int(on)))
            return [constant] if off or on else []
        limit = min(self.max_regulators, evidence.genes)
        margin = _RIVAL_MARGIN if count > 1 else 0.0
        refunds = np.log2(wiring.odds(gene)) if wiring else np.zeros((2, evidence.genes))
        hint = wiring.rules[gene] if wiring else None
        found = find_lists(evidence, gene, refunds, limit, _LIST_BEAM, count, margin)
        if not found and evidence.contradiction(gene):
            return []
        if hint and hint.regulators:
            found += self._general(
                evidence, gene, refunds, found, margin, hint.regulators, _SUPPORT_BEAM
            )
        found += self._general(evidence, gene, refunds, found, margin, (), _SUPPORT_BEAM)
        if not found:
            found = self._general(evidence, gene, refunds, found, margin, (), _WIDE_BEAM)
        if len(found) < 2:
            return found
        costs = {rule: cost for cost, rule in sorted(found, reverse=True)}
        return sorted(Candidate(cost, rule) for rule, cost in costs.items())[:count]

    def _general(
        self,
        evidence: Evidence,
        gene: int,
        refunds: Floats,
        found: list[Candidate],
        margin: float,
        start: Sequence[int],
        beam: int,
    ) -> list[Candidate]:
        """Rules of any kind that extend `start`, no wider than could still rival those found."""
        limit = min(self.max_regulators, evidence.genes)
        if found:
            bound, width = min(found).cost + margin, 1
            while width < limit and least_cost(evidence.genes, width + 1) + 3 < bound:
                width += 1
            limit = min(limit, width + bool(start))
        if limit < max(2, len(start)):
            return []
        if start and (candidate := complete_rule(evidence, gene, refunds, start)):
            return [candidate]
        supports, fit = find_supports(evidence, gene, start, limit, beam)
        candidates = (
            complete_rule(evidence, gene, refunds, support) for support in supports if fit
        )
        return [candidate for candidate in candidates if candidate]
