"""The search as a source of candidates: decision lists first, then rules of any kind."""

from collections.abc import Sequence

import numpy as np

from ableloop.inference.evidence.noise import error_cost
from ableloop.inference.search.covers import least_cost
from ableloop.inference.search.decision_lists import find_lists
from ableloop.inference.search.pool import Pool
from ableloop.inference.search.supports import find_supports

_LIST_BEAM = 32
_SUPPORT_BEAM = 12
_WIDE_BEAM = 128
_NOISY_TRIES = 3
_NOISY_REACH = 4


def search(pool: Pool) -> None:
    evidence, gene = pool.evidence, pool.gene
    beam = _WIDE_BEAM if evidence.noise else _LIST_BEAM
    pool.found += find_lists(
        evidence, gene, pool.refunds, pool.limit, beam, pool.count, pool.margin
    )
    if (
        pool.found
        and pool.count == 1
        and not evidence.noise
        and evidence.well_seen(gene, min(pool.found).rule)
    ):
        return  # no narrower rule on other genes would fit so many rows by chance
    if pool.hint:
        extend(pool, pool.hint.regulators)
    extend(pool, ())
    if not pool.found and not evidence.contradiction(gene):
        extend(pool, (), _WIDE_BEAM)


def extend(pool: Pool, start: Sequence[int], beam: int = _SUPPORT_BEAM) -> None:
    """Rules of any kind that extend `start`, no wider than could still rival those found."""
    evidence, limit = pool.evidence, min(pool.limit, _widest_rival(pool) + bool(start))
    if limit < max(2, len(start)):
        return
    if not evidence.noise and start and pool.offer_support(start):
        return
    beams = find_supports(evidence, pool.gene, pool.refunds, start, limit, beam)
    if not evidence.noise:
        for support in (support for support, fits in beams.last() if fits):
            pool.offer_support(support)
        return
    supports = [support for at in beams.widths for support, _ in beams.at(at, _NOISY_TRIES)]
    for support in [list(start), *supports] if start else supports:
        if _promise(pool, support) < pool.bound():
            for lead in 1, 2, 3:
                pool.offer_support(support, lead)


def _promise(pool: Pool, support: Sequence[int]) -> float:
    """A hopeful cost for a noisy rule on these regulators. Small cells flatter a wide one."""
    evidence, counts = pool.evidence, pool.evidence.tally(pool.gene, support)
    errors = np.minimum(*counts).sum() * error_cost(evidence.noise)
    refund = np.maximum(*pool.refunds[:, support]).sum()
    cells = np.count_nonzero(counts[0] + counts[1]) / 5
    return float(least_cost(evidence.genes, len(support)) + errors + cells - refund)


def _widest_rival(pool: Pool) -> int:
    if not pool.found:
        return pool.limit
    evidence, width, limit, bound = pool.evidence, 1, pool.limit, pool.bound()
    if evidence.noise:  # even the true rule pays for most of the expected flips
        flips = evidence.noise * sum(evidence.read_outs(pool.gene))
        bound -= max(0.0, 0.8 * flips - flips**0.5) * error_cost(evidence.noise)
        limit = min(limit, min(pool.found).rule.width + _NOISY_REACH)
    while width < limit and least_cost(evidence.genes, width + 1) + 3 < bound:
        width += 1
    return width
