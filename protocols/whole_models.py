"""The ensemble of an endpoint campaign: whole models that settle where the wells did."""

from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np

from ableloop.inference.ensemble.compiled import Compiled
from ableloop.inference.ensemble.searches import Model, search
from ableloop.inference.ensemble.summary import Ensemble, Tally
from ableloop.logic.clauses.candidates import clause_space
from ableloop.logic.clauses.problem import Problem, experiments_of
from ableloop.logic.clauses.tissue import Tissue
from ableloop.logic.records.observations import UNKNOWN, Observation, values_of
from ableloop.protocols.design import Design

_SMALL, _LARGEST = 10, 30  # genes; beyond these the searches cost more time than they are worth
_FEW, _WITH_PRIOR = 96, 100  # wells and genes. A prior keeps the search small, and wells go far
_FULL_SEARCH, _LEAST = 30, 300
"""Read-outs and iterations. With more data each step costs more, so each round takes fewer."""


def worth_fitting(design: Design, observations: Collection[Observation]) -> bool:
    """Whole models say more than single rules where experiments are few, or genes are unread."""
    if design.prior and len(observations) <= _FEW and len(design.genes) <= _WITH_PRIOR:
        return True
    if not _SMALL < len(design.genes) <= _LARGEST:
        return len(design.genes) <= _SMALL
    reads = values_of([seen.after for seen in observations], len(design.genes))
    return bool(np.delete((reads == UNKNOWN).all(axis=0), design.input_positions).any())


def problem_for(design: Design, observations: Collection[Observation]) -> Compiled | None:
    """None until some endpoint has been read."""
    tissue = Tissue(design.genes)
    experiments = experiments_of(observations, len(design.genes))
    return (
        Compiled(Problem(tissue, experiments, **clause_space(tissue, design.prior)))
        if experiments
        else None
    )


def fitted(
    design: Design, compiled: Compiled, earlier: Sequence[Model], executor: Executor
) -> Ensemble:
    """Each search sets out from where it ended the last time."""
    seed = np.random.SeedSequence([design.seed, design.search.seed, compiled.task.read_outs])
    share = min(1, _FULL_SEARCH * (10 if design.prior else 1) / compiled.task.read_outs)
    iterations = max(min(design.search.iterations, _LEAST), int(share * design.search.iterations))
    changes = {"seed": int(seed.generate_state(1)[0]), "keep": 1, "iterations": iterations}
    job, tally = partial(search, compiled.task, design.search.model_copy(update=changes)), Tally()
    starts = [*earlier, *[()] * design.searches][: design.searches]
    for outcome in executor.map(job, range(len(starts)), [None] * len(starts), starts):
        tally.add(outcome)
    return Ensemble(compiled, tally, design.search.threshold)
