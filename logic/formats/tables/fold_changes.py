"""Raw levels as levels from 0 to 1, by how far each has moved from its own baseline."""

from collections.abc import Sequence

import numpy as np

from ableloop.logic.errors import InputError
from ableloop.logic.records.scales import FALLING, LOGARITHMS, Readout, could_be_ct

_HALFWAY = 1.0  # doublings: a twofold change is the usual mark of a response
_STEEPNESS = 2  # Hill's coefficient, as in CellNOpt's normalisation


def against_baselines(
    node: str, levels: Sequence[float], baselines: Sequence[float], readout: Readout | None
) -> tuple[list[float], str]:
    """The levels, and how they were read. A node that mostly falls is on at its baseline.

    A value out of range is infinite, and so has moved all the way from any number.
    """
    now, then = np.array(levels), np.array(baselines)
    if not readout and could_be_ct([x for x in (*now, *then) if np.isfinite(x)]):
        raise InputError(
            f"are the levels of {node} Ct values, which fall as a gene rises? "
            "If so, give --readout ct; if high is on, --readout level."
        )
    doublings = np.select([now > then, now < then], [np.inf, -np.inf], 0.0)
    within = np.isfinite(now) & np.isfinite(then)
    now, then = now[within], then[within]
    if readout in LOGARITHMS:
        doublings[within] = now - then
    elif (then > 0).all():
        doublings[within] = np.log2(np.maximum(now / then, np.finfo(float).eps))
    else:
        raise InputError(f"{node} is 0 or less at time 0. Normalise its values to 0 to 1.")
    doublings = -doublings if readout in FALLING else doublings
    rises, falls = int((doublings > _HALFWAY).sum()), int((doublings < -_HALFWAY).sum())
    falling = falls > rises
    change = (2 ** (-doublings if falling else doublings).clip(0, 64) - 1) ** _STEEPNESS
    moved = change / (change + (2**_HALFWAY - 1) ** _STEEPNESS)
    note = f"{node} was taken against time 0, where it counts as {'on' if falling else 'off'}."
    note += " It moves both up and down, and only the commoner move counts." * bool(rises and falls)
    return (1 - moved if falling else moved).tolist(), note
