"""From a set of observations to a threshold for each gene that has levels."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from ableloop.logic.records.both_ways import moves_both_ways
from ableloop.logic.records.directions import Direction, directions
from ableloop.logic.records.divisions import Division, divisions
from ableloop.logic.records.level_columns import Column, Site, columns_of
from ableloop.logic.records.observations import Observation
from ableloop.logic.records.peaks import LEAST_VALUES, Peaks, peaks_of
from ableloop.logic.records.profiles import Profile, levelled, profile_of
from ableloop.logic.records.scales import (
    FALLING,
    NEVER_CROSSED,
    Readout,
    could_be_ct,
    scaled,
    unscaled,
)
from ableloop.logic.records.thresholds import Origin, Threshold, ThresholdChoice

_GROWTH = 1.5  # a fit stands until then, so that certificates are not unsettled by every result
_LEAST_A_SIDE = 3  # values on each side of a given threshold, to tell how far they keep from it


def thresholds_for(
    observations: Iterable[Observation],
    choices: Mapping[int, ThresholdChoice],
    earlier: Mapping[int, Threshold],
    readouts: Mapping[int, Readout] | None = None,
    sites: Mapping[str, Site] | None = None,
) -> dict[int, Threshold]:
    """`earlier` thresholds are kept where they still serve. `sites` are by observation id."""
    columns, readouts = columns_of(observations, sites or {}), readouts or {}
    bands = {gene: band for gene in columns if isinstance(band := choices.get(gene), tuple)}
    fixed = {
        gene: old
        for gene, old in earlier.items()
        if old.fixed and gene not in bands and (gene in columns or old.origin == "reference")
    }
    # A column of 0 and 1 among levels says off and on, whatever the levels mean.
    readouts = {g: r for g, r in readouts.items() if g in columns and {*columns[g].levels} - {0, 1}}
    profiles = {
        gene: profile_of(_as_meant(column, readouts.get(gene)), readouts.get(gene))
        for gene, column in columns.items()
        if gene not in fixed
    }
    free = levelled({gene: one for gene, one in profiles.items() if gene not in bands})
    profiles, divided = profiles | free, divisions(free)
    peaks = {gene: one.peaks for gene, one in divided.items()}
    peaks |= {g: two for g, band in bands.items() if (two := _either_side(profiles[g], band))}
    found = dict(fixed)
    for gene, direction in directions(profiles, peaks, readouts, bands).items():
        profile = profiles[gene]
        if gene in bands:
            new = _given(profile, bands[gene], peaks.get(gene))
        else:
            new = _fitted(profile, divided.get(gene))
        new = _directed(new, direction, _has_codes(columns[gene], readouts.get(gene)))
        found[gene] = _steadied(earlier.get(gene), new, profile.column)
    return dict(sorted(found.items()))


def _as_meant(column: Column, readout: Readout | None) -> Column:
    """Among levels that rise with the gene, `Undetermined` is the lowest."""
    if column.stated_ct and readout and readout not in FALLING:
        return replace(column, levels=np.where(np.isinf(column.levels), -np.inf, column.levels))
    if _has_codes(column, readout):
        coded = np.isin(column.levels, NEVER_CROSSED)
        return replace(column, levels=np.where(coded, np.inf, column.levels))
    return column


def _has_codes(column: Column, readout: Readout | None) -> bool:
    """Whether they are Ct values, among which a number such as 0 stands for `Undetermined`."""
    return (readout == "ct" if readout else column.stated_ct) and could_be_ct(column.numbers)


def _either_side(profile: Profile, band: tuple[float, float]) -> Peaks | None:
    levels = profile.column.levels
    called = np.isfinite(levels) & ((levels < band[0]) | (levels > band[1]))
    high = levels[called] > band[1]
    enough = min(high.sum(), (~high).sum()) >= _LEAST_A_SIDE
    return peaks_of(profile.values[called], high) if enough else None


def _given(profile: Profile, band: tuple[float, float], peaks: Peaks | None) -> Threshold:
    overlap = peaks.overlap(scaled(band, profile.knee)) if peaks else 0.0
    return Threshold(band=band, origin="given", calls_bounds=True, overlap=overlap)


def _fitted(profile: Profile, division: Division | None) -> Threshold:
    count, both_ways = len(profile.values), moves_both_ways(profile)
    if not len(profile.column.numbers):
        return Threshold(band=None, origin="bounds", calls_bounds=True)
    if division is None:
        origin: Origin = "not bimodal" if count >= LEAST_VALUES else "too few values"
        return Threshold(band=None, origin=origin, values=count, both_ways=both_ways)
    pairs = [peaks for peaks in (division.peaks, division.upper) if peaks]
    band, *high = (tuple(unscaled(peaks.band(), profile.knee).tolist()) for peaks in pairs)
    return Threshold(
        band=band,
        high_band=high[0] if high else None,
        origin=division.origin,
        values=count,
        calls_bounds=True,
        knee=profile.knee,
        offsets=profile.offsets,
        overlap=max(peaks.overlap(peaks.band()) for peaks in pairs),
        both_ways=both_ways or bool(high),
    )


def _directed(threshold: Threshold, direction: Direction, cycles: bool) -> Threshold:
    if direction == "direction unknown" or direction == "direction disputed":
        return Threshold(band=None, origin=direction)
    changes: dict[str, object] = {"low_is_on": direction == "falling", "cycles": cycles}
    if direction == "falling" and threshold.high_band:
        changes |= {"band": threshold.high_band, "high_band": threshold.band}
    return threshold.model_copy(update=changes)


def _steadied(old: Threshold | None, new: Threshold, column: Column) -> Threshold:
    """The old one, with any new plates, until the values have grown or a call would be reversed."""
    if not (old and old.band and new.band) or _meaning(old) != _meaning(new):
        return new
    if new.origin == "given":
        return old if old.band == new.band else new
    grown = not old.values <= new.values < _GROWTH * old.values
    if grown or (new.offsets and old.knee != new.knee):
        return new
    moved = float(scaled(new.band, new.knee).mean() - scaled(old.band, new.knee).mean())
    offsets = {plate: round(offset + moved, 3) for plate, offset in new.offsets.items()}
    kept = old.model_copy(update={"offsets": offsets | old.offsets})
    wells = zip(column.levels.tolist(), column.plates.tolist(), strict=True)
    pairs = [(kept, new), *[(kept.high, new.high)] * bool(new.high_band)]
    reverses = any(
        {a.symbol(*well), b.symbol(*well)} == {"0", "1"} for well in wells for a, b in pairs
    )
    return new if reverses else kept


def _meaning(one: Threshold) -> tuple[object, ...]:
    """All but the numbers. A change in any of it takes effect at once."""
    source = one.origin if one.origin in ("given", "controls") else "levels"
    levels = one.both_ways, one.high_band is None
    return source, one.low_is_on, one.cycles, one.calls_bounds, *levels, one.overlap > 0
