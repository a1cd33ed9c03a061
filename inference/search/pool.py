"""One gene's candidates, from whatever source, checked against the data and under one score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ableloop.inference.evidence.columns import Evidence
from ableloop.inference.evidence.noise import EXACT, error_cost
from ableloop.inference.kernels import Floats
from ableloop.inference.search.covers import Partial, complete_rule, misfit, pruned
from ableloop.inference.search.decision_lists import list_cost
from ableloop.inference.search.proposer import Candidate
from ableloop.inference.search.rule_costs import width_costs
from ableloop.inference.search.wiring import Wiring, regulator_odds
from ableloop.logic.canalizing import layers_of
from ableloop.logic.rule import DEFAULT_MAX_REGULATORS, Rule, all_rows

_RIVAL_MARGIN = 12.0
_KNOWN_RULE = -6.0


@dataclass
class Pool:
    """`count` rules of at most `limit` regulators are wanted. Sources add to `found`."""

    evidence: Evidence
    gene: int
    wiring: Wiring | None
    refunds: Floats
    """Shape (sign, genes): the bits that the wiring and the prior take off each regulator."""
    limit: int
    count: int
    found: list[Candidate] = field(default_factory=list)
    _tried: set[Partial] = field(default_factory=set)

    @property
    def hint(self) -> Rule | None:
        """The earlier guess at this gene, unless that was a constant."""
        rule = self.wiring.rules[self.gene] if self.wiring else None
        return rule if rule and rule.regulators else None

    @property
    def margin(self) -> float:
        return _RIVAL_MARGIN if self.count > 1 else 0.0

    def bound(self) -> float:
        """The cost above which a rule is of no interest."""
        return min(self.found).cost + self.margin if self.found else np.inf

    def offer(self, rule: Rule) -> None:
        """Add a whole rule, if it fits."""
        evidence, gene = self.evidence, self.gene
        if not 0 < rule.width <= self.limit or (errors := misfit(evidence, gene, rule)) >= EXACT:
            return
        layers, core = layers_of(rule)
        if core.width:
            self._complete(Partial(rule.regulators, rule.table ^ all_rows(rule.width), rule.table))
        elif (cost := list_cost(layers, self.refunds) + errors) <= self.bound():
            self.found.append(Candidate(cost, rule))

    def offer_support(self, support: Sequence[int], lead: int = 1) -> bool:
        """Add the shortest rule on these regulators or some of them. Returns whether any fits."""
        if partial := pruned(self.evidence, self.gene, support, lead):
            self._complete(partial)
        return bool(partial)

    def ranked(self) -> list[Candidate]:
        if len(self.found) < 2:
            return self.found
        costs = {rule: cost for cost, rule in sorted(self.found, reverse=True)}
        return sorted(Candidate(cost, rule) for rule, cost in costs.items())[: self.count]

    def _complete(self, partial: Partial) -> None:
        if partial not in self._tried:
            self._tried.add(partial)
            if found := complete_rule(
                self.evidence, self.gene, self.refunds, partial, self.bound()
            ):
                self.found.append(found)


Source = Callable[[Pool], None]


@dataclass(frozen=True)
class PooledProposer:
    """A known rule and the constants are always tried. Sources run if the gene varies at all."""

    sources: Sequence[Source]
    max_regulators: int = DEFAULT_MAX_REGULATORS

    def propose(
        self, evidence: Evidence, gene: int, wiring: Wiring | None = None, count: int = 1
    ) -> list[Candidate]:
        (off, on), belief = evidence.read_outs(gene), evidence.beliefs.get(gene)
        refunds = (
            np.log2(regulator_odds(evidence, gene, wiring))
            if wiring or belief
            else np.zeros((2, evidence.genes))
        )
        pool = Pool(
            evidence, gene, wiring, refunds, min(self.max_regulators, evidence.genes), count
        )
        if belief and belief.rule and (cost := misfit(evidence, gene, belief.rule)) < EXACT:
            pool.found.append(Candidate(cost + _KNOWN_RULE, belief.rule))
        if (off or on) and (cost := min(off, on) * error_cost(evidence.noise)) < EXACT:
            constant = Rule((), int(on > off))
            pool.found.append(Candidate(cost + width_costs(evidence.genes)[0] + 1, constant))
        for source in self.sources if off and on else ():
            source(pool)
        return pool.ranked()
