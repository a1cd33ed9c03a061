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
_FIRST_SHARE = 0.6  # of the last wells, when a second round has to follow anyway
_LAST_WELLS, _LAST_COPIES = 10, 3
"""Where errors are common, the last few wells are asked for in copies, to save further rounds."""
_CHANGING = 0.1  # of rules; with more, random states wait, as they count only for one that stays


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
    least, most = _round_size(situation, priorities)
    if situation.design.full_plates:  # aimed wells fill it better than random ones
        most = whole_plates(situation.design, most * situation.design.replicates)
        most //= situation.design.replicates
        most = max(1, most - SMALL_ROUND)  # which leaves room for repeats and random states
    most = min(most, room(situation))
    repeats = (repeat for wants in priorities.wants for repeat in wants.repeats)
    special = [
        *islice(repeated(situation, bench, repeats), most),
        *_drawn(situation, bench, priorities),
    ]
    for planned in special:
        priorities.strike(planned.choice.state)
        yield planned
    least -= sum(planned.random for planned in special)
    packed = list(_packed(bench, priorities, least, max(least, most - len(special) // 2, 1)))
    if not packed and not special:
        yield from for_unread_genes(situation, bench)
    copies = 1
    if packed and situation.evidence.model.common and situation.recorded is None:
        copies = max(1, min(_LAST_COPIES, _LAST_WELLS // (len(packed) + len(special))))
    yield from packed * copies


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
    changed = sum(f.since_round == situation.rounds for f in situation.findings if f.unsettled)
    if changed > max(1, _CHANGING * situation.genes) or len(situation.outstanding.pending):
        return
    for _ in range(max((wants.random_states for wants in priorities.wants), default=0)):
        if choice := bench.drawn():
            yield Planned(choice, "A random state, to bound how often the rules are wrong", True)


def _round_size(situation: Situation, priorities: Priorities) -> tuple[int, int]:
    """The least and the most to ask.

    Queries aimed at a wrong rule are largely wasted, so rounds stay small while rules change. They
    grow with the data, and with the needs of rules that have lasted.
    """
    seen = len(situation.evidence.observations)
    rounds = max((wants.rounds for wants in priorities.wants), default=0)
    states = max((wants.fresh_states for wants in priorities.wants), default=0)
    least = max(min(rounds, 1), -(-states // max(rounds, 1))) - len(situation.outstanding.pending)
    rows, risks = priorities.distances()
    lasted = [
        g for g, found in enumerate(situation.findings) if found.since_round < situation.rounds
    ]
    growth = _GROWTH if len(lasted) < situation.genes else _SETTLED_GROWTH
    most = max(
        small_round(situation), seen // growth, int(_TRUSTED_SHARE * rows[lasted].max(initial=0))
    )
    if rounds > 1 and (distance := max(rows.max(), risks.max())) < most:
        most = max(least, 1, int(_FIRST_SHARE * distance))
    return min(least, most), most
