"""What a gene's levels mean, and the scale on which its errors and offsets are even."""

from collections.abc import Sequence
from math import asinh, exp, sinh
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BeforeValidator

from ableloop.logic.genes import GeneFinder

Floats = NDArray[np.float64]
Readout = Literal["level", "log", "ct", "inverse"]
_Spelled = Annotated[Readout, BeforeValidator(lambda x: x.lower() if isinstance(x, str) else x)]
Readouts = dict[str, _Spelled] | _Spelled | None
"""By gene name, or one for all genes."""
FALLING = ("ct", "inverse")
"""The read-outs that fall as a gene rises."""
LOGARITHMS = ("ct", "log")

Knee = float | None
"""A scale: linear for None, logarithmic for 0, and else logarithmic only well beyond this level,
so that zeros and negative levels have a place on it."""

_CYCLES = 5, 50  # the earliest and the latest cycle at which qPCR reports a product
_LATE = 15  # hardly any gene crosses earlier than this cycle, while log2 levels mostly end there
NEVER_CROSSED = 0, -1, 99, 999  # what some qPCR exports write for a well with no product


def readouts_by_gene(readouts: Readouts, genes: Sequence[str]) -> dict[int, Readout]:
    if not isinstance(readouts, dict):
        return dict.fromkeys(range(len(genes)), readouts) if readouts else {}
    find = GeneFinder(genes)
    return {find(name): readout for name, readout in readouts.items()}


def could_be_ct(levels: ArrayLike) -> bool:
    values = np.asarray(levels, float)
    cycles = values[~np.isin(values, NEVER_CROSSED)]
    if not len(cycles):
        return False
    # A bad baseline can give a stray early cycle, but no run gives a late one.
    return bool(np.quantile(cycles, 0.1) >= _CYCLES[0] and _LATE <= cycles.max() <= _CYCLES[1])


def knee_of(levels: Floats) -> float:
    """The most nearly logarithmic scale that has room for all of these levels."""
    if (least := float(levels.min())) > 0:
        return 0.0
    return -least or float(levels[levels > 0].min(initial=np.inf if levels.any() else 1.0))


def scaled(levels: ArrayLike, knee: Knee) -> Floats:
    values = np.asarray(levels, float)
    if knee is None:
        return values
    least = np.finfo(float).tiny
    return np.asarray(np.arcsinh(values / knee) if knee else np.log(values.clip(least)))


def unscaled(values: Floats, knee: Knee) -> Floats:
    if knee is None:
        return values
    return knee * np.sinh(values) if knee else np.exp(values)


def shifted(level: float, by: float, knee: Knee) -> float:
    """The level that lies so much further along the scale."""
    if knee is None:
        return level + by
    return knee * sinh(asinh(level / knee) + by) if knee else level * exp(by)
