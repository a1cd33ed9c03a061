"""The least that a lab must add to its holds, by the current rules, to settle a gene at rest."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ableloop.inference.kernels import Counts
from ableloop.logic.records.observations import UNKNOWN
from ableloop.protocols.audits.base import Review
from ableloop.protocols.audits.hidden import HiddenRegulators
from ableloop.protocols.benches import holds
from ableloop.protocols.benches.holds import Flags, Lab
from ableloop.protocols.benches.settled import SettledBench
from ableloop.protocols.planning.demands import coverage

_CELLS, _TRIES = 24, 12  # a sample of the cells that are missing, and experiments aimed at each


def more_holds(review: Review) -> str:
    """In words. Empty if nothing stands in the way but the number of wells."""
    situation, gene, rule = review.case
    if situation.recorded is not None:
        return ""
    wants, names = review.wants(), situation.design.genes
    demands = coverage(gene, rule, situation.genes, wants.rows, wants.cells)
    at, literals = np.nonzero(demands.want)
    if not len(at):
        return _risk(review)
    bench = SettledBench(situation, situation.rng("remedy", gene))
    targets = bench.rng.permutation(np.c_[demands.contexts[at], literals])[:_CELLS]
    unread = (situation.evidence.observations.after == UNKNOWN).all(axis=0) & ~bench.lab.inputs
    own = bench.lab
    for lab in _abler(own, rule.width + 1):
        if (used := _holds_for(targets, gene, lab, bench, unread)) is None:
            continue
        parts = [f"max_forced = {lab.max_forced}"] * (lab.max_forced > own.max_forced)
        for value, other in np.argwhere((used & ~own.forceable).reshape(2, -1)).tolist():
            parts.append(f"holding {names[other]} {'on' if value else 'off'}")
        if len(lab.pairs) < len(own.pairs):
            either = np.logical_or(*used.reshape(2, -1))
            pairs = own.pairs[either[own.pairs].all(axis=1)].tolist()
            parts += [f"holding {names[a]} with {names[b]}" for a, b in pairs]
        return f"For the wells that it needs, the lab must allow {', '.join(parts)}." * bool(parts)
    return "By the current rules, the wells that it needs would never come to rest."


def _risk(review: Review) -> str:
    if review.failed:
        return ""
    risk = review.audit(HiddenRegulators).audited().risk
    return (
        f"No single regulator is missing. The risk that several are, together, is {risk:.1g}. "
        f"Lower it with max_forced = {(review.case[0].design.max_forced or 0) + 1}, "
        "or accept it by raising `risk`."
    )


def _abler(own: Lab, enough: int) -> Iterator[Lab]:
    """The lab itself, and then ever abler ones. Holding `enough` genes sets any cell outright."""
    anything = np.ones_like(own.forceable)
    reagents = [own.forceable, *[anything] * (not own.forceable.all())]
    pairs = [own.pairs, *[own.pairs[:0]] * bool(len(own.pairs))]
    counts = range(own.max_forced, max(own.max_forced, enough) + 1)
    for forbidden, forceable, most in product(pairs, reagents, counts):
        yield own._replace(max_forced=most, forceable=forceable, pairs=forbidden)


def _holds_for(
    targets: Counts, gene: int, lab: Lab, bench: SettledBench, unread: Flags
) -> Flags | None:
    """The literals to hold so that every target is shown, with few that are barred now."""
    aims, genes = np.repeat(targets, _TRIES, axis=0), len(unread)
    _, _, held, states = holds.aimed(
        aims, np.full(len(aims), gene), False, lab, bench.model, bench.seed()
    )
    states[unread & ~held] = UNKNOWN
    shown = np.c_[states == 0, states == 1, np.ones(len(states), bool)]  # padding always holds
    meets = shown[:, targets].all(axis=2) & (states[:, [gene]] != UNKNOWN)
    if not meets.any(axis=0).all():
        return None
    literals, used = np.tile(held, 2) & shown[:, :-1], np.zeros(2 * genes, bool)
    for meeting in meets.T:
        extra = (literals[meeting] & ~used & ~bench.lab.forceable).sum(axis=1)
        used |= literals[meeting][extra.argmin()]
    return used
