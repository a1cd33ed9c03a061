"""From a set of regulators that fits to a whole rule: prune it, then fill the unseen rows."""

from collections.abc import Sequence
from functools import lru_cache
from math import comb, inf, lgamma, log, log2
from typing import NamedTuple

import numpy as np

from ableloop.inference.evidence.columns import flags_of, masks_of
from ableloop.inference.kernels import Counts, Floats
from ableloop.inference.search.proposer import Candidate
from ableloop.inference.search.rule_costs import NOT_MONOTONE, NOT_NESTED, width_costs
from ableloop.inference.search.scoring import Scoring
from ableloop.logic.formula import literal_count
from ableloop.logic.rule import Rule, all_rows, input_columns

_TERM_COST = 1.0  # the bit that says whether another term follows
_REPEAT_COST = 1.5  # bits for naming a regulator again, which published rules seldom do
_WIDEST_FACTORED = 8  # factoring a wider table takes longer than the search
_SIGN_COSTS = (1.4, 0.7)  # bits for an inhibitor and an activator, at two activators to one


@lru_cache(maxsize=1024)
def least_cost(genes: int, width: int) -> float:
    """No rule from `complete_rule` with this many regulators costs less."""
    unordered = float(width_costs(genes)[width]) - lgamma(width + 1) / log(2)
    return unordered + NOT_NESTED + width * min(_SIGN_COSTS)


class _Cover(NamedTuple):
    bits: float
    table: int
    terms: int


class Partial(NamedTuple):
    """The rows that were observed off and on, over regulators that each show an effect."""

    support: tuple[int, ...]
    off: int
    on: int


def pruned(scoring: Scoring, support: Sequence[int], lead: int = 1) -> Partial | None:
    """A minimal subset of `support` that fits, if it does.

    Where errors happen, a row is observed when one value leads the other by `lead` units.
    """
    counts, support, evidence = scoring.tally(support), list(support), scoring.evidence
    while True:
        off, on = masks_of(counts > 0 if evidence.exact else counts - counts[::-1] >= lead)
        if off & on or not off or not on:
            return None
        found = Partial(tuple(support), off, on)
        idle = next((j for j in range(len(support)) if not any(_effects(found, j))), None)
        if idle is None:
            return found
        del support[idle]
        counts = counts.reshape(2, -1, 2, 1 << idle).sum(axis=2).reshape(2, -1)
        if not evidence.complete:  # rows in which only that gene was unknown now count
            counts = scoring.tally(support)


def _effects(partial: Partial, position: int) -> tuple[bool, bool]:
    """Whether switching this regulator on was seen to raise the output, and to lower it."""
    shift, column = 1 << position, input_columns(len(partial.support))[position]
    return (
        bool(partial.off << shift & column & partial.on),
        bool(partial.on << shift & column & partial.off),
    )


def complete_rule(
    scoring: Scoring, refunds: Floats, partial: Partial, bound: float = inf
) -> Candidate | None:
    """The shortest rule found with these rows, monotone if they allow.

    None if it is sure to cost more than `bound`.
    """
    (support, off, on), evidence = partial, scoring.evidence
    width = len(support)
    rising, falling = zip(*(_effects(partial, j) for j in range(width)), strict=True)
    everywhere, columns = all_rows(width), input_columns(width)
    cost = least_cost(evidence.genes, width) + sum(falling) * (_SIGN_COSTS[0] - _SIGN_COSTS[1])
    cost -= sum(float(refunds[int(up), r]) for up, r in zip(rising, support, strict=True))
    cost += NOT_MONOTONE * sum(a and b for a, b in zip(rising, falling, strict=True))
    if not evidence.exact:
        counts = scoring.tally(support)
        if cost + counts.min(axis=0).sum() * scoring.prices.bits > bound:
            return None
    signed = [c for c, up in zip(columns, rising, strict=True) if up]
    signed += [c ^ everywhere for c, down in zip(columns, falling, strict=True) if down]
    either = [*columns, *(c ^ everywhere for c in columns)]
    for literals, extra in (signed, 0), (either, NOT_MONOTONE):
        terms = _cover(on, off, literals, width)
        clauses = _cover(off, on, [literal ^ everywhere for literal in literals], width)
        if terms and clauses:
            forms = terms, clauses._replace(table=clauses.table ^ everywhere)
            shape, table = min(
                (f.bits + _repeats(f, width, evidence.exact), f.table) for f in forms
            )
            rule = Rule(support, table)
            if not evidence.exact and _least_gain(rule, counts) < scoring.prices.lead:
                return None
            return Candidate(cost + extra + shape + scoring.misfit(rule), rule)
    return None


def _repeats(cover: _Cover, width: int, exact: bool) -> float:
    """For regulators that are named again. A wide table that fits errors has many terms."""
    if width <= _WIDEST_FACTORED:
        return _REPEAT_COST * (literal_count(cover.table, width) - width)
    return 0 if exact else 2 * _REPEAT_COST * max(0, cover.terms - width / 2)


def _least_gain(rule: Rule, counts: Counts) -> int:
    """The fewest units of error that fixing one regulator, off or on, would add."""
    outputs, rows = flags_of(rule.table, counts.shape[1]), np.arange(counts.shape[1])
    bits = 1 << np.arange(rule.width)[:, None]
    scores = outputs[np.r_[rows[None], rows & ~bits, rows | bits]] @ (counts[1] - counts[0])
    return int(scores[0] - scores[1:].max())


def _cover(wanted: int, banned: int, literals: list[int], width: int) -> _Cover | None:
    """Cover `wanted` with ANDs of `literals` that avoid `banned`.

    Each term starts from a row that few literals hold in, and so is hard to cover otherwise. It
    then drops literals, those that exclude the most uncovered rows first.
    """
    everywhere = all_rows(width)
    cost, table, terms = 0.0, 0, 0
    while uncovered := wanted & ~table:
        seed = uncovered
        for literal in literals:
            seed = seed & ~literal or seed
        seed &= -seed
        factors = sorted(
            (x for x in literals if x & seed), key=lambda x: (x & uncovered).bit_count()
        )
        later = [everywhere]
        for factor in reversed(factors):
            later.append(later[-1] & factor)
        if later.pop() & banned:
            return None
        term, length = everywhere, 0
        for factor in factors:
            if term & later.pop() & banned:
                term, length = term & factor, length + 1
        table, terms = table | term, terms + 1
        cost += max(_TERM_COST + log2(comb(width, length) / terms), _TERM_COST)
    return _Cover(cost, table, terms)
