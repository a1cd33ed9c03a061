"""The levels between which each gene moves: its background, and its level when on."""

from typing import NamedTuple

import numpy as np

from ableloop.inference.graded.conditions import Conditions, Floats
from ableloop.logic.records.observations import UNKNOWN, Values

LEAST_WELLS = 3
_USUAL_NOISE, _LEAST_NOISE = 0.1, 0.02
"""As shares of a gene's range: where no replicates show the noise, and where there is none."""
_LEAST_FOLD, _USUAL_FOLD = np.log2([3.3, 10])
"""In doublings. A gene that spans less than the first may never have been off."""
_APART = 5
"""In standard deviations, for two levels to be two peaks."""


class Range(NamedTuple):
    off: float
    on: float
    noise: float
    seems_off: bool = False
    """Whether it only ever reads about as the other genes do when they are off."""


OFF_OR_ON = Range(0, 1, _USUAL_NOISE)


def ranges_of(held: Values, levels: Floats, doublings: bool) -> dict[int, Range]:
    """From the wells that leave a gene free. `doublings` says that levels are log2 amounts."""
    data, ranges = Conditions.of(held, levels, {}), {}
    for gene in np.flatnonzero(data.weights.any(axis=0)).tolist():
        if len(free := wells_of(held, levels, gene, UNKNOWN)) >= LEAST_WELLS:
            noise = _noise(data, gene, np.nanmax(levels[:, gene]) - np.nanmin(levels[:, gene]))
            ranges[gene] = Range(plateau(free, 0.03, noise), plateau(free, 0.97, noise), noise)
    return _with_backgrounds(held, levels, ranges) if doublings else ranges


def plateau(values: Floats, start: float, noise: float) -> float:
    """The middle of the peak that lies nearest to this quantile."""
    level = np.quantile(values, start, method="nearest")
    for _ in range(4):
        level = np.quantile(values[abs(values - level) <= 2 * noise], 0.5, method="nearest")
    return float(level)


def wells_of(held: Values, levels: Floats, gene: int, how: int) -> Floats:
    wells: Floats = levels[(held[:, gene] == how) & ~np.isnan(levels[:, gene]), gene]
    return wells


def _noise(data: Conditions, gene: int, width: float) -> float:
    """From replicates, unless they are few or have ended both ways."""
    measured = np.sqrt(data.scatter[gene] / max(data.repeats[gene], 1))
    usable = data.repeats[gene] >= LEAST_WELLS and measured < width / 5
    return float(max(measured if usable else _USUAL_NOISE * width, _LEAST_NOISE * width))


def _with_backgrounds(held: Values, levels: Floats, ranges: dict[int, Range]) -> dict[int, Range]:
    """A gene that was never both off and on takes the fold change of those that were."""
    wide = {gene: one for gene, one in ranges.items() if one.on - one.off > _LEAST_FOLD}
    shown = wide | {g: one for g, one in ranges.items() if _was_off(held, levels, g, one)}
    fold = float(np.median([one.on - one.off for one in shown.values()] or _USUAL_FOLD))
    lows = {
        g: plateau(levels[~np.isnan(levels[:, g]), g], 0.03, x.noise) for g, x in ranges.items()
    }
    fallen = [
        min(lows[gene], one.on - fold)
        for gene, one in ranges.items()
        if one.on - lows[gene] > min(fold / 2, 3 * one.noise)
    ]
    low, found = float(np.median(fallen or -np.inf)), {}
    for gene, one in ranges.items():
        raised = wells_of(held, levels, gene, 1)
        seems_off = abs(one.on - low) < fold / 3
        if len(raised):
            seems_off = bool(np.median(raised) - one.on > fold / 2)
        found[gene] = shown.get(gene) or one._replace(off=one.on - fold, seems_off=seems_off)
    return found


def _was_off(held: Values, levels: Floats, gene: int, span: Range) -> bool:
    """Whether its lower peak is its background, though not far down. A weak knock-down upstream
    leaves a peak too, but only in wells with a knock-down, and not at the gene's own held level.
    """
    low = (held[:, gene] == UNKNOWN) & (abs(levels[:, gene] - span.off) < 2 * span.noise)
    if span.on - span.off < _APART * span.noise or low.sum() < LEAST_WELLS:
        return False
    knocked = (held[:, ~np.isnan(levels).all(axis=0)] == 0).any(axis=1)
    if (low & ~knocked).sum() >= LEAST_WELLS:
        return True
    if len(down := wells_of(held, levels, gene, 0)) < LEAST_WELLS:
        return False
    error = span.noise * np.sqrt(1 / len(down) + 1 / low.sum())
    return bool(abs(np.median(down) - np.median(levels[low, gene])) < 2.5 * error)
