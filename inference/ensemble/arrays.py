"""A problem as the arrays that the kernels work on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.kernels import Counts, Floats, Words
from ableloop.logic.clauses.problem import Problem
from ableloop.logic.clauses.tissue import Clause, Tissue
from ableloop.logic.records.observations import UNKNOWN, Values

UNIT = 720_720
"""The cost of one wrong read-out. Costs are integers, so that ties are exact on any machine."""

Scaled = NDArray[np.int32]


class Space(NamedTuple):
    """The clauses: first the base, then the candidates in the order of their targets.

    `slots[c]` is `2 * target + inhibits`. A literal is `2 * signal + negated`, where a neighbour's
    signals follow the cell's own. A short clause repeats its first literal.
    """

    slots: Counts
    literals: Counts
    base: int
    bounds: Counts
    """A target's candidates run from its bound to the next."""
    cumulative: Floats
    """The total weight of the candidates before each."""
    expected: NDArray[np.bool_]


class Runs(NamedTuple):
    """Simulations side by side: each cell of each run has one bit in every species' word."""

    start: Words
    free: Words
    """Where a species is not held. Elsewhere it keeps its starting value."""
    total: int
    cells: int
    ring: bool
    read: Counts
    """The species and the cell of each node that is read: shape (2, nodes)."""


class Targets(NamedTuple):
    """Experiment e has the runs and the rows from `bounds[e]` to `bounds[e + 1]`."""

    levels: Scaled
    """Shape (rows, nodes that are read), from 0 to UNIT, or -1 for unknown."""
    bounds: Counts
    averages: bool


class Task(NamedTuple):
    space: Space
    runs: Runs
    targets: Targets

    @property
    def read_outs(self) -> int:
        return int((self.targets.levels >= 0).sum())

    def similarity(self, cost: float) -> float:
        return 1 - cost / (UNIT * max(self.read_outs, 1))

    def cost_at(self, similarity: float) -> int:
        return round((1 - similarity) * UNIT * self.read_outs)

    @property
    def floor(self) -> int:
        """No model costs less, since a Boolean value misses a level by its distance from 0 or 1."""
        levels = self.targets.levels[self.targets.levels >= 0].astype(np.int64)
        return 0 if self.targets.averages else int(np.minimum(levels, UNIT - levels).sum())


def clauses_of(problem: Problem) -> list[Clause]:
    """In the order in which a `Space` numbers them."""
    return [*dict.fromkeys(problem.base), *sorted(problem.candidates.keys() - set(problem.base))]


def task_of(problem: Problem) -> Task:
    experiments = problem.experiments
    levels = np.concatenate([experiment.targets for experiment in experiments])
    read = np.flatnonzero(~np.isnan(levels).all(axis=0))
    starts = np.concatenate([experiment.starts for experiment in experiments])
    sizes = np.array([(0, 0), *((len(e.starts), len(e.targets)) for e in experiments)])
    held = np.repeat([experiment.held for experiment in experiments], sizes[1:, 0], axis=0)
    scaled = np.nan_to_num(np.rint(levels[:, read] * UNIT), nan=-1).astype(np.int32, order="C")
    return Task(
        space_of(problem),
        runs_of(problem.tissue, starts, held, read),
        Targets(scaled, sizes.cumsum(axis=0), problem.averages),
    )


def space_of(problem: Problem) -> Space:
    clauses, species = clauses_of(problem), len(problem.tissue.species)
    base, longest = len(set(problem.base)), max((len(c.signals) for c in clauses), default=1)
    literals = [[2 * (s + species * near) + neg for s, neg, near in c.signals] for c in clauses]
    padded = [row + row[:1] * (longest - len(row)) for row in literals]
    slots, expected = [2 * c.target + c.inhibits for c in clauses], set(problem.expected)
    return Space(
        np.array(slots, np.int64),
        np.array(padded, np.int64).reshape(-1, longest),
        base,
        base + np.searchsorted(slots[base:], 2 * np.arange(species + 1)),
        np.cumsum([0.0] * (base + 1) + [problem.candidates[c] for c in clauses[base:]]),
        np.array([clause in expected for clause in clauses], bool),
    )


def runs_of(tissue: Tissue, starts: Values, held: Values, read: Counts) -> Runs:
    cells, species = tissue.cells, len(tissue.species)

    def packed(flags: NDArray[np.bool_]) -> Words:
        per_word = 64 // cells
        rows = np.pad(flags, ((0, -len(flags) % per_word), (0, 0)))
        lanes = np.pad(
            rows.reshape(-1, per_word * cells, species), ((0, 0), (0, 64 % cells), (0, 0))
        )
        words = np.packbits(lanes.transpose(0, 2, 1), axis=2, bitorder="little")
        return np.ascontiguousarray(words).view(np.uint64)[:, :, 0]

    return Runs(
        np.ascontiguousarray(packed(np.where(held == UNKNOWN, starts, held) == 1)),
        np.ascontiguousarray(packed(held == UNKNOWN)),
        len(starts),
        cells,
        tissue.ring,
        np.array([read % species, read // species], np.int64),
    )
