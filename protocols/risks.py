"""How much risk of hidden regulators a campaign accepts, and the sample on which it is measured."""

import numpy as np

from ableloop.inference.audits.blind_spots import Blind, blind_spots
from ableloop.logic.rule import Rule
from ableloop.protocols.situation import Situation

WORST_GENE = 10
"""`risk` bounds the mean over the genes. One gene may carry up to this many times as much."""

_FEW_SUSPECTS = 12
_CLOSE = 11.0  # bits
_DRAWS = 3000
_LEAST_DRAWS = 64


def risk_of(situation: Situation, gene: int, rule: Rule) -> float:
    return 1.0 if elusive(situation, gene, rule) else audited_spots(situation, gene, rule).risk


def elusive(situation: Situation, gene: int, rule: Rule) -> bool:
    """Among many genes, a seeming constant is likelier to be a wide AND or OR.

    One of mixed signs departs from the constant in one state in thousands, which no affordable
    audit can rule out. Published models have few constants, and many more such rules.
    """
    return not rule.width and bool(situation.evidence.suspects(gene, rule).sum() > _FEW_SUSPECTS)


def audited_spots(situation: Situation, gene: int, rule: Rule) -> Blind:
    """The audit's sample. It is the same in every round, so that waiting for luck gains nothing."""
    return _spots(situation, gene, rule, situation.rng("audit", gene))


def practice_spots(situation: Situation, gene: int, rule: Rule) -> Blind:
    """A separate sample for queries to aim at. Aiming at the audit's would flatter its estimate."""
    return _spots(situation, gene, rule, situation.rng("practice", gene, situation.rounds))


def close_rivals(situation: Situation, gene: int, rule: Rule) -> list[Rule]:
    """With noise, rules that read some of the errors as real, and fit nearly as well.

    A sample seldom draws the few rivals that the data favour, so these are searched for.
    """
    if not situation.evidence.noise:
        return []
    found = situation.proposer.propose(situation.evidence, gene, situation.wiring, count=4)
    own = next((cost for cost, rival in found if rival == rule), found[0].cost)
    return [rival for cost, rival in found if rival != rule and cost < own + _CLOSE]


def _spots(situation: Situation, gene: int, rule: Rule, rng: np.random.Generator) -> Blind:
    wiring = situation.wiring
    odds = wiring.odds(gene)
    if belief := situation.evidence.belief(gene, rule):
        odds = belief.weigh(odds)
    draws = max(_LEAST_DRAWS, _DRAWS // situation.genes)
    return blind_spots(situation.evidence, gene, rule, odds, wiring.widest, draws, rng)
