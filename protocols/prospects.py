"""What each gene still lacks, and whether this oracle can supply it."""

from dataclasses import dataclass

import numpy as np

from ableloop.inference.evidence import row_contexts
from ableloop.inference.kernels import Floats
from ableloop.inference.noise import row_margin
from ableloop.inference.variation import variation
from ableloop.logic.rule import Rule
from ableloop.protocols.bench import Bench
from ableloop.protocols.confirmation import Trial, trial
from ableloop.protocols.demands import Demands, any_state, coverage, tests_between
from ableloop.protocols.packing import Ledger
from ableloop.protocols.risks import audited_spots, close_rivals, practice_spots
from ableloop.protocols.situation import Situation

_RECOUNT = 4
UNREACHABLE_SHARE = 0.6
_GUESS_STATES = 64
_PROBES = 16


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
    rules = {gene: rule for gene, found in enumerate(situation.findings) if (rule := found.rule)}
    found = {gene: _prospect(situation, bench, gene, rule) for gene, rule in rules.items()}
    if (horizon := bench.horizon()) is not None:
        for gene in np.flatnonzero(
            _projected_queries(situation, bench, found) > max(horizon, 0)
        ).tolist():
            if record := found[gene].trial:
                found[gene] = _for_a_guess(situation, bench, gene, rules[gene], record)
    return found


def _prospect(situation: Situation, bench: Bench, gene: int, rule: Rule) -> Prospect:
    blind = Demands.of(gene, *audited_spots(situation, gene, rule))
    audited = bench.attainable(blind)
    unreachable = 0.0 if audited is blind else float(blind.want.sum() - audited.want.sum())
    if not situation.findings[gene].unsettled:
        return Prospect(None, audited=audited, unreachable=unreachable)
    record = trial(situation, gene, rule, situation.findings[gene].since_round)
    recount = _RECOUNT * variation(situation.evidence, gene, rule).rows
    needed = coverage(situation, gene, rule, np.maximum(record.rows_short, recount))
    if "rivals" in situation.findings[gene].awaiting:
        rivals = dict.fromkeys(close_rivals(situation, gene, rule), 1.0)
        tests = tests_between(
            gene, rule, rivals, situation.genes, situation.rng("rivals", gene, situation.rounds)
        )
        needed = Demands.joined([needed, tests], situation.genes)
    cells = bench.attainable(needed)
    if (
        cells.want.sum() < needed.want.sum()
        or unreachable > UNREACHABLE_SHARE * situation.design.risk
    ):
        return _for_a_guess(situation, bench, gene, rule, record)
    practice = bench.attainable(Demands.of(gene, *practice_spots(situation, gene, rule)))
    return Prospect(record, cells, audited, practice, unreachable)


def _for_a_guess(
    situation: Situation, bench: Bench, gene: int, rule: Rule, record: Trial
) -> Prospect:
    """A gene that cannot be certified here still gets its rows, and a longer confirmation."""
    evidence = situation.evidence
    short = _GUESS_STATES - int((situation.asked_in > situation.findings[gene].since_round).sum())
    agree, disagree = evidence.support(gene, rule)
    lacking = np.maximum(row_margin(evidence.noise, rule.width) - agree + disagree, 0)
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
        ledger = Ledger(Demands.joined(filter(None, parts), genes))
        start = np.bincount(ledger.owner, ledger.left, genes)
        allowed = np.zeros(genes)
        for gene, one in found.items():
            allowed[gene] = risks * (situation.design.risk - one.unreachable)
        weights = ((start > allowed) / np.maximum(start, 1e-12))[ledger.owner]
        for _ in range(_PROBES):
            if choice := bench.packed(ledger, weights):
                ledger.strike(choice.state)
        pace = (start - np.bincount(ledger.owner, ledger.left, genes)) / _PROBES
        longest = np.maximum(longest, (start - allowed) / np.maximum(pace, 1e-12))
    return longest
