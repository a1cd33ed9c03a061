"""Whether a gene is on at its high levels or at its low ones. A wrong guess inverts its rules."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from ableloop.logic.records.level_columns import Column
from ableloop.logic.records.peaks import Peaks
from ableloop.logic.records.profiles import Profile
from ableloop.logic.records.scales import FALLING, Readout, could_be_ct

Direction = Literal["rising", "falling", "direction unknown", "direction disputed"]

_PARTLY_DOWN = 0.15  # of the gap between the peaks: more than a few wells differ by chance
_AGREED = 0.8  # of held wells, since one hold in five may fail


def directions(
    profiles: Mapping[int, Profile],
    peaks: Mapping[int, Peaks],
    readouts: Mapping[int, Readout],
    given: Mapping[int, tuple[float, float]],
) -> dict[int, Direction]:
    """`peaks` are those of the genes that have two, and `given` the user's own thresholds."""
    alike = {gene for gene, one in profiles.items() if could_be_ct(one.column.numbers)}
    alike -= {gene for gene, band in given.items() if not could_be_ct(band)}
    known = {
        gene: _known(one, peaks.get(gene), readouts.get(gene), gene in alike, gene in given)
        for gene, one in profiles.items()
    }
    # Genes that could all be Ct values were read alike, unless the user has told them apart.
    shown = {
        known[gene]
        for gene, one in profiles.items()
        if gene not in readouts and (gene in alike or one.column.stated_ct)
    } & {"rising", "falling"}
    usual: Direction = (len(shown) == 1 and shown.pop()) or "direction unknown"
    if 2 * len(alike) <= len(profiles):  # among other units, one low hump is a gene that is off
        alike &= {*peaks, *given}
    return {gene: found or (usual if gene in alike else "rising") for gene, found in known.items()}


def _known(
    profile: Profile, peaks: Peaks | None, readout: Readout | None, alike: bool, given: bool
) -> Direction | None:
    column = profile.column
    shown, both_ways = _shown_by_holds(profile, peaks)
    stated: Direction | None = "falling" if column.stated_ct else None
    if readout:
        stated = "falling" if readout in FALLING else "rising"
    if not stated:
        doubtful = shown == "falling" and not (both_ways or alike)  # a drug's target may read high
        return shown if not doubtful else None if given else "direction unknown"
    if _is_against_files(column, stated) or (both_ways and shown != stated):
        return "direction disputed"
    # `Undetermined` is also left standing among expressions worked out from Ct values.
    if np.isinf(column.levels).any() and len(column.numbers) and not (alike or readout):
        return shown or "direction unknown"
    return stated


def _is_against_files(column: Column, stated: Direction) -> bool:
    """Whether plain Ct values are said to rise, or stand beside levels of another kind."""
    read = np.isfinite(column.levels)
    cycles, others = column.levels[read & column.stated], column.levels[read & ~column.stated]
    mixed = len(others) > 0 and not could_be_ct(others)
    return could_be_ct(cycles) and (mixed or stated == "rising")


def _shown_by_holds(profile: Profile, peaks: Peaks | None) -> tuple[Direction | None, bool]:
    """The direction, and whether wells held off and wells held on both show it."""
    held = profile.column.holds != "?"
    if not peaks or held.sum() < 2:
        return None, False
    on = profile.column.holds[held] == "1"
    high = profile.values[held] > peaks.band().mean()
    if 1 - _AGREED < (rising := np.mean(high == on)) < _AGREED:
        return None, False
    if not on.any() and _is_partly_down(profile, peaks):
        return None, False
    both_ways = on.any() and not on.all() and high.any() and not high.all()
    return "rising" if rising > 0.5 else "falling", bool(both_ways)


def _is_partly_down(profile: Profile, peaks: Peaks) -> bool:
    """Whether wells held off read clearly below the free gene's high level, as weak reagents do."""
    values, held = profile.values, profile.column.holds != "?"
    high, low = values[~held & (values > peaks.band().mean())], values[values < peaks.band().mean()]
    if not (len(high) and len(low)) or could_be_ct(profile.column.numbers):
        return False
    top = np.median(high)
    return bool(top - np.median(values[held]) > _PARTLY_DOWN * (top - np.median(low)))
