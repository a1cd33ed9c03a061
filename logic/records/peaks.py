"""The low and the high peak of a gene's levels: fitting them, and whether there really are two."""

from math import erfc, log, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.logic.records.scales import Floats

LEAST_VALUES = 10  # fewer fall into two groups by chance, unless repeats bear the groups out
_LEAST_PEAK = 3  # values; two may be one mishap in a pair of replicates
_SURE = 19.0  # the odds that make a value decided
_STRONG = 3.0  # nats, or 20 to 1
REPEATED = 2.5  # nats: what two sets of three wells give if each agrees with itself
_STRAY = 0.05  # the chance that a repeat lands in the other peak through a mishap
_SHARED = 4.0  # so many values' worth of each peak's spread is taken from both together
_FINEST = 1e-3  # of the range: no peak is narrower, even if its values are all equal
_SWEEPS = 8  # from the best cut, peaks that are worth keeping have stopped moving by then
_ALIKE = 1.5  # the factor by which a gap or a spread from a dozen values may be off
_EXACT = 1e-6  # at this rate of wrong calls, not one campaign in a hundred meets any


class Peaks(NamedTuple):
    """Two Gaussians, the lower first."""

    means: Floats
    deviations: Floats
    shares: Floats

    @property
    def gap(self) -> float:
        return float(self.means[1] - self.means[0])

    @property
    def deviation(self) -> float:
        return sqrt(self.shares @ self.deviations**2)

    def densities(self, values: Floats) -> Floats:
        """Logarithms, with a first axis for the two peaks. The shares are left out."""
        pairs = zip(self.means.tolist(), self.deviations.tolist(), strict=True)
        return np.array([(values - mean) ** 2 * (-0.5 / sd**2) - log(sd) for mean, sd in pairs])

    def _weighted(self, values: Floats) -> Floats:
        return self.densities(values) + np.log(self.shares)[:, None]

    def likelihood(self, values: Floats) -> float:
        return float(np.logaddexp(*self._weighted(values)).sum())

    def chances_high(self, values: Floats) -> Floats:
        low, high = self._weighted(values)
        return np.asarray(np.exp(high - np.logaddexp(low, high)))

    def advantage(self, values: Floats) -> float:
        """The nats by which they explain the values better than one Gaussian does."""
        spread = max(float(values.std()), self.deviation)
        return self.likelihood(values) + len(values) * (0.5 + log(spread))

    def band(self) -> Floats:
        """Where, between the means, neither peak is much likelier than the other."""
        # Real tails are longer than a Gaussian's, so a narrow peak must not draw the band close.
        least = max(self.gap / 12, 2 / 3 * self.deviations.max())
        wide = self._replace(deviations=np.maximum(self.deviations, least))
        grid = np.linspace(self.means[0], self.means[1], 401)
        low, high = wide.densities(grid)
        return np.asarray(np.interp([-log(_SURE), log(_SURE)], high - low, grid))

    def overlap(self, band: Floats) -> float:
        """The share of values that lie beyond the band on the wrong side; 0 if negligible."""
        distances = np.array([band[1] - self.means[0], self.means[1] - band[0]]) / self.deviations
        share = sum(erfc(distance / sqrt(2)) for distance in distances) / 4
        return float(f"{share:.1g}") if share > _EXACT else 0.0


def peaks_of(values: Floats, high: NDArray[np.bool_] | Floats) -> Peaks:
    """Given whether each value, or what share of it, belongs to the high peak."""
    weights = np.array([1.0 - high, 1.0 * high]) + 1e-9
    counts = weights.sum(axis=1)
    means = weights @ values / counts
    squares = (weights * (values - means[:, None]) ** 2).sum(axis=1)
    pooled = squares.sum() / max(1, len(values) - 2)
    deviations = np.sqrt((squares + _SHARED * pooled) / (counts - 1 + _SHARED))
    finest = _FINEST * (np.ptp(values) or 1.0)
    return Peaks(means, np.maximum(deviations, finest), counts / counts.sum())


def best_cut(values: Floats) -> Peaks:
    """The likeliest division of two or more values (Kittler and Illingworth 1986)."""
    ordered, count = np.sort(values) - values.mean(), len(values)
    below = np.arange(1, count)
    above, total = count - below, ordered @ ordered
    within = total - ordered.cumsum()[:-1] ** 2 * count / (below * above)
    scores = below * np.log(below) + above * np.log(above)
    scores -= count / 2 * np.log(np.maximum(within, _FINEST**2 * total or 1.0))
    return peaks_of(values, values - values.mean() > ordered[scores.argmax()])


def fitted(values: Floats) -> Peaks:
    """By expectation and maximisation."""
    peaks = best_cut(values)
    for _ in range(_SWEEPS):
        peaks = peaks_of(values, peaks.chances_high(values))
    return peaks


def are_plain(peaks: Peaks, values: Floats, groups: NDArray[np.int64]) -> bool:
    """Two peaks must beat one, and leave a valley unless repeats keep to their own peak.

    Wells of one experiment share a number in `groups`.
    """
    repeats = agreement(peaks.chances_high(values) > 0.5, groups)
    cost = 1.5 * log(len(values))  # of three more parameters, by Schwarz's criterion
    if peaks.gap <= 0 or peaks.advantage(values) + max(repeats, 0) < cost + _STRONG:
        return False
    apart = peaks.gap / peaks.deviations.sum()
    if repeats > REPEATED:
        return bool(apart > 1.5)
    share = np.clip(peaks.deviations[0] / peaks.deviations.sum(), 1 / 3, 2 / 3)
    places = peaks.means[0] + peaks.gap * np.array([0, share, 1])
    low, valley, high = (abs(values[:, None] - places) <= peaks.gap / 6).sum(axis=0)
    peak = min(low, high)
    needed = 1.5 if peak >= LEAST_VALUES else 2.5  # a few values may be just a tail
    return bool(
        len(values) >= LEAST_VALUES and apart > needed and peak >= max(_LEAST_PEAK, 2 * valley)
    )


def are_likely(peaks: Peaks, values: Floats) -> bool:
    """Too weak to trust in one gene, but not if most genes show the same."""
    filled = peaks.shares.min() * len(values) >= _LEAST_PEAK and len(values) >= LEAST_VALUES
    return bool(filled and peaks.gap > 4 * peaks.deviation and peaks.advantage(values) > _STRONG)


def agreement(high: NDArray[np.bool_], groups: NDArray[np.int64]) -> float:
    """The nats by which repeats share a peak more often than other wells do."""
    order = np.argsort(groups, kind="stable")
    ordered, again = high[order], np.diff(groups[order]) == 0
    chances = np.where(ordered[1:] == ordered[:-1], 1 - _STRAY, _STRAY)
    shares = np.where(ordered[1:], high.mean(), 1 - high.mean())
    return float(np.log(chances / shares)[again].sum())


def like_others(own: Peaks, values: Floats, others: list[Peaks]) -> Peaks | None:
    """Peaks for a gene that shows too little of one state, from genes on the same scale."""
    if len(others) < 2:
        return None
    means = np.array([one.means for one in others])
    gap = float(np.median(np.diff(means)))
    deviation = float(np.median([one.deviation for one in others]))
    usual = Peaks(np.median(means, axis=0), np.full(2, deviation), np.full(2, 0.5))
    # Three genes whose peaks each agree to a sixth of the gap were read against common levels.
    common = len(others) > 2 and np.quantile(abs(means - usual.means), 0.8) < gap / 6
    misses = abs(values[:, None] - usual.means).min(axis=1)
    if common and np.sqrt(np.mean(misses**2)) < _ALIKE * deviation:
        return usual
    alike = 1 / _ALIKE < own.gap / gap < _ALIKE and own.deviation < _ALIKE * deviation
    own = own._replace(deviations=np.maximum(own.deviations, deviation))
    return own if alike and own.advantage(values) > _STRONG else None
