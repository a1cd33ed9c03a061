"""The search as a source of candidates: decision lists first, then rules of any kind."""

from collections.abc import Sequence

import numpy as np

from ableloop.inference.search.covers import least_cost
from ableloop.inference.search.decision_lists import find_lists
from ableloop.inference.search.pool import Pool
from ableloop.inference.search.supports import find_supports
from ableloop.logic.rule import Rule

# Wider beams found no more published rules, and narrower ones missed some.
_LIST_BEAM = 32
_SUPPORT_BEAM = 12
_WIDE_BEAM = 128
_NOISY_TRIES = 3  # sets of each width: with errors none fits outright, and each try is dear
_NOISY_REACH = (
    4  # regulators beyond those of a rule with too many errors; wider ones only fit noise
)


def search(pool: Pool) -> None:
    evidence, gene = pool.evidence, pool.gene
    beam = _LIST_BEAM if evidence.exact else _WIDE_BEAM
    pool.found += find_lists(pool.scoring, pool.refunds, pool.limit, beam, pool.count, pool.margin)
    if pool.found and pool.count == 1 and evidence.well_seen(gene, min(pool.found).rule):
        return  # no narrower rule on other genes would fit so many rows by chance
    if pool.hint:
        extend(pool, pool.hint.regulators)
        if not evidence.exact and _has_lasted(pool):
            return
    extend(pool, ())
    if not pool.found and not evidence.contradiction(gene):
        extend(pool, (), _WIDE_BEAM)


def extend(pool: Pool, start: Sequence[int], beam: int = _SUPPORT_BEAM) -> None:
    """Rules of any kind that extend `start`, no wider than could still rival those found."""
    evidence, limit = pool.evidence, min(pool.limit, _widest_rival(pool) + bool(start))
    if limit < max(2, len(start)):
        return
    if evidence.exact and start and pool.offer_support(start):
        return
    beams = find_supports(pool.scoring, pool.refunds, start, limit, beam)
    if evidence.exact:
        for support in (support for support, fits in beams.last() if fits):
            pool.offer_support(support)
        return
    supports = [support for at in beams.widths for support, _ in beams.at(at, _NOISY_TRIES)]
    for support in [list(start), *supports] if start else supports:
        if _promise(pool, support) < pool.bound():
            strongest = pool.scoring.prices.lead - 1
            for lead in 1, strongest + 1, 2 * strongest + 1:
                pool.offer_support(support, lead)


def _promise(pool: Pool, support: Sequence[int]) -> float:
    """A hopeful cost for a rule on these regulators. A wide one fits few read-outs by chance."""
    evidence, counts = pool.evidence, pool.scoring.tally(support)
    errors = np.minimum(*counts).sum() * pool.scoring.prices.bits
    refund = np.maximum(*pool.refunds[:, support]).sum()
    cells = np.count_nonzero(counts[0] + counts[1]) / 5
    return float(least_cost(evidence.genes, len(support)) + errors + cells - refund)


def _widest_rival(pool: Pool) -> int:
    if not pool.found:
        return pool.limit
    evidence, width, limit, bound = pool.evidence, 1, pool.limit, pool.bound()
    if not evidence.exact:  # even the true rule pays for most of the expected errors
        prices = pool.scoring.prices
        errors = prices.expected * pool.scoring.tally(()).sum()
        bound -= max(0.0, 0.8 * errors - (errors * (prices.lead - 1)) ** 0.5) * prices.bits
        limit = min(limit, _reach(pool))
    while width < limit and least_cost(evidence.genes, width + 1) + 3 < bound:
        width += 1
    return width


def _reach(pool: Pool) -> int:
    """A rule that errs no more than expected leaves little for a wider one to explain."""
    rule = min(pool.found).rule
    return rule.width + (_NOISY_REACH if _errs_too_often(pool, rule) else pool.count > 1)


def _has_lasted(pool: Pool) -> bool:
    """Whether the earlier guess is still the best, and the read-outs favour its every row."""
    rule = min(pool.found).rule
    if rule != pool.hint or _errs_too_often(pool, rule):
        return False
    return bool(pool.evidence.leads(pool.gene, rule).min() > 0)


def _errs_too_often(pool: Pool, rule: Rule) -> bool:
    agree, against = pool.evidence.class_support(pool.gene, rule)
    expected = ((agree + against) * pool.evidence.weights(pool.gene, rule).miss).sum()
    return bool(against.sum() > expected + np.sqrt(expected))
