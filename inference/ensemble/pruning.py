"""Most models that a search finds have clauses that change nothing. Pruning removes them."""

import numpy as np

from ableloop.inference.ensemble.arrays import Task
from ableloop.inference.ensemble.attractors import Scratch, scratch_for
from ableloop.inference.ensemble.moves import Limits, allowed
from ableloop.inference.ensemble.similarity import score
from ableloop.inference.kernels import Counts, helper, kernel


@kernel
def prune(task: Task, models: Counts, sizes: Counts, limits: Limits) -> Counts:
    """Restore expected clauses and drop idle ones, in place and at no loss. Returns the costs."""
    space, scratch, costs = task.space, scratch_for(task.runs), np.empty(len(models), np.int64)
    for row in range(len(models)):
        model = models[row]
        costs[row] = score(task, model, sizes[row], scratch)
        for _ in range(2):  # dropping makes room to restore, and restoring leaves others idle
            for clause in range(space.base, len(space.slots)):
                if space.expected[clause] and allowed(space, model, sizes[row], clause, limits):
                    model[sizes[row]] = clause
                    _resize(task, model, sizes[row] + 1, scratch, sizes[row:], costs[row:])
            at, before = sizes[row] - 1, sizes[row]
            while at >= space.base:
                if not space.expected[model[at]]:
                    model[at], model[sizes[row] - 1] = model[sizes[row] - 1], model[at]
                    _resize(task, model, sizes[row] - 1, scratch, sizes[row:], costs[row:])
                at -= 1
                if at < space.base and sizes[row] < before:
                    at, before = sizes[row] - 1, sizes[row]
    return costs


@helper
def _resize(
    task: Task, model: Counts, size: int, scratch: Scratch, sizes: Counts, costs: Counts
) -> None:
    """Make this the first of `sizes`, unless it raises the first of `costs`."""
    cost = score(task, model, size, scratch)
    if cost <= costs[0]:
        sizes[0], costs[0] = size, cost
