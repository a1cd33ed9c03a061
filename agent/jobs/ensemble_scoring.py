"""The scorecard of an ensemble: search again without some conditions, and predict those."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np

from ableloop.inference.ensemble.compiled import Compiled
from ableloop.inference.ensemble.levels import fitted_levels, wells_of
from ableloop.inference.ensemble.searches import Outcome, search
from ableloop.inference.ensemble.settings import Search
from ableloop.inference.graded.conditions import Floats
from ableloop.inference.graded.holdout import Rows, folds_of, scorecard_of
from ableloop.logic.clauses.problem import Problem
from ableloop.logic.records.scores import Scorecard


def ensemble_scorecard(
    problem: Problem, settings: Search, executor: Executor, searches: int, seconds: float | None
) -> Scorecard | None:
    """`searches` are for each fold, and `seconds` for each search. An experiment with several
    starts has no one answer to be scored on, so it is never held out.
    """
    paired = [one for one in problem.experiments if len(one.starts) == 1]
    if not paired:
        return None
    unpaired = [one for one in problem.experiments if len(one.starts) > 1]
    starts, held, targets = wells_of(paired)
    owner = np.repeat(range(len(paired)), [len(one.targets) for one in paired])
    only_best = settings.model_copy(update={"keep": 1, "threshold": None})

    def begin(unseen: Rows) -> tuple[Compiled, Iterator[Outcome]]:
        seen = [paired[at] for at in np.unique(owner[~unseen])]
        compiled = Compiled(replace(problem, experiments=seen + unpaired))
        run = partial(search, compiled.task, only_best, seconds=seconds)
        return compiled, executor.map(run, range(searches))

    conditions = np.hstack([held, starts])
    folds = {unseen.tobytes(): begin(unseen) for unseen in folds_of(conditions)}  # side by side

    def predict(unseen: Rows) -> Floats:
        compiled, outcomes = folds[unseen.tobytes()]
        models = [found.pruned for outcome in outcomes for found in outcome.found[:1]]
        if not models:
            return np.full(targets[unseen].shape, np.nan)
        levels = compiled.endpoints(models, starts[unseen], held[unseen]).mean(axis=0, dtype=float)
        for node, (off, on) in fitted_levels(compiled, models).items():
            at = problem.tissue.nodes.index(node)
            levels[:, at] = off + (on - off) * levels[:, at]
        return np.asarray(levels)

    return scorecard_of(conditions, targets, predict)
