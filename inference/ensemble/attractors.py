"""Where each run settles under synchronous updates: 64 cells at a time, in fixed points or cycles.

Cycles are found as by Brent: the state is compared with an anchor that moves on at growing
intervals. A run that has not come round by `MAX_STEPS` is averaged over its last interval.
"""

from typing import NamedTuple

import numpy as np

from ableloop.inference.ensemble.arrays import UNIT, Runs, Scaled, Space
from ableloop.inference.kernels import Counts, Words, bare, helper, kernel

MAX_STEPS = 1024
_ONE = np.uint64(1)


class Scratch(NamedTuple):
    history: Words
    """The states since the anchor."""
    literals: Words
    sides: Words
    """For each slot, the OR of its clauses."""
    defaults: Words
    means: Scaled
    """The result: each node's mean over each run's attractor, from 0 to UNIT."""
    resting: Words
    """The runs that the last model left at a fixed point."""
    rests: Words
    """What those read there. Like models mostly rest alike, and the means then stay as they are."""
    costs: Counts
    """For the scorer to keep a figure for each run in. It is set to -1 when the means change."""


@helper
def scratch_for(runs: Runs) -> Scratch:
    species = runs.start.shape[1]
    return Scratch(
        np.empty((MAX_STEPS // 2 + 2, species), np.uint64),
        np.empty(4 * species, np.uint64),
        np.empty(2 * species, np.uint64),
        np.empty(2 * species, np.uint64),
        np.empty((runs.total, runs.read.shape[1]), np.int32),
        np.zeros(len(runs.start), np.uint64),
        np.zeros((len(runs.start), runs.read.shape[1]), np.uint64),
        np.empty(runs.total, np.int64),
    )


@kernel
def attractor_means(space: Space, runs: Runs, model: Counts) -> Scaled:
    scratch = scratch_for(runs)
    settle(space, runs, model, len(model), scratch)
    return scratch.means


@bare
def settle(space: Space, runs: Runs, model: Counts, size: int, scratch: Scratch) -> None:
    history, defaults, per_word = scratch.history, scratch.defaults, 64 // runs.cells
    for slot in range(len(defaults)):
        defaults[slot] = 0
    for inhibits in 1, 0:  # a node with inhibitors is on by default, unless it has activators
        for at in range(size):
            slot = space.slots[model[at]]
            if slot & 1 == inhibits:
                defaults[slot - inhibits] = np.uint64(0) - np.uint64(inhibits)
    for word in range(len(runs.start)):
        firsts = np.uint64(0)  # each run's first cell stands for it
        for run in range(min(per_word, runs.total - word * per_word)):
            firsts |= _ONE << np.uint64(run * runs.cells)
        for species in range(history.shape[1]):
            history[0, species] = runs.start[word, species]
        unsettled, age = firsts, 0
        for steps in range(1, MAX_STEPS + 1):
            moved, away = _step(space, runs, model, size, scratch, word, age, firsts)
            age, moving = age + 1, _in_any_cell(moved, runs.cells) & unsettled
            cyclic = moving if steps == MAX_STEPS else moving & ~_in_any_cell(away, runs.cells)
            if cyclic:
                _average(runs, scratch, word, cyclic, 1, age + 1)
                unsettled &= ~cyclic
            if moving == cyclic:
                changed = _newly_resting(runs, scratch, word, unsettled, age)
                _average(runs, scratch, word, changed, age, age + 1)
                break
            if age >= max(4, steps // 3):
                for species in range(history.shape[1]):
                    history[0, species] = history[age, species]
                age = 0


@bare
def _step(
    space: Space,
    runs: Runs,
    model: Counts,
    size: int,
    scratch: Scratch,
    word: int,
    age: int,
    firsts: np.uint64,
) -> tuple[np.uint64, np.uint64]:
    """Write the next state. Returns the cells that changed, and those unlike the anchor."""
    history, literals, sides, defaults = scratch[:4]
    count, span = history.shape[1], np.uint64(runs.cells - 1)
    for species in range(count):
        here = history[age, species]
        literals[2 * species], literals[2 * species + 1] = here, ~here
        sides[2 * species], sides[2 * species + 1] = defaults[2 * species], 0
    for species in range(count if span else 0):
        here, lasts = history[age, species], firsts << span
        near = (here << _ONE) & ~firsts | (here >> _ONE) & ~lasts
        if runs.ring:
            near |= (here >> span) & firsts | (here << span) & lasts
        literals[2 * (count + species)], literals[2 * (count + species) + 1] = near, ~near
    last = np.uint64(space.literals.shape[1] - 1)
    for at in range(size):  # the first, last and middle literals are all that most clauses have
        clause = np.uint64(model[at])
        holds = literals[np.uint64(space.literals[clause, 0])]
        holds &= literals[np.uint64(space.literals[clause, last])]
        holds &= literals[np.uint64(space.literals[clause, last >> _ONE])]
        for place in range(1, space.literals.shape[1] - 1 if last > 2 else 0):
            holds &= literals[np.uint64(space.literals[clause, place])]
        sides[np.uint64(space.slots[clause])] |= holds
    moved = away = np.uint64(0)
    for species in range(count):
        old = history[age, species]
        change = (old ^ sides[2 * species] & ~sides[2 * species + 1]) & runs.free[word, species]
        history[age + 1, species] = old ^ change
        moved |= change
        away |= old ^ change ^ history[0, species]
    return moved, away


@bare
def _in_any_cell(flags: np.uint64, cells: int) -> np.uint64:
    """In the bit of each run's first cell."""
    found = flags
    for cell in range(1, cells):
        found |= flags >> np.uint64(cell)
    return found


@bare
def _newly_resting(
    runs: Runs, scratch: Scratch, word: int, resting: np.uint64, age: int
) -> np.uint64:
    """Those of the resting runs that read otherwise under the last model."""
    changed = ~scratch.resting[word]
    for node in range(runs.read.shape[1]):
        reads = scratch.history[age, np.uint64(runs.read[0, node])] >> np.uint64(runs.read[1, node])
        changed |= reads ^ scratch.rests[word, node]
        scratch.rests[word, node] = reads
    scratch.resting[word] = resting
    return np.uint64(changed & resting)


@bare
def _average(
    runs: Runs, scratch: Scratch, word: int, which: np.uint64, start: int, end: int
) -> None:
    per_word, history = 64 // runs.cells, scratch.history
    for run in range(per_word):
        if which >> np.uint64(run * runs.cells) & _ONE:
            means, share = scratch.means[word * per_word + run], UNIT / (end - start)
            scratch.costs[word * per_word + run] = -1
            for node in range(len(means)):
                species = np.uint64(runs.read[0, node])
                lane, ones = np.uint64(run * runs.cells + runs.read[1, node]), np.uint64(0)
                for age in range(start, end):
                    ones += history[age, species] >> lane & _ONE
                means[node] = int(ones * share + 0.5)
