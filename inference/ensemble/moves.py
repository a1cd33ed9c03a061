"""What both strategies share: drawing clauses, the limits on a model, and keeping what is found."""

from typing import NamedTuple

import numpy as np

from ableloop.inference.ensemble.arrays import Space
from ableloop.inference.kernels import Counts, Words, bare, mix

BEST, COUNT, DONE, HALT = range(4)
"""The places in `Finds.status`. Another thread may set HALT."""


class Limits(NamedTuple):
    """`least` and `most` count a model's clauses, those of the base included."""

    least: int
    most: int
    regulators: int
    iterations: int
    floor: int
    threshold: int
    """Models that cost this or less are kept. If none does, the best are."""


class Finds(NamedTuple):
    """Distinct models, each padded with -1. `seen` is a hash table of their keys."""

    models: Counts
    costs: Counts
    seen: Counts
    status: Counts


@bare
def uniform(state: Words) -> float:
    """SplitMix64, so that a seed gives the same search on any machine."""
    state[0] += np.uint64(1)
    return (mix(np.int64(state[0])) >> 9) / 2.0**53  # type: ignore[arg-type]


@bare
def draw(space: Space, first: int, end: int, state: Words) -> int:
    """A candidate from this range, by weight."""
    cumulative = space.cumulative
    point = cumulative[first] + uniform(state) * (cumulative[end] - cumulative[first])
    while end - first > 1:
        middle = (first + end) >> 1
        first, end = (middle, end) if cumulative[middle] <= point else (first, middle)
    return first


@bare
def allowed(space: Space, model: Counts, size: int, clause: int, limits: Limits) -> bool:
    """Whether it is new, leaves no source both activating and inhibiting, and is within limits."""
    slots, literals, named = space.slots, space.literals, literals_in(space, clause)
    for at in range(size):
        other = model[at]
        if slots[other] >> 1 != slots[clause] >> 1:
            continue
        if other == clause:
            return False
        named += literals_in(space, other)
        for i in range(literals.shape[1]):
            for j in range(literals.shape[1]):
                if literals[other, i] ^ literals[clause, j] == (slots[other] ^ slots[clause]) ^ 1:
                    return False
    if size >= limits.most:
        return False
    return (
        named <= limits.regulators or _regulators(space, model, size, clause) <= limits.regulators
    )


@bare
def literals_in(space: Space, clause: int) -> int:
    count = 1
    for place in range(1, space.literals.shape[1]):
        count += space.literals[clause, place] != space.literals[clause, 0]
    return count


@bare
def _regulators(space: Space, model: Counts, size: int, clause: int) -> int:
    """The distinct signals of the clause's target, counted in rising order."""
    count, last, model[size] = 0, -1, clause
    while True:
        lowest = 1 << 60
        for at in range(size + 1):
            if space.slots[model[at]] >> 1 == space.slots[clause] >> 1:
                for literal in space.literals[model[at]]:
                    lowest = min(lowest, literal >> 1) if literal >> 1 > last else lowest
        if lowest == 1 << 60:
            return count
        count, last = count + 1, lowest


@bare
def record(finds: Finds, model: Counts, size: int, cost: int, limits: Limits) -> bool:
    """Count one scored model, and keep it if it is good and new. Returns whether to go on."""
    models, costs, seen, status = finds
    status[DONE] += 1
    best = status[BEST]
    if size >= limits.least and cost <= max(best, limits.threshold):
        if cost < best and best > limits.threshold:
            status[COUNT] = 0
        elif cost < best and status[COUNT] == len(costs):
            status[COUNT] -= 1  # there is always room for a new best
        status[BEST] = min(best, cost)
        if status[COUNT] < len(costs) and _is_new(seen, model, size, not status[COUNT]):
            for at in range(models.shape[1]):
                models[status[COUNT], at] = model[at] if at < size else -1
            costs[status[COUNT]] = cost
            status[COUNT] += 1
    full = status[BEST] <= limits.floor and status[COUNT] == len(costs)
    return not (full or status[HALT] or status[DONE] >= limits.iterations)


@bare
def _is_new(seen: Counts, model: Counts, size: int, forget: bool) -> bool:
    """A table that forgets on a collision. The rare repeat that follows is removed later."""
    key = 1
    for at in range(size):
        key ^= mix(model[at])
    new, seen[key % len(seen)] = seen[key % len(seen)] != key, key
    return bool(new or forget)
