"""How much of what each gene's audits want this oracle can supply, and in what order."""

from dataclasses import dataclass, replace
from heapq import heappop, heappush

import numpy as np

from ableloop.inference.audits.cells import row_shortfalls, shortfalls
from ableloop.inference.evidence.columns import flags_of
from ableloop.inference.findings import certificate_cost
from ableloop.inference.kernels import Floats
from ableloop.logic.monotone import boundary
from ableloop.protocols.audits.base import Review, Reviewer, Wants
from ableloop.protocols.audits.trial import Stability, TwoRounds
from ableloop.protocols.benches.base import Bench
from ableloop.protocols.planning.demands import Demands, coverage
from ableloop.protocols.planning.packing import Ledger
from ableloop.protocols.situation import Situation

UNREACHABLE_SHARE = 0.6
"""Of the risk limit. With more out of reach, the rest would have to fall to nearly nothing."""
_GUESS_STATES = 64  # a guess that is wrong in one state of twenty then shows it, 19 times in 20
_MOST_PAIRS = 2_000_000
"""Of a gene and a possible regulator. In a larger network a round aims only at the tables that lack
the most, which bounds its memory. The others are mostly filled by the way."""
_PROBES = 16  # imagined queries, enough to tell a slow audit from a quick one
_VERY_WIDE = 9  # regulators, from which a table costs over 1,000 wells
_PROBED_SHARE = 1 / 16
"""This much of the cost of a very wide table goes first on making sure that it is no wider."""


@dataclass(frozen=True)
class Prospect:
    """One gene's attainable demands. `audited` and `practice` are None if it is out of reach."""

    wants: Wants | None
    """None for a gene that needs nothing."""
    cells: Demands | None = None
    audited: Demands | None = None
    practice: Demands | None = None
    unreachable: float = 0.0
    """The part of its risk that no query can remove."""


def prospects(situation: Situation, bench: Bench, review: Reviewer) -> dict[int, Prospect]:
    """For each gene that has a rule."""
    found, aimed = dict[int, Prospect](), list[tuple[float, int]]()
    for gene, finding in enumerate(situation.findings):
        if not finding.table or finding.too_wide or finding.status == "input":
            continue
        if not finding.unsettled or gene in situation.silent:
            found[gene] = Prospect(None, unreachable=finding.risk)
            continue
        found[gene] = one = _prospect(review(situation, gene), bench)
        if one.cells and len(one.cells.owner):
            heappush(aimed, (float(one.cells.want.sum()), gene))
        if len(aimed) > _MOST_PAIRS // situation.genes:
            _, nearest = heappop(aimed)
            found[nearest] = replace(found[nearest], cells=None)
    if (horizon := bench.horizon()) is not None:
        slow = _projected_queries(situation, bench, found) > max(horizon, 0)
        for gene in np.flatnonzero(slow).tolist():
            found[gene] = _for_a_guess(review(situation, gene), bench)
    return found


def _prospect(review: Review, bench: Bench) -> Prospect:
    (situation, gene, _), wants = review.case, review.wants()
    if _is_very_wide(review):
        wants = wants.with_those_of(review.audit(TwoRounds).wants())
    needed = _needed(review, wants)
    cells, rng = bench.attainable(needed), situation.rng("thinning", gene)
    if cells is not needed and cells.want.sum() < needed.want.sum():
        return _for_a_guess(review, bench)
    spots, wants = wants.blind_spots, wants._replace(cells=None, blind_spots=None)
    if not spots or (situation.large and len(cells.owner) and bench.horizon() is None):
        return Prospect(wants, cells)  # its blind spots would be dear to draw, and soon stale
    blind, practice = spots()
    audited = bench.attainable(blind)
    unreachable = 0.0 if audited is blind else float(blind.want.sum() - audited.want.sum())
    if unreachable > UNREACHABLE_SHARE * situation.design.risk_limit:
        return _for_a_guess(review, bench)
    audited, practice = (
        bench.affordable(part, rng) for part in (audited, bench.attainable(practice))
    )
    return Prospect(wants, cells, audited, practice, unreachable)


def _needed(review: Review, wants: Wants) -> Demands:
    """A further regulator shows on the boundary of a table, so a wide rule's other rows wait.

    Rows that are observed for too narrow a rule cost as much as the right ones.
    """
    situation, gene, rule = review.case
    needed = coverage(gene, rule, situation.genes, wants.rows, wants.cells)
    if _is_very_wide(review):
        rows = boundary(rule.table, rule.width)
        visits = int(_PROBED_SHARE * certificate_cost(rule.width) / rows.bit_count())
        on_edge = flags_of(rows, 1 << rule.width)
        cells = shortfalls(situation.evidence, gene, rule, visits // 2) * on_edge[:, None, None]
        edge = coverage(gene, rule, situation.genes, wants.rows * on_edge.astype(np.int64), cells)
        if not review.audit(TwoRounds).passed or len(edge.owner) or beyond_budget(review):
            needed = edge
    return Demands.joined([needed, *wants.tests], 2 * situation.genes) if wants.tests else needed


def _is_very_wide(review: Review) -> bool:
    situation, _, rule = review.case
    return situation.evidence.needed(rule).bit_count() >= 1 << _VERY_WIDE


def beyond_budget(review: Review) -> int:
    """The observations that a very wide rule's rows still need, if that is over the budget."""
    situation, gene, rule = review.case
    if (budget := situation.design.budget) is None or rule.width < _VERY_WIDE:
        return 0
    cost = int(row_shortfalls(situation.evidence, gene, rule, times=2).sum())
    return cost if cost > budget - situation.spent else 0


def _for_a_guess(review: Review, bench: Bench) -> Prospect:
    """A gene that cannot be certified here still gets its rows, and a longer confirmation."""
    situation, gene, rule = review.case
    tried = int((situation.layout.rounds > situation.findings[gene].since_round).sum())
    short = 0 if review.audit(Stability).hopeless else max(_GUESS_STATES - tried, 0)
    rows = coverage(gene, rule, situation.genes, row_shortfalls(situation.evidence, gene, rule))
    return Prospect(Wants(fresh_states=short), bench.attainable(rows))


def _projected_queries(situation: Situation, bench: Bench, found: dict[int, Prospect]) -> Floats:
    """How long each gene's audits would take, at the pace of a few imagined queries."""
    genes, pursued = situation.genes, [one for one in found.values() if one.practice]
    longest = np.zeros(genes)
    for risks in False, True:
        parts = (one.audited if risks else one.cells for one in pursued)
        ledger = Ledger(list(filter(None, parts)), genes)
        start = np.bincount(ledger.owner, ledger.left, genes)
        allowed = np.zeros(genes)
        for gene, one in found.items():
            allowed[gene] = risks * (situation.design.risk_limit - one.unreachable)
        weights = ((start > allowed) / np.maximum(start, 1e-12))[ledger.owner]
        for _ in range(_PROBES):
            if choice := bench.packed(ledger, weights):
                ledger.strike(choice.state)
        pace = (start - np.bincount(ledger.owner, ledger.left, genes)) / _PROBES
        longest = np.maximum(longest, (start - allowed) / np.maximum(pace, 1e-12))
    return longest
