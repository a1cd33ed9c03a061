"""One independent search. Its result depends only on the task, the settings and its number."""

from threading import Timer
from typing import NamedTuple

import numpy as np

from ableloop.inference.ensemble.annealing import anneal
from ableloop.inference.ensemble.arrays import Task
from ableloop.inference.ensemble.moves import BEST, COUNT, DONE, HALT, Finds, Limits
from ableloop.inference.ensemble.pruning import prune
from ableloop.inference.ensemble.settings import Search
from ableloop.inference.ensemble.tree_search import Tactics, tree_search
from ableloop.inference.kernels import Counts

_CLAUSES_A_SPECIES = 6

Model = tuple[int, ...]
"""The numbers of a model's clauses beyond the base, in order."""


class Found(NamedTuple):
    cost: int
    model: Model
    pruned_cost: int
    pruned: Model


class Outcome(NamedTuple):
    number: int
    iterations: int
    found: list[Found]
    """Best first, and among equals the one that is smallest when pruned."""


def search(
    task: Task, settings: Search, number: int, seconds: float | None = None, start: Model = ()
) -> Outcome:
    """`seconds` cuts it short. `start` is a model to set out from."""
    space, limits = task.space, _limits(task, settings)
    state = np.random.SeedSequence([settings.seed, number]).generate_state(2).view(np.uint64)
    first = [*range(space.base), *start][: limits.most]
    model = np.array(first + [-1] * (limits.most + 1 - len(first)), np.int64)
    finds = Finds(
        np.empty((settings.keep, len(model)), np.int64),
        np.empty(settings.keep, np.int64),
        np.zeros(64 * settings.keep, np.int64),
        np.zeros(4, np.int64),
    )
    finds.status[BEST] = 1 << 62
    alarm = Timer(seconds or 0, finds.status.__setitem__, (HALT, 1))
    if seconds is not None:
        alarm.start()
    try:
        if settings.strategy == "annealing":
            anneal(task, model, len(first), limits, state, finds)
        else:
            tree_search(task, model, len(first), limits, _tactics(settings), state, finds)
    finally:
        alarm.cancel()
    models = finds.models[: finds.status[COUNT]]
    sizes = (models >= 0).sum(axis=1)
    raw = _as_tuples(models, sizes, space.base)
    for row, clauses in zip(models, raw, strict=True):  # so that a model always prunes alike
        row[space.base : space.base + len(clauses)] = clauses
    costs = prune(task, models, sizes, limits).tolist()
    found = set(map(Found, finds.costs.tolist(), raw, costs, _as_tuples(models, sizes, space.base)))
    ranked = sorted(found, key=lambda one: (one.pruned_cost, len(one.pruned), one))
    return Outcome(number, int(finds.status[DONE]), ranked)


def _limits(task: Task, settings: Search) -> Limits:
    space, most, threshold = task.space, settings.max_clauses, settings.threshold
    most = _CLAUSES_A_SPECIES * len(space.bounds) if most is None else most
    return Limits(
        least=space.base + settings.min_clauses,
        most=min(space.base + max(most, settings.min_clauses), len(space.slots)),
        regulators=settings.max_regulators,
        iterations=settings.iterations,
        floor=task.floor,
        threshold=-1 if threshold is None else task.cost_at(threshold),
    )


def _tactics(s: Search) -> Tactics:
    return Tactics(s.exploration, s.stop_prior, s.step_iterations, s.rave, s.nested, s.retain)


def _as_tuples(models: Counts, sizes: Counts, base: int) -> list[Model]:
    rows = zip(models.tolist(), sizes.tolist(), strict=True)
    return [tuple(sorted(row[base:size])) for row, size in rows]
