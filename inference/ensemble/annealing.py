"""Simulated annealing: add, drop or swap a clause, and accept a worse fit ever more rarely."""

import numpy as np

from ableloop.inference.ensemble.arrays import UNIT, Space, Task
from ableloop.inference.ensemble.attractors import scratch_for
from ableloop.inference.ensemble.moves import (
    BEST,
    DONE,
    Finds,
    Limits,
    allowed,
    draw,
    record,
    uniform,
)
from ableloop.inference.ensemble.similarity import score
from ableloop.inference.kernels import Counts, Words, bare, kernel

_ADD, _DROP = 0.3, 0.3
_HOT, _COLD = 0.05, 0.005
"""Temperatures, in wrong read-outs for each cell of each experiment."""
_CLAUSE, _EXPECTED = 0.5, -4.0
"""What a clause costs, in nats, and one that the prior requires."""
_SILENCE = 4.0
"""What a node with no activator costs. A signal gains nothing until its whole path is wired, so
without this the search would never cross a chain of hidden nodes."""


@kernel
def anneal(
    task: Task, model: Counts, size: int, limits: Limits, state: Words, finds: Finds
) -> None:
    """Once nothing can be gained it stays cold, and wanders among the models that are as good."""
    space, scratch = task.space, scratch_for(task.runs)
    hot = _HOT * UNIT * len(task.targets.levels) * task.runs.cells
    cost = score(task, model, size, scratch)
    going = record(finds, model, size, cost, limits) and len(space.slots) > space.base
    while going:
        old, changed = _propose(space, model, size, limits, state)
        kept, accepted = size - (old >= 0), False
        if changed >= 0:
            tried = score(task, model, changed, scratch)
            temperature = hot * (_COLD / _HOT) ** (finds.status[DONE] / limits.iterations)
            loss = (tried - cost) / (1e-3 if finds.status[BEST] <= limits.floor else temperature)
            loss += _prior_loss(space, model, kept, old, changed)
            accepted = size < limits.least or loss <= -np.log(uniform(state))
            if accepted:
                cost, size = tried, changed
        if old >= 0 and not accepted:
            model[kept] = old
        going = record(finds, model, size, cost, limits)


@bare
def _propose(
    space: Space, model: Counts, size: int, limits: Limits, state: Words
) -> tuple[int, int]:
    """Change the end of `model`. Returns the clause taken out and the new size; -1 is none."""
    move, old, first, end = uniform(state), -1, space.base, len(space.slots)
    if size > space.base and move >= _ADD:
        at = space.base + int(uniform(state) * (size - space.base))
        old, size = model[at], size - 1
        model[at], model[size] = model[size], old
        if move < _ADD + _DROP and size >= limits.least:
            return old, size
        first, end = space.bounds[space.slots[old] >> 1], space.bounds[(space.slots[old] >> 1) + 1]
    new = draw(space, first, end, state)
    if new == old or not allowed(space, model, size, new, limits):
        return old, -1
    model[size] = new
    return old, size + 1


@bare
def _prior_loss(space: Space, model: Counts, kept: int, old: int, changed: int) -> float:
    """The first `kept` clauses stay. `old` goes, if there is one, and any later one is new."""
    activator, added = space.slots[model[kept]] & ~1, changed > kept
    loss = _charge(space, model[kept] if added else -1) - _charge(space, old)
    for at in range(kept):
        if space.slots[model[at]] == activator:
            return loss
    lost, won = (
        old >= 0 and space.slots[old] == activator,
        added and space.slots[model[kept]] == activator,
    )
    return loss + _SILENCE * (int(lost) - int(won))


@bare
def _charge(space: Space, clause: int) -> float:
    return 0.0 if clause < 0 else _EXPECTED if space.expected[clause] else _CLAUSE
