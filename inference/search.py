"""The search proposer: decision lists and general rules, ranked together by description length."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ableloop.inference.covers import Partial, complete_rule, least_cost, misfit, pruned
from ableloop.inference.decision_lists import find_lists
from ableloop.inference.evidence import Evidence
from ableloop.inference.noise import EXACT, error_cost
from ableloop.inference.prior import width_costs
from ableloop.inference.proposer import Candidate
from ableloop.inference.supports import find_supports
from ableloop.inference.wiring import Wiring, regulator_odds
from ableloop.logic.rule import DEFAULT_MAX_REGULATORS, Rule

_LIST_BEAM = 32
_SUPPORT_BEAM = 12
_WIDE_BEAM = 128
_NOISY_TRIES = 3
_NOISY_REACH = 4
_RIVAL_MARGIN = 12.0
_KNOWN_RULE = -6.0


@dataclass(frozen=True)
class SearchProposer:
    max_regulators: int = DEFAULT_MAX_REGULATORS

    def propose(
        self, evidence: Evidence, gene: int, wiring: Wiring | None = None, count: int = 1
    ) -> list[Candidate]:
        off, on = evidence.read_outs(gene)
        belief = evidence.beliefs.get(gene)
        found = []
        if belief and belief.rule and (cost := misfit(evidence, gene, belief.rule)) < EXACT:
            found.append(Candidate(cost + _KNOWN_RULE, belief.rule))
        if (off or on) and (cost := min(off, on) * error_cost(evidence.noise)) < EXACT:
            found.append(
                Candidate(cost + width_costs(evidence.genes)[0] + 1, Rule((), int(on > off)))
            )
        if off and on:
            limit = min(self.max_regulators, evidence.genes)
            _Search(evidence, gene, wiring, limit, count, found).run()
        if len(found) < 2:
            return found
        costs = {rule: cost for cost, rule in sorted(found, reverse=True)}
        return sorted(Candidate(cost, rule) for rule, cost in costs.items())[:count]


@dataclass
class _Search:
    """One gene's search. It adds to `found`."""

    evidence: Evidence
    gene: int
    wiring: Wiring | None
    limit: int
    count: int
    found: list[Candidate]
    tried: set[Partial] = field(default_factory=set)

    def run(self) -> None:
        evidence, gene, found = self.evidence, self.gene, self.found
        self.margin = _RIVAL_MARGIN if self.count > 1 else 0.0
        self.refunds = np.zeros((2, evidence.genes))
        if self.wiring or gene in evidence.beliefs:
            self.refunds = np.log2(regulator_odds(evidence, gene, self.wiring))
        beam = _WIDE_BEAM if evidence.noise else _LIST_BEAM
        found += find_lists(evidence, gene, self.refunds, self.limit, beam, self.count, self.margin)
        if not found and evidence.contradiction(gene):
            return
        if self.wiring and (hint := self.wiring.rules[gene]) and hint.regulators:
            self._general(hint.regulators, _SUPPORT_BEAM)
        self._general((), _SUPPORT_BEAM)
        if not found:
            self._general((), _WIDE_BEAM)

    def _general(self, start: Sequence[int], beam: int) -> None:
        """Rules of any kind that extend `start`, no wider than could still rival those found."""
        evidence, limit = self.evidence, min(self.limit, self._widest_rival() + bool(start))
        if limit < max(2, len(start)):
            return
        if not evidence.noise and start and self._complete(start, 1):
            return
        levels = find_supports(evidence, self.gene, self.refunds, start, limit, beam)
        if not evidence.noise:
            for support in (support for level in levels for support, fits in level if fits):
                self._complete(support, 1)
            return
        supports = [support for level in levels for support, _ in level[:_NOISY_TRIES]]
        for support in [list(start), *supports] if start else supports:
            if self._promise(support) < self._bound():
                for lead in 1, 2, 3:
                    self._complete(support, lead)

    def _complete(self, support: Sequence[int], lead: int) -> bool:
        """Whether a rule on these regulators fits."""
        evidence, gene = self.evidence, self.gene
        partial = pruned(evidence, gene, support, lead)
        if partial and partial not in self.tried:
            self.tried.add(partial)
            if candidate := complete_rule(evidence, gene, self.refunds, partial, self._bound()):
                self.found.append(candidate)
        return bool(partial)

    def _bound(self) -> float:
        """The cost above which a rule is of no interest."""
        return min(self.found).cost + self.margin if self.found else np.inf

    def _promise(self, support: Sequence[int]) -> float:
        """A hopeful cost for a noisy rule on these regulators. Small cells flatter a wide one."""
        evidence, counts = self.evidence, self.evidence.tally(self.gene, support)
        errors = counts.min(axis=0).sum() * error_cost(evidence.noise)
        refund = self.refunds[:, support].max(axis=0).sum()
        cells = np.count_nonzero(counts.sum(axis=0)) / 5
        return float(least_cost(evidence.genes, len(support)) + errors + cells - refund)

    def _widest_rival(self) -> int:
        if not self.found:
            return self.limit
        evidence, width, limit, best = self.evidence, 1, self.limit, min(self.found)
        bound = self._bound()
        if evidence.noise:  # even the true rule pays for most of the expected flips
            flips = evidence.noise * sum(evidence.read_outs(self.gene))
            bound -= max(0.0, 0.8 * flips - flips**0.5) * error_cost(evidence.noise)
            limit = min(limit, best.rule.width + _NOISY_REACH)
        while width < limit and least_cost(evidence.genes, width + 1) + 3 < bound:
            width += 1
        return width
