"""One gene's candidates, from whatever source, checked against the data and under one score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.kernels import Floats
from ableloop.inference.search.covers import Partial, complete_rule, pruned
from ableloop.inference.search.decision_lists import list_cost
from ableloop.inference.search.proposer import Candidate
from ableloop.inference.search.rule_costs import width_costs
from ableloop.inference.search.scoring import EXACT, Scoring, scorings_of
from ableloop.inference.search.wiring import Wiring, regulator_odds
from ableloop.logic.canalizing import layers_of
from ableloop.logic.rule import DEFAULT_MAX_REGULATORS, Rule, all_rows

_RIVAL_MARGIN = 12.0  # bits: a rival 4,000 times less likely than the best is not worth a well
_KNOWN_RULE = -6.0  # bits, so that it beats any rule that fits no better, but not two errors
BARRED = -1e10  # bits, beyond what fitting is worth to any search: at rest, G = G always fits
_NEVER_SET = 12.0  # bits, about two regulators: at rest, a gene's target looks like its cause
_RESCORED = 4  # candidates from each approximate search; the best is seldom further down
_CONSTANTS = Rule((), 0), Rule((), 1)


@dataclass
class Pool:
    """`count` rules of at most `limit` regulators are wanted. Sources add to `found`."""

    scoring: Scoring
    wiring: Wiring | None
    refunds: Floats
    """Shape (sign, genes): the bits that the wiring and the prior take off each regulator."""
    limit: int
    count: int
    found: list[Candidate] = field(default_factory=list)
    _tried: set[Partial] = field(default_factory=set)

    @property
    def evidence(self) -> Evidence:
        return self.scoring.evidence

    @property
    def gene(self) -> int:
        return self.scoring.gene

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
        if not 0 < rule.width <= self.limit or (errors := self.scoring.misfit(rule)) >= EXACT:
            return
        layers, core = layers_of(rule)
        if core.width:
            self._complete(Partial(rule.regulators, rule.table ^ all_rows(rule.width), rule.table))
        elif (cost := list_cost(layers, self.refunds) + errors) <= self.bound():
            self.found.append(Candidate(cost, rule))

    def offer_support(self, support: Sequence[int], lead: int = 1) -> bool:
        """Add the shortest rule on these regulators or some of them. Returns whether any fits."""
        if rows := pruned(self.scoring, support, lead):
            self._complete(rows)
        return bool(rows)

    def ranked(self) -> list[Candidate]:
        return self.found if len(self.found) < 2 else _ranked(self.found, self.count)

    def _complete(self, rows: Partial) -> None:
        if rows not in self._tried:
            self._tried.add(rows)
            if found := complete_rule(self.scoring, self.refunds, rows, self.bound()):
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
        refunds = (
            np.log2(regulator_odds(evidence, gene, wiring))
            if wiring or gene in evidence.beliefs or gene in evidence.hypotheses
            else np.zeros((2, evidence.genes))
        )
        if evidence.at_rest:
            refunds -= _NEVER_SET * evidence.never_set
            refunds[:, evidence.halves([gene])] = BARRED
        limit, scorings = min(self.max_regulators, evidence.genes), scorings_of(evidence, gene)
        if len(scorings) == 1:
            return self._filled(Pool(scorings[0], wiring, refunds, limit, count)).ranked()
        found = []
        for scoring in scorings:
            pool = self._filled(Pool(scoring, wiring, refunds, limit, max(count, _RESCORED)))
            found += _exactly(scoring, [*pool.ranked(), *_hinted(pool)])
        return _ranked(found, count)

    def _filled(self, pool: Pool) -> Pool:
        scoring, evidence = pool.scoring, pool.evidence
        (off, on), known = evidence.read_outs(pool.gene), evidence.hypotheses.get(pool.gene)
        if known and (cost := scoring.misfit(known)) < EXACT:
            pool.found.append(Candidate(cost + _KNOWN_RULE, known))
        if (off or on) and not (off and on and evidence.exact):
            cost, constant = min((scoring.misfit(rule), rule) for rule in _CONSTANTS)
            pool.found.append(Candidate(cost + width_costs(evidence.genes)[0] + 1, constant))
        for source in self.sources if off and on else ():
            source(pool)
        return pool


def rescored(evidence: Evidence, gene: int, proposed: list[Candidate]) -> list[Candidate]:
    """With their errors at full weight. The search caps it, so as not to fit strays."""
    scorings = scorings_of(evidence, gene)
    return proposed if len(scorings) > 1 else _exactly(scorings[0], proposed)


def _exactly(scoring: Scoring, found: list[Candidate]) -> list[Candidate]:
    exact = partial(scoring.evidence.improbability, scoring.gene)
    return [Candidate(cost - scoring.misfit(rule) + exact(rule), rule) for cost, rule in found]


def _hinted(pool: Pool) -> list[Candidate]:
    """The earlier guess with its cost, however it ranks."""
    alone = Pool(pool.scoring, None, pool.refunds, pool.limit, 1)
    if pool.hint:
        alone.offer(pool.hint)
    return alone.found


def _ranked(found: list[Candidate], count: int) -> list[Candidate]:
    costs = {rule: cost for cost, rule in sorted(found, reverse=True)}
    return sorted(Candidate(cost, rule) for rule, cost in costs.items())[:count]
