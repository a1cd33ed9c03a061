"""Dividing each gene's levels into low and high, by the best evidence that there is."""

from collections.abc import Mapping
from math import inf
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.logic.records.both_ways import three_peaks
from ableloop.logic.records.overlapping import overlapping_peaks
from ableloop.logic.records.peaks import (
    REPEATED,
    Peaks,
    agreement,
    are_likely,
    are_plain,
    fitted,
    like_others,
    peaks_of,
)
from ableloop.logic.records.profiles import Profile
from ableloop.logic.records.scales import Floats, could_be_ct

_LEAST = 4  # values: two in each peak
_LEAST_GENES = 3  # one hump in twenty looks like two, so three such genes are no accident
_LAST_CYCLE = 40.0  # where a qPCR run usually ends
_FAR = 6.0  # deviations: beyond chance, even if they are judged from three wells
_MANY_CONTROLS = 5  # each way; from here their spread is known well enough to ask for less


class Division(NamedTuple):
    peaks: Peaks
    origin: Literal["controls", "mixture", "other genes", "bounds", "repeats"]
    upper: Peaks | None = None
    """If there are three levels, the upper two. `peaks` are then the lower two."""


def divisions(profiles: Mapping[int, Profile]) -> dict[int, Division]:
    """Of the genes whose levels can be divided."""
    found: dict[int, Division] = {}
    for family in {profile.family for profile in profiles.values()}:
        found |= _of_family({g: one for g, one in profiles.items() if one.family == family})
    for gene, profile in profiles.items():
        if three := three_peaks(profile):
            found[gene] = Division(three[0], "controls", three[1])
    return {gene: _widened(one, profiles[gene].doubt) for gene, one in found.items()}


def _of_family(profiles: Mapping[int, Profile]) -> dict[int, Division]:
    found, guesses = {}, dict[int, tuple[Peaks, Floats]]()
    for gene, values in _within_range(profiles).items():
        column, read, plain = profiles[gene].column, np.isfinite(values), None
        if len(values := values[read]) >= _LEAST and np.ptp(values):
            guesses[gene] = (peaks := fitted(values)), values
            plain = peaks if are_plain(peaks, values, column.groups[read]) else None
        if division := _by_controls(values, column.holds[read], plain):
            found[gene] = division
    likely = {g: Division(one[0], "mixture") for g, one in guesses.items() if are_likely(*one)}
    if len(likely) >= max(_LEAST_GENES, len(guesses) / 2):
        found = likely | found
    others = [one.peaks for gene, one in found.items() if profiles[gene].logarithmic]
    for gene in profiles.keys() - found.keys():
        if beyond := _against_bounds(profiles[gene]):
            found[gene] = Division(beyond, "bounds")
        if gene in guesses and (like := like_others(*guesses[gene], others)):
            found[gene] = Division(like, "other genes")
    # At rest, one hump is more likely a graded response, which has a fit of its own.
    steps = {
        g: one for g, one in profiles.items() if one.logarithmic and not one.column.settled.any()
    }
    if steps.keys() - found.keys():
        found = {g: Division(two, "repeats") for g, two in overlapping_peaks(steps).items()} | found
    return found


def _widened(division: Division, doubt: float) -> Division:
    def wider(peaks: Peaks) -> Peaks:
        return peaks._replace(deviations=np.sqrt(peaks.deviations**2 + doubt))

    return Division(
        wider(division.peaks), division.origin, division.upper and wider(division.upper)
    )


def _within_range(profiles: Mapping[int, Profile]) -> dict[int, Floats]:
    """A bound stands at the furthest level that the instrument is known to reach.

    If that is at the very edge of the gene's numbers, it would make a false peak, and is left.
    """
    found = {gene: profile.values for gene, profile in profiles.items()}
    reached = np.concatenate([values[np.isfinite(values)] for values in found.values()])
    for gene, values in found.items():
        if 0 < len(numbers := values[np.isfinite(values)]) < len(values):
            cycles = profiles[gene].knee is None and could_be_ct(numbers)
            limits = values.clip(reached.min(), max(reached.max(), _LAST_CYCLE if cycles else -inf))
            clear = abs(limits - numbers.mean()) > _FAR * numbers.std()
            found[gene] = np.where(clear, limits, values)
    return found


def _by_controls(values: Floats, holds: NDArray[np.str_], plain: Peaks | None) -> Division | None:
    """Controls overrule plain peaks only if they are well apart within one of them."""
    off, on = (values[holds == hold] for hold in "01")
    if min(len(off), len(on)) >= 2:
        low, high = sorted([off, on], key=np.mean)
        both = np.r_[low, high]
        own = peaks_of(both, np.arange(len(both)) >= len(low))
        if plain and len(set(plain.chances_high(own.means) > 0.5)) == 2:
            return Division(plain, "controls")
        many = min(len(off), len(on)) >= _MANY_CONTROLS
        if own.gap > (1 if many else 2) * own.deviations.sum() and (many or not plain):
            return Division(own, "controls")
    return Division(plain, "mixture") if plain else None


def _against_bounds(profile: Profile) -> Peaks | None:
    """One state is out of range, and the other is the one hump of numbers."""
    values = profile.values
    numbers, beyond = values[np.isfinite(values)], values[np.isinf(values)]
    if min(len(numbers), len(beyond)) < 2 or len(set(beyond)) > 1 or not np.ptp(numbers):
        return None
    side, middle = np.sign(beyond[0]), np.median(numbers)
    distances = np.sort((numbers - middle) * side)
    cut_short = _misfit(distances, 1) > 2 * _misfit(distances, len(numbers) / len(values))
    repeats = agreement(np.isinf(values), profile.column.groups)
    if repeats < (REPEATED if cut_short else -REPEATED):
        return None  # the bounds are the hump's own tail
    spread = max(numbers.std(), distances.max() / 3)
    means = np.sort([middle, middle + side * 2 * _FAR * spread])
    return Peaks(means, np.full(2, spread), np.full(2, 0.5))


def _misfit(ordered: Floats, share: float) -> float:
    """How unlike they are to the lowest share of a Gaussian, by a probability plot."""
    places = (np.arange(len(ordered)) + 0.5) / len(ordered) * share
    return float(1 - np.corrcoef(ordered, list(map(NormalDist().inv_cdf, places)))[0, 1] ** 2)
