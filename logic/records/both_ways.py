"""Genes that move both up and down from their controls, and whether they keep to three levels."""

import numpy as np

from ableloop.logic.records.peaks import Peaks, are_plain, peaks_of
from ableloop.logic.records.profiles import Profile
from ableloop.logic.records.scales import Floats

_FAR = 6.0  # deviations: beyond chance, even if they are judged from three wells
_APART = 4.0  # deviations between neighbouring levels, so that few calls are in doubt
_SWEEPS = 4  # of giving each well to the nearest level; levels that are apart have settled by then


def moves_both_ways(profile: Profile) -> bool:
    """Whether free wells lie far above the controls, and others far below."""
    if len(controls := _controls(profile)) < 2:
        return False
    shifts = profile.values[profile.column.holds == "?"] - controls.mean()
    # A few controls may agree by luck, so ask for about twofold too.
    far = max(_FAR * (controls.std(ddof=1) or np.inf), np.log(2) * profile.logarithmic)
    return bool(min((shifts > far).sum(), (shifts < -far).sum()) >= 2)


def three_peaks(profile: Profile) -> tuple[Peaks, Peaks] | None:
    """The lower two and the upper two, if the gene has three with its controls in the middle."""
    if len(controls := _controls(profile)) < 2:
        return None
    free = (profile.column.holds == "?") & np.isfinite(profile.values)
    values, groups = profile.values[free], profile.column.groups[free]
    levels = np.array([values.min(), controls.mean(), values.max()])
    for _ in range(_SWEEPS):
        nearest = abs(values[:, None] - levels).argmin(axis=1)
        if (counts := np.bincount(nearest, minlength=3)).min() < 2:
            return None
        levels = np.bincount(nearest, values) / counts
    if abs(levels - np.median(controls)).argmin() != 1:
        return None
    pairs = []
    for other in 2, 0:
        two = nearest != other
        pairs.append(peaks := peaks_of(values[two], nearest[two] > nearest[two].min()))
        if peaks.gap < _APART * peaks.deviation or not are_plain(peaks, values[two], groups[two]):
            return None
    return pairs[0], pairs[1]


def _controls(profile: Profile) -> Floats:
    """The levels of the unperturbed experiment that was repeated most."""
    groups, resting = profile.column.groups, profile.column.resting & np.isfinite(profile.values)
    most = np.bincount(groups[resting], minlength=1).argmax()
    return np.asarray(profile.values[resting & (groups == most)])
