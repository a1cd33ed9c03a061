"""Experiments that were read once the system had settled, and the problem of explaining them."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.logic.clauses.tissue import Clause, Tissue
from ableloop.logic.errors import InputError
from ableloop.logic.records.observations import UNKNOWN, Observation, Values, values_of

Levels = NDArray[np.float64]
"""From 0 to 1, or NaN for unknown."""

MAX_CANDIDATES = 200_000


class Experiment(NamedTuple):
    """With one start, each of `targets` is a replicate. With several, they are not paired: the
    attractors that the starts reach should be the targets, in the same proportions.
    """

    name: str
    starts: Values
    held: Values
    targets: Levels


@dataclass(frozen=True)
class Problem:
    """Every model has the `base` clauses and adds some `candidates`, the weightier the sooner."""

    tissue: Tissue
    experiments: Sequence[Experiment]
    candidates: Mapping[Clause, float]
    base: Sequence[Clause] = ()
    expected: Sequence[Clause] = ()
    """Candidates that prior knowledge requires. They are kept wherever the data allow."""
    averages: bool = False
    """Whether a target between 0 and 1 is an average over a cycle, not a steady level."""
    settings: Mapping[str, object] = field(default_factory=dict)
    """Settings of the search that came with the problem."""
    notes: tuple[str, ...] = ()
    """What was assumed or skipped in reading it."""
    units: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """What a node reads when off and on, where its levels were turned into 0 and 1."""


def check_count(candidates: Sized) -> None:
    if len(candidates) > MAX_CANDIDATES:
        raise InputError(
            f"There are over {MAX_CANDIDATES:,} candidate clauses. "
            "Give a prior that allows fewer regulators."
        )


def experiments_of(observations: Iterable[Observation], nodes: int) -> list[Experiment]:
    """The endpoints among these. Unknown starting values are off."""
    found = []
    for seen in observations:
        before, after, held = values_of([seen.before, seen.after, seen.held or "?" * nodes], nodes)
        if seen.kind == "endpoint" and (after != UNKNOWN).any():
            targets = np.where(after == UNKNOWN, np.nan, after)
            found.append(Experiment(seen.id, before.clip(0)[None], held, targets[None]))
    return found
