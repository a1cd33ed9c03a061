"""What graded nodes read when an ensemble's models have them off and on."""

from collections.abc import Sequence

import numpy as np

from ableloop.inference.ensemble.compiled import Compiled
from ableloop.inference.ensemble.searches import Model
from ableloop.inference.graded.conditions import Floats
from ableloop.inference.graded.holdout import is_boolean
from ableloop.logic.clauses.problem import Experiment
from ableloop.logic.records.observations import UNKNOWN, Values


def wells_of(experiments: Sequence[Experiment]) -> tuple[Values, Values, Floats]:
    """Starts, holds and free read-outs, with a row for each replicate. Each has one start."""
    repeats = [len(one.targets) for one in experiments]
    starts = np.repeat([one.starts[0] for one in experiments], repeats, axis=0)
    held = np.repeat([one.held for one in experiments], repeats, axis=0)
    targets = np.concatenate([one.targets for one in experiments])
    return starts, held, np.where(held == UNKNOWN, targets, np.nan)


def fitted_levels(compiled: Compiled, models: Sequence[Model]) -> dict[str, tuple[float, float]]:
    """The mean read-out where the models say off, and on. A state never seen reads 0, or 1."""
    problem = compiled.problem
    paired = [one for one in problem.experiments if len(one.starts) == 1]
    if problem.averages or not paired:
        return {}
    starts, held, targets = wells_of(paired)
    graded = [at for at, column in enumerate(targets.T) if not is_boolean(column)]
    if not graded:
        return {}
    on, levels = compiled.endpoints(models, starts, held).mean(axis=0), {}
    for at in graded:
        read = ~np.isnan(targets[:, at])
        shares, values = on[read, at], targets[read, at]
        levels[problem.tissue.nodes[at]] = _mean(values, 1 - shares, 0), _mean(values, shares, 1)
    return levels


def _mean(values: Floats, weights: Floats, default: float) -> float:
    return float(np.average(values, weights=weights)) if weights.any() else default
