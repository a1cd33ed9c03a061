"""The cost of a model: how far its attractors lie from the targets, in Manhattan distance."""

import numpy as np

from ableloop.inference.ensemble.arrays import UNIT, Scaled, Task
from ableloop.inference.ensemble.attractors import Scratch, scratch_for, settle
from ableloop.inference.ensemble.transport import transport
from ableloop.inference.kernels import Counts, bare, helper, kernel


@kernel
def cost_of(task: Task, model: Counts) -> int:
    return score(task, model, len(model), scratch_for(task.runs))


@helper
def score(task: Task, model: Counts, size: int, scratch: Scratch) -> int:
    settle(task.space, task.runs, model, size, scratch)
    (levels, bounds, averages), means, costs, total = task.targets, scratch.means, scratch.costs, 0
    for at in range(len(bounds) - 1):
        run, end = bounds[at, 0], bounds[at + 1, 0]
        if end - run > 1:
            total += _matched(means[run:end], levels[bounds[at, 1] : bounds[at + 1, 1]], averages)
            continue
        if costs[run] < 0:
            costs[run] = 0
            for row in range(bounds[at, 1], bounds[at + 1, 1]):
                costs[run] += _distance(means, run, levels, row, averages)
        total += costs[run]
    return total


@bare
def _distance(means: Scaled, run: int, levels: Scaled, row: int, averages: bool) -> int:
    """A steady level between 0 and 1 is not explained by a cycle, which costs the worse value."""
    total = 0
    for node in range(means.shape[1]):
        mean, level = means[run, node], levels[row, node]
        graded = (mean > 0) & (mean < UNIT) & (level > 0) & (level < UNIT) & (not averages)
        total += (max(level, UNIT - level) if graded else abs(mean - level)) * (level >= 0)
    return total


@helper
def _matched(means: Scaled, levels: Scaled, averages: bool) -> int:
    """Each target is shared among the runs in the cheapest way that uses every run equally."""
    runs, supply = _distinct(means, len(levels))
    rows, demand = _distinct(levels, len(means))
    costs = np.empty((len(runs), len(rows)), np.int64)
    for i in range(len(runs)):
        for j in range(len(rows)):
            costs[i, j] = _distance(means, runs[i], levels, rows[j], averages)
    return transport(costs, supply, demand) // len(means)


@helper
def _distinct(table: Scaled, weight: int) -> tuple[Counts, Counts]:
    """The first of each kind of row, and the total weight of its copies."""
    firsts, weights, kinds = np.empty(len(table), np.int64), np.zeros(len(table), np.int64), 0
    for row in range(len(table)):
        kind, firsts[kinds] = 0, row
        while not _equal(table, firsts[kind], row):
            kind += 1
        weights[kind] += weight
        kinds = max(kinds, kind + 1)
    return firsts[:kinds], weights[:kinds]


@bare
def _equal(table: Scaled, first: int, second: int) -> bool:
    differences = 0
    for node in range(table.shape[1]):
        differences |= table[first, node] ^ table[second, node]
    return not differences
