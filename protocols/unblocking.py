"""The note of a blocked gene: why no well can help it, and the least that the lab must add."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ableloop.inference.evidence.columns import flags_of
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.faults import Diagnosis
from ableloop.protocols.audits.base import Review
from ableloop.protocols.base import Protocol
from ableloop.protocols.benches.forcing import Limits
from ableloop.protocols.more_holds import more_holds
from ableloop.protocols.planning.demands import Demands, coverage
from ableloop.protocols.planning.prospects import UNREACHABLE_SHARE, beyond_budget
from ableloop.protocols.situation import Situation

_NO_CANDIDATE = 'The proposer found no rule that fits. Try `proposer = "hybrid"`.'
_SLOW_AT_REST = "More wells may be enough to certify it. Set a `budget` to go on."
_SLOW = (
    "With so few genes forced in a well, a certificate would take too many wells. "
    "Raise `max_forced`, or set a `budget` above 1,500."
)


def blocked(
    protocol: Protocol, situation: Situation, gene: int, stall: Diagnosis | None
) -> Finding:
    """The gene's finding; if it is unsettled, marked as blocked and with the remedy."""
    if not (finding := situation.findings[gene]).unsettled:
        return finding
    if stall or gene in situation.silent:
        remedy = "More wells have stopped helping." if stall else "Its reporter has failed."
    elif finding.rule is None:
        remedy = _NO_CANDIDATE if any(situation.evidence.read_outs(gene)) else ""
    else:
        remedy = _remedy(protocol.review(situation, gene))
    note = " ".join(filter(None, [finding.note, remedy]))
    return finding.model_copy(update={"blocked": True, "note": note})


def out_of_reach(protocol: Protocol, situation: Situation, gene: int) -> Finding:
    """Once the budget is spent: the finding, with a note if more wells alone would not do."""
    finding = situation.findings[gene]
    if not (situation.evidence.at_rest and finding.unsettled and finding.rule):
        return finding
    note = " ".join(filter(None, [finding.note, more_holds(protocol.review(situation, gene))]))
    return finding.model_copy(update={"note": note})


def _remedy(review: Review) -> str:
    situation, gene, rule = review.case
    finding = situation.findings[gene]
    failed = (audit for audit in review.audits if audit.name in finding.awaiting)
    if remedy := next(filter(None, (audit.remedy() for audit in failed)), ""):
        return remedy
    if situation.evidence.at_rest and situation.recorded is None:
        return more_holds(review) or _SLOW_AT_REST
    if cost := beyond_budget(review):
        return f"A certificate would cost at least {cost:,} more observations. Raise `budget`."
    if situation.recorded is not None:
        return "The recorded table has no further experiment that would help."
    if not situation.design.conditions:
        return "The wells that it needs failed, were marked infeasible, or left it unread."
    missing = flags_of(sum(1 << row for row in finding.missing_rows), 1 << rule.width)
    wants, rows = review.wants(), coverage(gene, rule, situation.genes, missing.astype(np.int64))
    cells = coverage(gene, rule, situation.genes, wants.rows, wants.cells)
    spots = wants.blind_spots()[0] if wants.blind_spots else Demands.joined([], 2 * situation.genes)

    def unreachable(demands: Demands, limits: Limits) -> float:
        return float(demands.want[~limits.reachable(demands.contexts)].sum())

    def auditable(limits: Limits) -> bool:
        allowed = UNREACHABLE_SHARE * situation.design.risk_limit
        return not unreachable(cells, limits) and unreachable(spots, limits) <= allowed

    parts = []
    if ability := _least_ability(situation, lambda limits: not unreachable(rows, limits)):
        parts.append(f"To complete its truth table, the lab must allow {ability}.")
    if ability := _least_ability(situation, auditable):
        parts.append(f"For a certificate, the lab must allow {ability}.")
    return " ".join(parts) or _SLOW


def _least_ability(situation: Situation, suffices: Callable[[Limits], bool]) -> str:
    """The limits that must be lifted. All are lifted first, and then put back where possible."""
    own, names, genes = Limits.of(situation.design), situation.design.genes, situation.genes
    if suffices(own):
        return ""
    barred = np.flatnonzero(~own.forceable).tolist()

    def lifted(max_forced: int, lifts: list[int]) -> Limits:
        """Lift i is a barred literal if it is not negative, and pair ~i otherwise."""
        forceable = own.forceable.copy()
        forceable[[lift for lift in lifts if lift >= 0]] = True
        pairs = np.delete(own.pairs, [~lift for lift in lifts if lift < 0], axis=0)
        return replace(own, max_forced=max_forced, forceable=forceable, pairs=pairs)

    lifts = barred + [~pair for pair in range(len(own.pairs))]
    most = next(
        n for n in range(own.max_forced, genes + 1) if n == genes or suffices(lifted(n, lifts))
    )
    size = len(lifts)
    while size:  # try to spare large groups first, which saves most of the trials
        for group in [lifts[at : at + size] for at in range(0, len(lifts), size)]:
            if suffices(lifted(most, fewer := [lift for lift in lifts if lift not in group])):
                lifts = fewer
        size //= 2
    parts = [f"max_forced = {most}"] * (most > own.max_forced)
    for lift in lifts:
        if lift >= 0:
            parts.append(f"forcing {names[lift % genes]} {'on' if lift // genes else 'off'}")
        else:
            parts.append("forcing {} with {}".format(*(names[g] for g in own.pairs[~lift])))
    return ", ".join(parts)
