"""A gene's levels on their own scale, with the plates' offsets taken out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ableloop.logic.records.level_columns import Column
from ableloop.logic.records.peaks import best_cut
from ableloop.logic.records.plate_offsets import Wells, plate_offsets
from ableloop.logic.records.scales import (
    LOGARITHMS,
    Floats,
    Knee,
    Readout,
    could_be_ct,
    knee_of,
    scaled,
)

_LINEAR = 4.0  # nats by which a linear scale must win, since errors at a bench mostly multiply
_LEAST_FOR_OFFSETS = 4  # values: two peaks and their spread take three


@dataclass(frozen=True)
class Profile:
    column: Column
    knee: Knee
    logarithmic: bool
    """Whether a step along its scale is a fold change, as for other such genes."""
    values: Floats
    offsets: dict[str, float] = field(default_factory=dict)
    doubt: float = 0.0
    """The variance that the offsets' own errors add."""

    @property
    def family(self) -> tuple[bool, bool]:
        """Genes of one family can be compared."""
        return self.logarithmic, self.knee is None


def profile_of(column: Column, readout: Readout | None) -> Profile:
    numbers = column.numbers
    logged = readout in LOGARITHMS if readout else column.stated_ct or could_be_ct(numbers)
    knee = None if logged or len(numbers) < 2 else _better_scale(numbers, column.plates)
    values = np.where(np.isfinite(column.levels), scaled(column.levels, knee), column.levels)
    return Profile(column, knee, logged or knee is not None, values)


def _better_scale(levels: Floats, plates: NDArray[np.str_]) -> Knee:
    """Offsets would blur the comparison, so positive levels on several plates take logarithms."""
    knee = knee_of(levels)
    if not knee and (plates != plates[0]).any():
        return knee
    logs = scaled(levels, knee)
    stretch = np.log(np.hypot(levels, knee)).sum()  # what the change of scale does to densities
    linear = best_cut(levels).likelihood(levels)
    return None if linear > best_cut(logs).likelihood(logs) - stretch + _LINEAR else knee


def levelled(profiles: Mapping[int, Profile]) -> dict[int, Profile]:
    """The same, less the offsets of their plates."""
    found = dict(profiles)
    usable = {g: p for g, p in profiles.items() if len(p.column.numbers) >= _LEAST_FOR_OFFSETS}
    names = np.unique([plate for p in usable.values() for plate in set(p.column.plates.tolist())])
    for family in {p.family for p in usable.values()} if len(names) > 1 else ():
        genes = {gene: p for gene, p in usable.items() if p.family == family}
        units = [1.0 if p.logarithmic else p.column.numbers.std() or 1.0 for p in genes.values()]
        wells = [_wells(p, names, unit) for p, unit in zip(genes.values(), units, strict=True)]
        for gene, unit, shifts, doubts in zip(
            genes, units, *plate_offsets(wells, len(names)), strict=True
        ):
            if shifts.any():
                found[gene] = _less(genes[gene], names, shifts * unit, doubts * unit**2)
    return found


def _wells(profile: Profile, names: NDArray[np.str_], unit: float) -> Wells:
    column, read = profile.column, np.isfinite(profile.values)
    groups = np.unique(column.groups[read], return_inverse=True)[1]
    return Wells(profile.values[read] / unit, np.searchsorted(names, column.plates[read]), groups)


def _less(profile: Profile, names: NDArray[np.str_], shifts: Floats, doubts: Floats) -> Profile:
    plates = np.searchsorted(names, profile.column.plates)
    offsets = {str(names[at]): float(f"{shifts[at]:.3g}") for at in np.unique(plates)}
    values = profile.values - shifts[plates]
    return replace(profile, values=values, offsets=offsets, doubt=float(doubts[plates].mean()))
