"""What a gene's own read-out says of the reagent that holds it off.

A gene that would have been off anyway says nothing. So only the held wells that read above its
background count, and their level is set between that and its level when on.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from ableloop.inference.graded.conditions import Floats, Scale
from ableloop.inference.graded.ranges import LEAST_WELLS, Range, plateau, wells_of
from ableloop.logic.records.observations import UNKNOWN, Values

_CLEAR = 3.0
"""In standard deviations."""
_UNMOVED = 0.25
"""A reagent that removes less than this share of its gene has left it as it was."""
_STRAYS, _BY_CHANCE = 0.15, 0.01
"""Misreading and holds that fail outright may leave this share of held wells reading on. They are
a matter for the error model, unless so many would seldom come about by chance."""


class KnockDown(NamedTuple):
    efficacy: float
    """The share of the gene that was removed."""
    unmoved: bool


_FULL = KnockDown(1.0, False)


def knock_downs(
    held: Values, levels: Floats, ranges: Mapping[int, Range], amounts: Mapping[int, Scale]
) -> dict[int, KnockDown]:
    """For the genes with enough wells. A scale leads out to a gene's amounts, if they are known."""
    found = {}
    for gene, span in ranges.items():
        down, free = (wells_of(held, levels, gene, how) for how in (0, UNKNOWN))
        if min(len(down), len(free)) >= LEAST_WELLS and span.on - span.off > _CLEAR * span.noise:
            one = _knock_down(down, free, span, amounts.get(gene))
            if not (one.unmoved and span.seems_off):
                found[gene] = one
    return found


def _knock_down(down: Floats, free: Floats, span: Range, amounts: Scale | None) -> KnockDown:
    left, made = (wells[wells > span.off + _CLEAR * span.noise] for wells in (down, free))
    if len(left) < LEAST_WELLS or 3 * len(left) / len(down) < len(made) / len(free):
        return _FULL
    levels = np.array([span.off, level := plateau(left, 0.75, span.noise), span.on])
    low, middle, high = amounts.outward(levels) if amounts else levels
    efficacy = float(np.clip((high - middle) / (high - low), 0, 1))
    error = span.noise * np.sqrt(1 / len(left) + 1 / max(len(made), 1))
    if efficacy >= _UNMOVED and span.on - level >= _CLEAR * error:
        return KnockDown(efficacy, False)
    strays = bdtrc(len(left) - 1, len(down), _STRAYS) > _BY_CHANCE
    return _FULL if strays else KnockDown(efficacy, True)
