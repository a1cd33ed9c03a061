"""How far each plate shifts each gene's levels.

A shift has a part that all genes share, and a part of the gene's own. Both are weighed on a grid,
since a plate of a few wells may fit with its wells all low or all high. Controls decide that: a
well is expected in the same peak as its repeats on other plates.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.logic.records.peaks import best_cut
from ableloop.logic.records.scales import Floats

_GRID = np.linspace(-1, 1, 81)  # in ranges of a typical gene; a step is well within a peak
_SIZES = 0, 1 / 32, 1 / 16, 1 / 8, 1 / 4  # deviations of shifts, from none to about half a gap
_PRICE = 3.0  # nats: shifts are believed only at odds of 20 to 1
_STRAY = 0.02  # the chance that even a control is in the wrong peak
_TAIL = 1e-4  # the height, beside a peak's, at which a wild value stops pulling its plate
_SWEEPS = 3  # of peaks and shifts in turn; more change no calls once controls give the start


class Wells(NamedTuple):
    """One gene's scaled levels. Plates and groups of repeats are numbered from 0."""

    values: Floats
    plates: NDArray[np.int64]
    groups: NDArray[np.int64]


def plate_offsets(genes: Sequence[Wells], plates: int) -> tuple[Floats, Floats]:
    """The shifts and their variances, by gene and plate. The genes must have the same units."""
    span = float(np.median([np.ptp(wells.values) for wells in genes]))
    if plates < 2 or not span:
        return np.zeros((len(genes), plates)), np.zeros((len(genes), plates))
    grid, first = _GRID * span, np.array([_first_guess(wells, plates) for wells in genes])
    offsets = np.tile(np.median(first, axis=0), (len(genes), 1))
    for _ in range(_SWEEPS):
        fits = np.array([_fits(*pair, grid) for pair in zip(genes, offsets, strict=True)])
        chances = _posterior(np.exp(fits - fits.max(axis=2, keepdims=True)))
        offsets = chances @ grid
    return offsets, (chances @ grid**2 - offsets**2).clip(0)


def _means(values: Floats, labels: NDArray[np.int64], count: int = 0) -> Floats:
    sums = np.bincount(labels, values, count)
    return np.asarray(sums / np.bincount(labels, minlength=count).clip(1))


def _elsewhere(wells: Wells, weights: Floats) -> Floats:
    """For each well, the sum over its repeats on other plates."""
    keys = wells.groups * (wells.plates.max() + 1) + wells.plates
    pairs = np.unique(keys, return_inverse=True)[1]
    everywhere, here = (np.bincount(labels, weights)[labels] for labels in (wells.groups, pairs))
    return np.asarray(everywhere - here, float)


def _first_guess(wells: Wells, count: int) -> Floats:
    """From the wells that other plates repeat. A plate with none is centred on its mean."""
    offsets = _means(wells.values - wells.values.mean(), wells.plates, count)
    linked = _elsewhere(wells, np.ones(len(wells.values))) > 0
    values, plates, groups = wells.values[linked], wells.plates[linked], wells.groups[linked]
    for _ in range(_SWEEPS * linked.any()):
        usual = _means(values - offsets[plates], groups)[groups]
        offsets[plates] = _means(values - usual, plates)[plates]
    return np.asarray(offsets - offsets[wells.plates].mean())


def _fits(wells: Wells, offsets: Floats, grid: Floats) -> Floats:
    """The log likelihood of each shift of each plate, given the peaks that the offsets leave."""
    values = wells.values - offsets[wells.plates]
    peaks = best_cut(values)
    peaks = peaks._replace(deviations=np.maximum(peaks.deviations, grid[1] - grid[0]))
    highs, repeats = (_elsewhere(wells, x) for x in (peaks.chances_high(values), 0 * values + 1))
    high = np.where(repeats > 0, highs / repeats.clip(1), peaks.shares[1]).clip(_STRAY, 1 - _STRAY)
    heights = np.exp(peaks.densities(wells.values[:, None] - grid).clip(-50))
    mixed = heights[0] * (1 - high[:, None]) + heights[1] * high[:, None]
    on_plate = np.arange(len(offsets))[:, None] == wells.plates
    return np.asarray(on_plate @ np.log(mixed + _TAIL / peaks.deviation))


def _kernel(size: float) -> Floats:
    """The chance of each shift around each other one."""
    if not size:
        return np.eye(len(_GRID))
    heights = np.exp(-0.5 * ((_GRID[:, None] - _GRID) / size) ** 2)
    return np.asarray(heights / heights.sum(axis=1, keepdims=True))


def _posterior(fits: Floats) -> Floats:
    """By gene, plate and shift, under the sizes of shared and own shifts that fit best."""
    kernels, tiny = {size: _kernel(size) for size in _SIZES}, 1e-100
    given = {own: fits @ kernel.T + tiny for own, kernel in kernels.items()}
    together = {own: np.log(chances).sum(axis=0) for own, chances in given.items()}
    with np.errstate(divide="ignore"):
        priors = {size: np.log(kernel[len(_GRID) // 2]) for size, kernel in kernels.items()}
    joint = {(own, size): together[own] + priors[size] for own in _SIZES for size in _SIZES}
    totals = {sizes: np.logaddexp.reduce(logs, axis=1) for sizes, logs in joint.items()}
    best = max(totals, key=lambda sizes: totals[sizes].sum() - _PRICE * np.count_nonzero(sizes))
    shared = np.exp(joint[best] - totals[best][:, None])
    chances = (fits + tiny) * ((shared / given[best[0]]) @ kernels[best[0]])
    return np.asarray(chances / chances.sum(axis=2, keepdims=True))
