"""Single asynchronous runs of a network, each to the attractor that it happens to reach."""

from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ableloop.logic.dynamics.percolation import frozen_in
from ableloop.logic.dynamics.spaces import OFF, ON, Space
from ableloop.logic.dynamics.system import Cube, System, mask_of
from ableloop.logic.dynamics.walks import Walk
from ableloop.logic.errors import InputError
from ableloop.logic.network import Network
from ableloop.logic.records.observations import UNKNOWN, Values, checked_values

_EFFORT = 2_000_000
_FIRST_STEPS, _LONG_STEPS = 8, 100


class Settled(NamedTuple):
    """A row for each run."""

    states: Values
    """A snapshot inside the attractor."""
    oscillating: NDArray[np.bool_]
    """The genes that take both values in it."""
    exact: NDArray[np.bool_]
    """False where the attractor was too large to explore, and a long run stands for it."""


def settle_asynchronously(
    network: Network,
    starts: ArrayLike,
    held: ArrayLike | None,
    generators: Sequence[np.random.Generator],
) -> Settled:
    """Run from each row of `starts`, with its own generator. `held` is as in `Network.step`."""
    states = checked_values(starts, "starts", network.genes)
    holds = np.full_like(states, UNKNOWN)
    holds = holds if held is None else checked_values(held, "held", network.genes)
    if not len(states) == len(holds) == len(generators):
        raise InputError("Give one row of holds and one generator for each start.")
    states = np.where(holds == UNKNOWN, states, holds)
    if (states == UNKNOWN).any():
        raise InputError("A simulation needs the value of every gene.")
    system = _system_of(network)
    found = Settled(states, np.zeros(states.shape, bool), np.ones(len(states), bool))
    for run, generator in enumerate(generators):
        random = Random(int(generator.integers(2**63)))
        walk = Walk(system, _packed(states[run]), _packed(holds[run] == UNKNOWN), random)
        state, oscillating, found.exact[run] = _settled(walk)
        found.states[run] = [state >> gene & 1 for gene in range(len(network.genes))]
        found.oscillating[run] = [oscillating >> gene & 1 for gene in range(len(network.genes))]
    return found


@lru_cache(maxsize=2)
def _system_of(network: Network) -> System:
    return System(network.expressions)


def _packed(row: ArrayLike) -> int:
    return mask_of(np.flatnonzero(row).tolist())


def _settled(walk: Walk) -> tuple[int, int, bool]:
    system = walk.system
    walk.advance(_FIRST_STEPS)
    if not walk.unstable:
        return walk.state, 0, True
    try:
        frozen = frozen_in(system, Cube(system.everything, walk.state), ~walk.free)
        space = Space(system, system.everything & ~frozen.known, frozen, _EFFORT)
        state, states = space.attractor(walk)
        both = (gene for gene, values in space.values_in(states) if values == OFF | ON)
        return state, mask_of(both), True
    except MemoryError:
        moving = walk.lasting_movers(_LONG_STEPS)
        return walk.state, moving, not moving
