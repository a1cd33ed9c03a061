"""Laying a round out on plates, with replicates and controls, in a shuffled order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import ascii_uppercase

import numpy as np

from ableloop.logic.records.plates import SHAPES
from ableloop.logic.records.queries import Request
from ableloop.protocols.design import Design


def wells_of(design: Design) -> list[str]:
    """The usable wells of one plate, row by row."""
    rows, columns = SHAPES[design.plate_wells]
    edge = int(design.skip_edge)
    return [
        f"{ascii_uppercase[row]}{column + 1:02}"
        for row in range(edge, rows - edge)
        for column in range(edge, columns - edge)
    ]


def room_for(design: Design, wells: int) -> int:
    """How many of this many wells are left once each plate has its controls."""
    plates, rest = divmod(wells, len(wells_of(design)))
    return wells - plates * design.controls - min(rest, design.controls)


def whole_plates(design: Design, experiments: int) -> int:
    """So many experiments, rounded up to whole plates if the lab wants those full."""
    per_plate = len(wells_of(design)) - design.controls if design.full_plates else 1
    return -(-experiments // per_plate) * per_plate


def laid_out(
    design: Design,
    requests: Sequence[Request],
    control: Request,
    plates: int,
    rng: np.random.Generator,
) -> Iterator[Request]:
    """Fill new plates, numbered after the `plates` already issued.

    Shuffling keeps a plate's gradients from lining up with the order in which states were chosen.
    """
    wells = wells_of(design)
    per_plate = len(wells) - design.controls
    shuffled = [requests[at] for at in rng.permutation(len(requests))]
    for plate, start in enumerate(range(0, len(shuffled), per_plate), plates + 1):
        contents = shuffled[start : start + per_plate] + [control] * design.controls
        for well, at in zip(
            _spread(wells, len(contents), rng), rng.permutation(len(contents)), strict=True
        ):
            yield replace(contents[at], plate=f"P{plate}", well=well)


def _spread(wells: list[str], count: int, rng: np.random.Generator) -> list[str]:
    """So many of the wells, evenly over the rows and at random within each, in their own order."""
    rows = len({well[0] for well in wells})
    places = rng.permuted(np.arange(len(wells)).reshape(rows, -1), axis=1)
    return [wells[at] for at in np.sort(rng.permutation(places).T.ravel()[:count])]
