"""Each gene's levels, gathered from the observations with where and how they were read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.logic.records.observations import Observation, Side
from ableloop.logic.records.scales import Floats

_CONTROL_NAMES = {
    *("control", "ctrl", "negativecontrol", "vehicle", "dmso", "untreated", "mock"),
    *("nontargeting", "nt", "scramble", "scrambled", "wildtype", "wt"),
}
_NAMING_COLUMNS = ("reference", "role", "control", "condition", "treatment", "sample")


def names_control(text: str) -> bool:
    """Whether it is a usual name for a well that was not perturbed."""
    return "".join(filter(str.isalpha, text.lower())) in _CONTROL_NAMES


class Site(NamedTuple):
    """A well's plate, and the name of the control that it is, if any."""

    plate: str = ""
    control: str = ""
    doses: tuple[tuple[int, float], ...] = ()
    """Genes and their reagents' doses. Wells with other doses are no repeats of this one."""

    @classmethod
    def noted(cls, notes: Mapping[str, str], source: str = "") -> "Site":
        """From a row's notes. The `source` keeps one file's plate 1 apart from another's."""
        if not notes:
            return _NOWHERE
        said = {column.lower(): text for column, text in notes.items()}
        names = (said.get(column, "").lower() for column in _NAMING_COLUMNS)
        plate = f"{source} plate {said['plate']}".strip() if "plate" in said else ""
        return cls(plate, next(filter(names_control, names), ""))


_NOWHERE = Site()


@dataclass(frozen=True)
class Column:
    levels: Floats
    """Infinite where they are beyond the instrument's range."""
    plates: NDArray[np.str_]
    groups: NDArray[np.int64]
    """Wells of the same experiment have the same number."""
    holds: NDArray[np.str_]
    """`0` or `1` where the gene was held, and else `?`."""
    resting: NDArray[np.bool_]
    """The wells that were not perturbed."""
    stated: NDArray[np.bool_]
    """The wells whose file stated that it holds Ct values."""
    settled: NDArray[np.bool_]
    """The wells that were read at rest."""

    @property
    def stated_ct(self) -> bool:
        return bool(self.stated.any())

    @property
    def numbers(self) -> Floats:
        return self.levels[np.isfinite(self.levels)]


def columns_of(observations: Iterable[Observation], sites: Mapping[str, Site]) -> dict[int, Column]:
    ends: dict[int, list[tuple[float, str, int, str, bool, bool, bool]]] = {}
    starts: dict[int, dict[float, tuple[str, bool]]] = {}
    groups = dict[object, int]()
    for at, seen in enumerate(observations):
        site, ct = sites.get(seen.id, Site()), set(seen.ct)
        group = groups.setdefault(_experiment(seen, site) or at, len(groups))
        settled = seen.kind == "endpoint"
        resting = not seen.held and (bool(site.control) or settled)
        for gene, level in _levels(seen.raw_after, seen.bounds_after).items():
            hold = seen.held[gene] if seen.held and gene not in dict(site.doses) else "?"
            well = level, site.plate, group, hold, resting, gene in ct, settled
            ends.setdefault(gene, []).append(well)
        for gene, level in _levels(seen.raw_before, seen.bounds_before).items():
            starts.setdefault(gene, {})[level] = site.plate, gene in ct
    for gene, wells in starts.items():
        # A time series gives most values twice: as one step's end, and as the next one's start.
        fresh = sorted(wells.keys() - {level for level, *_ in ends.setdefault(gene, [])})
        ends[gene] += [
            (x, wells[x][0], ~at, "?", False, wells[x][1], False) for at, x in enumerate(fresh)
        ]
    return {
        g: Column(*map(np.array, zip(*wells, strict=True))) for g, wells in sorted(ends.items())
    }


def _experiment(seen: Observation, site: Site) -> object:
    """What repeats have in common, or None if too little is known of the well to tell."""
    known = seen.kind == "endpoint" or "?" not in (seen.held or "?") or "?" not in seen.before
    if seen.raw_before or seen.bounds_before or not (known or site.control):
        return None
    return seen.kind, seen.before, seen.held, site.doses


def _levels(raw: Mapping[int, float] | None, sides: Mapping[int, Side] | None) -> dict[int, float]:
    bounds = {gene: inf if side == "above" else -inf for gene, side in (sides or {}).items()}
    return {**(raw or {}), **bounds}
