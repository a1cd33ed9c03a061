"""Dividing each gene's levels into low and high, by the best evidence that there is."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from ableloop.logic.records.peaks import Peaks, are_plain, fitted, like_others, peaks_of
from ableloop.logic.records.profiles import Profile
from ableloop.logic.records.scales import Floats, could_be_ct

_LEAST = 4  # values: two in each peak
_LAST_CYCLE = 40.0  # where a qPCR run usually ends
_FAR = 6.0  # deviations of the controls; with three of them, a t test passes at about 5%
_MANY_CONTROLS = 5  # each way; from here their spread is known well enough to ask for less


class Division(NamedTuple):
    peaks: Peaks
    origin: Literal["controls", "mixture", "other genes", "bounds"]


def divisions(profiles: Mapping[int, Profile]) -> dict[int, Division]:
    """Of the genes whose levels can be divided."""
    found, values, guesses = {}, _within_range(profiles), {}
    for gene, profile in profiles.items():
        plain = None
        if len(values[gene]) >= _LEAST and np.ptp(values[gene]):
            guesses[gene] = peaks = fitted(values[gene])
            plain = peaks if are_plain(peaks, values[gene], profile.column.groups) else None
        if division := _by_controls(profile, values[gene], plain):
            found[gene] = division
    others: dict[object, list[Peaks]] = {}
    for gene in (gene for gene in found if profiles[gene].logarithmic):
        others.setdefault(profiles[gene].family, []).append(found[gene].peaks)
    for gene, profile in ((g, p) for g, p in profiles.items() if g not in found):
        peers = others.get(profile.family, [])
        if gene in guesses and (like := like_others(guesses[gene], values[gene], peers)):
            found[gene] = Division(like, "other genes")
        elif beyond := _against_bounds(profile):
            found[gene] = Division(beyond, "bounds")
    return {gene: _widened(one, profiles[gene].doubt) for gene, one in found.items()}


def _widened(division: Division, doubt: float) -> Division:
    deviations = np.sqrt(division.peaks.deviations**2 + doubt)
    return division._replace(peaks=division.peaks._replace(deviations=deviations))


def _within_range(profiles: Mapping[int, Profile]) -> dict[int, Floats]:
    """A bound stands at the furthest level that the instrument is known to reach."""
    found = {}
    for gene, profile in profiles.items():
        found[gene] = values = profile.values
        if not np.isfinite(values).all():
            alike = (p.values for p in profiles.values() if p.family == profile.family)
            reached = [x for x in np.concatenate(list(alike)) if np.isfinite(x)] or [0.0]
            if profile.knee is None and could_be_ct(profile.column.numbers):
                reached.append(_LAST_CYCLE)
            found[gene] = values.clip(min(reached), max(reached))
    return found


def _by_controls(profile: Profile, values: Floats, plain: Peaks | None) -> Division | None:
    """Controls overrule plain peaks only if they are well apart within one of them."""
    off, on = (values[profile.column.holds == hold] for hold in "01")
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
    distances = (numbers - middle) * side
    if distances.max() < -0.5 * distances.min():
        return None  # the hump is cut short, so the bounds are its own tail
    spread = max(numbers.std(), distances.max() / 3)
    means = np.sort([middle, middle + side * 2 * _FAR * spread])
    return Peaks(means, np.full(2, spread), np.full(2, 0.5))


def moves_both_ways(profile: Profile) -> bool:
    """Whether free wells lie far above the unperturbed ones, and others far below."""
    column, values = profile.column, profile.values
    at_rest = column.resting & np.isfinite(values)
    rest, free = values[at_rest], values[~column.resting & (column.holds == "?")]
    if len(rest) < 2 or len(set(column.groups[at_rest])) > 1:
        return False
    distances = (free - rest.mean()) / (rest.std(ddof=1) or np.inf)
    if profile.logarithmic:  # a few controls may agree by luck, so ask for about twofold too
        distances = distances[abs(free - rest.mean()) > np.log(2)]
    return bool(min((distances > _FAR).sum(), (distances < -_FAR).sum()) >= 2)
