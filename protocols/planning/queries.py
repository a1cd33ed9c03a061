"""A round of packed queries: what to ask, and how much of it before the rules are fitted again."""

from collections.abc import Iterator
from itertools import islice
from math import isqrt

from ableloop.protocols.audits.base import Reviewer
from ableloop.protocols.benches.base import Bench, Planned
from ableloop.protocols.planning.plates import whole_plates
from ableloop.protocols.planning.priorities import Priorities
from ableloop.protocols.planning.repeats import repeated
from ableloop.protocols.planning.rounds import room
from ableloop.protocols.situation import PATIENCE, Situation

SMALL_ROUND = 12  # a plate's row; smaller rounds saved few wells and cost many more days
_GROWTH, _SETTLED_GROWTH = 6, 2
"""A round may add a sixth to the data while rules change, and a half once none did."""
_TRUSTED_SHARE = 0.5  # of a lasting rule's missing rows, since it may still prove too narrow
_RANDOM_SHARE = 0.1
"""Random states count only for rules that stay. So they wait for what may be the last round, or
for one of which they are no more than this share."""
_LAST_WELLS, _LAST_COPIES = 10, 3
"""Where errors are common, the last few wells are asked for in copies, to save further rounds."""


def small_round(situation: Situation) -> int:
    return max(SMALL_ROUND, isqrt(situation.genes))


def screen(bench: Bench, why: str = "A random state, for a first look") -> Iterator[Planned]:
    while (choice := bench.any()) is not None:
        yield Planned(choice, why)


def for_unread_genes(situation: Situation, bench: Bench) -> Iterator[Planned]:
    """Keep trying, for a while, for genes that have no rule: unread, or beyond the proposer."""
    waits = [
        situation.rounds - found.since_round
        for gene, found in enumerate(situation.findings)
        if found.unsettled and found.table is None and gene not in situation.silent
    ]
    if min(waits, default=PATIENCE) < PATIENCE:
        outstanding = situation.outstanding
        tries = PATIENCE - len(outstanding.fruitless) - len(outstanding.pending)
        yield from islice(screen(bench), max(0, min(tries, SMALL_ROUND)))


def packed_round(situation: Situation, bench: Bench, review: Reviewer) -> Iterator[Planned]:
    """Every query serves all genes, until the demands or the round run out."""
    priorities = Priorities(situation, bench, review)
    for state in situation.outstanding.pending:
        priorities.strike(state)
    most, full = _round_size(situation, priorities), situation.design.full_plates
    repeats = (repeat for wants in priorities.wants for repeat in wants.repeats)
    again = list(islice(repeated(situation, bench, repeats), most))
    for planned in again:
        priorities.strike(planned.choice.state)
    drawn = list(_drawn(situation, bench, priorities))
    fresh = max((wants.fresh_states for wants in priorities.wants), default=0)
    least = min(fresh - len(situation.outstanding.pending), most) - len(drawn)
    most = max(least, most - len(again) // 2 - len(drawn) * full, 1)
    packed = list(_packed(bench, priorities, least, most))
    unfinished = len(packed) == most and not priorities.are_met()
    if unfinished and not full and _RANDOM_SHARE * most < min(len(drawn), SMALL_ROUND):
        drawn = []
    if not (wells := len(again) + len(drawn) + len(packed)):
        yield from for_unread_genes(situation, bench)
    elif situation.evidence.model.common and situation.recorded is None:
        packed *= max(1, min(_LAST_COPIES, _LAST_WELLS // wells))
    yield from [*again, *drawn, *packed]


def _packed(bench: Bench, priorities: Priorities, least: int, most: int) -> Iterator[Planned]:
    for count in range(most):
        rows, risks = priorities.distances()
        if count >= least and not rows.any() and not risks.any():
            return
        weights = priorities.weights(rows, risks)
        if (best := bench.best(priorities.ledger, weights) or bench.any()) is None:
            return
        yield Planned(best, priorities.purpose(weights * priorities.strike(best.state)))


def _drawn(situation: Situation, bench: Bench, priorities: Priorities) -> Iterator[Planned]:
    """Random states, on which the bound that needs no prior rests."""
    if len(situation.outstanding.pending):
        return
    for _ in range(max((wants.random_states for wants in priorities.wants), default=0)):
        if choice := bench.drawn():
            yield Planned(choice, "A random state, to bound how often the rules are wrong", True)


def _round_size(situation: Situation, priorities: Priorities) -> int:
    """The most to ask.

    Queries aimed at a wrong rule are largely wasted, so rounds stay small while rules change. They
    grow with the data, and with the needs of rules that have lasted.
    """
    design, seen = situation.design, len(situation.evidence.observations)
    rows, _ = priorities.distances()
    lasted = [
        g for g, found in enumerate(situation.findings) if found.since_round < situation.rounds
    ]
    growth = _GROWTH if len(lasted) < situation.genes else _SETTLED_GROWTH
    usual = situation.dearness * max(small_round(situation), seen / growth)
    most = int(max(usual, _TRUSTED_SHARE * rows[lasted].max(initial=0)))
    if design.full_plates:  # aimed wells fill it better than random ones
        most = whole_plates(design, most * design.replicates) // design.replicates
    return min(most, room(situation))
