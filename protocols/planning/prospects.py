"""What each gene still lacks, and whether this oracle can supply it."""

from dataclasses import dataclass

import numpy as np

from ableloop.inference.audits.variation import variation
from ableloop.inference.evidence.columns import flags_of, row_contexts
from ableloop.inference.evidence.noise import row_margin
from ableloop.inference.findings import certificate_cost
from ableloop.inference.kernels import Floats
from ableloop.logic.monotone import boundary
from ableloop.logic.rule import Rule
from ableloop.protocols.benches.free import Bench
from ableloop.protocols.confirmation import STABLE_ROUNDS, Trial, trial
from ableloop.protocols.planning.demands import Demands, any_state, coverage, tests_between
from ableloop.protocols.planning.packing import Ledger
from ableloop.protocols.risks import audited_spots, close_rivals, practice_spots
from ableloop.protocols.situation import Situation

_RECOUNT = 4
UNREACHABLE_SHARE = 0.6
_GUESS_STATES = 64
_PROBES = 16
_VERY_WIDE = 9
_PROBED_SHARE = 1 / 16
"""This much of the cost of a very wide table goes first on making sure that it is no wider."""


@dataclass(frozen=True)
class Prospect:
    """One gene's attainable demands. `audited` and `practice` are None if it is out of reach."""

    trial: Trial | None
    """None for a gene that is already certified."""
    cells: Demands | None = None
    audited: Demands | None = None
    practice: Demands | None = None
    unreachable: float = 0.0
    """The part of its risk that no query can remove."""


def prospects(situation: Situation, bench: Bench) -> dict[int, Prospect]:
    """For each gene that has a rule."""
    findings = enumerate(situation.findings)
    rules = {gene: rule for gene, found in findings if not found.too_wide and (rule := found.rule)}
    found = {gene: _prospect(situation, bench, gene, rule) for gene, rule in rules.items()}
    if (horizon := bench.horizon()) is not None:
        for gene in np.flatnonzero(
            _projected_queries(situation, bench, found) > max(horizon, 0)
        ).tolist():
            if record := found[gene].trial:
                found[gene] = _for_a_guess(situation, bench, gene, rules[gene], record)
    return found


def _prospect(situation: Situation, bench: Bench, gene: int, rule: Rule) -> Prospect:
    finding = situation.findings[gene]
    if not finding.unsettled:
        return Prospect(None, unreachable=finding.risk)
    record = trial(situation, gene, rule, finding.since_round)
    needed = _needed(situation, gene, rule, record)
    cells, rng = bench.attainable(needed), situation.rng("thinning", gene)
    if cells is not needed and cells.want.sum() < needed.want.sum():
        return _for_a_guess(situation, bench, gene, rule, record)
    if situation.large and len(cells.owner) and bench.horizon() is None:
        return Prospect(record, cells)  # its blind spots would be dear to draw, and soon stale
    blind = Demands.of(gene, *audited_spots(situation, gene, rule))
    audited = bench.attainable(blind)
    unreachable = 0.0 if audited is blind else float(blind.want.sum() - audited.want.sum())
    if unreachable > UNREACHABLE_SHARE * situation.design.risk_limit:
        return _for_a_guess(situation, bench, gene, rule, record)
    practice = bench.attainable(Demands.of(gene, *practice_spots(situation, gene, rule)))
    audited, practice = bench.affordable(audited, rng), bench.affordable(practice, rng)
    return Prospect(record, cells, audited, practice, unreachable)


def _needed(situation: Situation, gene: int, rule: Rule, record: Trial) -> Demands:
    """A further regulator shows on the boundary of a table, so a wide rule's other rows wait.

    Rows that are observed for too narrow a rule cost as much as the right ones.
    """
    finding = situation.findings[gene]
    short = np.maximum(record.rows_short, _RECOUNT * variation(situation.evidence, gene, rule).rows)
    needed = coverage(situation, gene, rule, short)
    if situation.evidence.needed(rule).bit_count() >= 2**_VERY_WIDE:
        rows = boundary(rule.table, rule.width)
        visits = int(_PROBED_SHARE * certificate_cost(rule.width) / rows.bit_count())
        edge = coverage(situation, gene, rule, short, rows, visits // 2)
        young = situation.rounds - finding.since_round < STABLE_ROUNDS
        if young or len(edge.owner) or beyond_budget(situation, gene, rule):
            needed = edge
    if "rivals" in finding.awaiting:
        rivals = dict.fromkeys(close_rivals(situation, gene, rule), 1.0)
        rng = situation.rng("rivals", gene, situation.rounds)
        tests = tests_between(gene, rule, rivals, situation.genes, rng)
        needed = Demands.joined([needed, tests], 2 * situation.genes)
    return needed


def beyond_budget(situation: Situation, gene: int, rule: Rule) -> int:
    """The observations that a very wide rule's rows still need, if that is over the budget."""
    budget, evidence = situation.design.budget, situation.evidence
    if budget is None or rule.width < _VERY_WIDE:
        return 0
    agree, disagree = evidence.support(gene, rule)
    short = np.maximum(max(2, row_margin(evidence.noise, rule.width)) - agree + disagree, 0)
    cost = int(short @ flags_of(evidence.needed(rule), len(short)))
    return cost if cost > budget - situation.spent else 0


def _for_a_guess(
    situation: Situation, bench: Bench, gene: int, rule: Rule, record: Trial
) -> Prospect:
    """A gene that cannot be certified here still gets its rows, and a longer confirmation."""
    evidence = situation.evidence
    short = _GUESS_STATES - int((situation.asked_in > situation.findings[gene].since_round).sum())
    agree, disagree = evidence.support(gene, rule)
    lacking = np.maximum(row_margin(evidence.noise, rule.width) - agree + disagree, 0)
    lacking *= flags_of(evidence.needed(rule), len(lacking))
    contexts = row_contexts(rule, np.flatnonzero(lacking), situation.genes)
    want = any_state(contexts, situation.genes) * lacking[lacking > 0, None].astype(np.float32)
    record = record._replace(states_short=max(short, 0), rounds_short=int(short > 0))
    return Prospect(record, bench.attainable(Demands.of(gene, contexts, want)))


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
