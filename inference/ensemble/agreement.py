"""Whether independent searches agree so well that more of them would add little."""

import numpy as np

from ableloop.inference.ensemble.compiled import Compiled
from ableloop.inference.ensemble.summary import Tally
from ableloop.logic.clauses.problem import Problem
from ableloop.logic.records.ensemble_report import SEVERAL_MEMBERS
from ableloop.logic.records.observations import Values

_PROBES = 256
_DISPUTED = 0.01
"""The share of predictions on which the models may differ."""


def searches_agree(compiled: Compiled, tally: Tally) -> bool:
    """Several have reached the very same lowest error, and their models also predict alike.

    An equal error is not enough: where data are few, quite different models all fit perfectly.
    """
    lowest = min((best.pruned_cost for best in tally.bests.values()), default=None)
    models = [best.pruned for best in tally.bests.values() if best.pruned_cost == lowest]
    if len(models) < SEVERAL_MEMBERS:
        return False
    starts, held = _untried_conditions(compiled.problem)
    if not len(starts):
        return False
    read = ~np.isnan(np.concatenate([one.targets for one in compiled.problem.experiments]))
    predictions = compiled.endpoints(models, starts, held)[:, :, read.any(axis=0)]
    return bool((predictions != predictions[0]).any(axis=0).mean() <= _DISPUTED)


def _untried_conditions(problem: Problem) -> tuple[Values, Values]:
    """New mixtures of the treatments: each node starts and is held as in some experiment."""
    tried = np.array([(start, one.held) for one in problem.experiments for start in one.starts])
    picks = np.random.default_rng(0).integers(len(tried), size=(_PROBES, 1, tried.shape[2]))
    mixed, known = np.take_along_axis(tried, picks, axis=0), {one.tobytes() for one in tried}
    new = mixed[[one.tobytes() not in known for one in mixed]]
    return new[:, 0], new[:, 1]
