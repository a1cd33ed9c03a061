"""Laying a round out on plates, with replicates and controls, in a shuffled order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import ascii_uppercase

import numpy as np

from ableloop.logic.records.queries import Request
from ableloop.protocols.design import Design

SHAPES = {96: (8, 12), 384: (16, 24)}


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
        for well, at in zip(wells, rng.permutation(len(contents)), strict=False):
            yield replace(contents[at], plate=f"P{plate}", well=well)
