"""A read-out's rule, fitted together with its off and on levels.

A regulator's activity runs from 0 to 1. AND is a product and NOT a complement, so a partial
knock-down gives a partial response, and activities of 0 and 1 give the Boolean rule.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ableloop.inference.graded.conditions import Floats
from ableloop.inference.graded.effects import TINY
from ableloop.logic.rule import Rule, input_columns

Literal = tuple[int, bool]
"""A regulator, and whether it activates."""
Link = tuple[Literal, bool]
"""A literal, and whether it joins those before it by AND rather than OR."""

_BEAM = 12
"""Rules kept at each size: enough for every start among six regulators of either sign."""
_MOST_REGULATORS = 6
"""Graded levels seldom tell wider rules apart."""


class Switch(NamedTuple):
    """A nested rule such as `(A | B) & !C`, as most published rules are."""

    links: tuple[Link, ...]
    off: float
    on: float
    squares: float

    def levels(self, activities: Floats) -> Floats:
        output = np.ones(len(activities))
        for link in self.links:
            output = _joined(output, activities, link)
        return self.off + (self.on - self.off) * output

    def rule(self) -> Rule:
        regulators = tuple(sorted(gene for (gene, _), _ in self.links))
        columns = dict(zip(regulators, input_columns(len(regulators)), strict=True))
        table = everywhere = (1 << (1 << len(regulators))) - 1
        for (gene, activates), by_and in self.links:
            column = columns[gene] if activates else everywhere ^ columns[gene]
            table = table & column if by_and else table | column
        return Rule(regulators, table)


def best_switch(
    levels: Floats, weights: Floats, activities: Floats, literals: Sequence[Literal], price: float
) -> Switch | None:
    """By beam search. Each further regulator must lower the sum of squares by `price`."""
    beam: list[tuple[tuple[Link, ...], Floats]] = [((), np.ones(len(levels)))]
    best = None
    for _ in range(_MOST_REGULATORS):
        grown = [
            ((*links, link), _joined(output, activities, link))
            for links, output in beam
            for link in _next_links(links, literals)
        ]
        if not grown:
            break
        off, on, squares = _two_levels(np.array([output for _, output in grown]), levels, weights)
        order = squares.argsort(kind="stable")[:_BEAM]
        top = order[0]
        if best and not _is_worth(best, len(grown[top][0]), squares[top], price):
            if len(grown[top][0]) > len(best.links) + 1:
                break
        elif np.isfinite(squares[top]):
            best = Switch(grown[top][0], float(off[top]), float(on[top]), float(squares[top]))
        beam = [grown[at] for at in order]
    return best


def _is_worth(best: Switch, width: int, squares: float, price: float) -> bool:
    return best.squares - squares > price * (width - len(best.links))


def _next_links(links: Sequence[Link], literals: Sequence[Literal]) -> list[Link]:
    used = {gene for (gene, _), _ in links}
    joins = (True, False) if links else (True,)
    return [(one, by_and) for one in literals if one[0] not in used for by_and in joins]


def _joined(output: Floats, activities: Floats, link: Link) -> Floats:
    (gene, activates), by_and = link
    signal = activities[:, gene] if activates else 1 - activities[:, gene]
    return output * signal if by_and else output + signal - output * signal


def _two_levels(outputs: Floats, levels: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """For each row of outputs: the off level, the on level, which is higher, and the misfit."""
    usual, shares = np.average(levels, weights=weights), outputs @ weights / weights.sum()
    centred = outputs - shares[:, None]
    along = centred @ (weights * (levels - usual))
    gaps = along / np.maximum(centred**2 @ weights, TINY)
    squares = weights @ (levels - usual) ** 2 - gaps * along
    off = usual - gaps * shares
    return off, off + gaps, np.where(gaps > TINY, squares.clip(0), np.inf)
