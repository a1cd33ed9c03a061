"""Passive data from a model: random states, trajectories and their neighbourhoods."""

from pathlib import Path
from zlib import crc32

import numpy as np

from ableloop.logic.formats.tables.grids import write_grid
from benchmarks.models import Case, model

STEPS = 10


def rng_of(case: Case, *keys: int) -> np.random.Generator:
    return np.random.default_rng([case[1], crc32(case[0].name.encode()), *keys])


def states(case: Case, rows: int, mode: str = "random") -> np.ndarray:
    """`trajectory` runs 10 steps from each of some random states. `hamming-1` flips one gene of
    each of those states, and `hamming-2` one or two.
    """
    network, rng = model(case[0]), rng_of(case, rows)
    genes = len(network.genes)
    if mode == "random":
        return rng.integers(0, 2, (rows, genes)).astype(np.int8)
    points = [rng.integers(0, 2, (-(-rows // STEPS), genes))]
    while len(points) < STEPS:
        points.append(network.step(points[-1]))
    before = np.stack(points, axis=1).reshape(-1, genes)[:rows]
    if mode == "trajectory":
        return before
    flips = rng.integers(1, int(mode[-1]), (rows, 1), endpoint=True)
    return before ^ (rng.random(before.shape).argsort(axis=1) < flips)


def screen(
    case: Case, rows: int, mode: str = "random", noise: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    before = states(case, rows, mode)
    flipped = rng_of(case, rows, 1).random(before.shape) < noise
    return before, model(case[0]).step(before) ^ flipped


def write_screen(path: Path, case: Case, rows: int, mode: str = "random") -> Path:
    header = [f"{part}:{gene}" for part in ("before", "after") for gene in model(case[0]).genes]
    write_grid(path, [header, *np.hstack(screen(case, rows, mode)).tolist()])
    return path
