"""Off and on levels that overlap into one hump, told apart by the spread of repeated wells."""

from collections.abc import Mapping

import numpy as np

from ableloop.logic.records.peaks import Peaks
from ableloop.logic.records.profiles import Profile
from ableloop.logic.records.scales import Floats

_LEAST_REPEATS = 16  # comparisons, over all genes, which fix their spread to about a sixth
_LEAST_GAP = 2.0  # deviations; nearer peaks would leave two thirds of the levels in doubt
_CLEAR = 4.0  # nats by which two peaks must beat one, which chance gives once in 200 genes
_SWEEPS = 30  # overlapping peaks move slowly


def overlapping_peaks(profiles: Mapping[int, Profile]) -> dict[int, Peaks]:
    """For the genes that vary more between experiments than repeats do. All share one scale."""
    squares, repeats = np.sum([_among_repeats(one) for one in profiles.values()], axis=0)
    if repeats < _LEAST_REPEATS or not squares:
        return {}
    deviation = float(np.sqrt(squares / repeats))
    found = {gene: _two_of(_read(one), deviation) for gene, one in profiles.items()}
    return {gene: peaks for gene, peaks in found.items() if peaks}


def _read(profile: Profile) -> Floats:
    return profile.values[np.isfinite(profile.values)]


def _among_repeats(profile: Profile) -> tuple[float, int]:
    """The sum of squares, and its degrees of freedom."""
    values, groups = _read(profile), profile.column.groups[np.isfinite(profile.values)]
    _, groups, counts = np.unique(groups, return_inverse=True, return_counts=True)
    left = values - (np.bincount(groups, values) / counts)[groups]
    return float(left @ left), len(values) - len(counts)


def _two_of(values: Floats, deviation: float) -> Peaks | None:
    """By expectation and maximisation, with both peaks as wide as repeats show."""
    if len(values) < _LEAST_REPEATS:
        return None
    peaks = Peaks(np.quantile(values, [0.1, 0.9]), np.full(2, deviation), np.full(2, 0.5))
    for _ in range(_SWEEPS):
        high = peaks.chances_high(values).clip(1e-9, 1 - 1e-9)
        weights = np.array([1 - high, high])
        peaks = Peaks(weights @ values / weights.sum(1), peaks.deviations, weights.mean(axis=1))
    one = peaks._replace(means=np.full(2, values.mean()))
    clear = peaks.likelihood(values) > one.likelihood(values) + _CLEAR
    return peaks if clear and peaks.gap > _LEAST_GAP * deviation else None
