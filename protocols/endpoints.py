"""The protocol for endpoints: ask for the holds on which the ensemble's models disagree most."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import combinations, islice, product
from math import comb

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.ensemble.compiled import Compiled
from ableloop.inference.ensemble.searches import Model, search
from ableloop.inference.ensemble.summary import Ensemble, Tally
from ableloop.inference.executors import workers_of
from ableloop.logic.clauses.candidates import clause_space
from ableloop.logic.clauses.problem import Problem, experiments_of
from ableloop.logic.clauses.tissue import Tissue
from ableloop.logic.records.observations import UNKNOWN, Observation, Values, texts_of
from ableloop.protocols.benches.base import Choice, Planned
from ableloop.protocols.benches.forcing import Limits
from ableloop.protocols.design import Design

_ROUND = 8
_MOST_CELLS = 1_000_000
"""Feasible experiments times genes. Beyond this, each round considers a random sample."""
_SHORTLIST = 400
_SETTLED = 0.1
"""What a difference between two models is still worth once the round has one test of it."""


def problem_for(design: Design, observations: Collection[Observation]) -> Compiled | None:
    """None until some endpoint has been read."""
    tissue = Tissue(design.genes)
    experiments = experiments_of(observations, len(design.genes))
    return (
        Compiled(Problem(tissue, experiments, **clause_space(tissue, design.prior)))
        if experiments
        else None
    )


def fitted(design: Design, compiled: Compiled, earlier: Sequence[Model]) -> Ensemble:
    """Each search sets out from where it ended the last time."""
    seed = np.random.SeedSequence([design.seed, design.search.seed, compiled.task.read_outs])
    changes = {"seed": int(seed.generate_state(1)[0]), "keep": 1}
    job, tally = partial(search, compiled.task, design.search.model_copy(update=changes)), Tally()
    starts = [*earlier, *[()] * design.searches][: design.searches]
    with workers_of() as pool:
        for outcome in pool.executor.map(job, range(len(starts)), [None] * len(starts), starts):
            tally.add(outcome)
    return Ensemble(compiled, tally, design.search.threshold)


def plan_holds(
    design: Design,
    compiled: Compiled | None,
    models: Sequence[Model],
    taken: Collection[tuple[str, str]],
    rng: np.random.Generator,
) -> Iterator[Planned]:
    """`taken` has the start and the holds of each experiment that is not to be asked for."""
    choices = list(_feasible(design, rng))
    starts, held = np.array([c.state for c in choices]), np.array([_holds(c) for c in choices])
    keys = zip(texts_of(starts), texts_of(held), strict=True)
    fresh = np.array([at for at, key in enumerate(keys) if key not in taken], np.int64)
    if compiled is None:
        order = [*fresh[:1], *rng.permutation(fresh[1:])]  # the unperturbed system comes first
        for at in order[: design.first_round or _ROUND]:
            yield Planned(choices[at], "A first look at where the system settles")
    elif len(fresh):
        read = compiled.task.runs.read[0]
        ends = compiled.endpoints(models, starts[fresh], held[fresh])[:, :, read]
        for at, genes in islice(_most_telling(ends), design.round_size or _ROUND):
            names = " and ".join(design.genes[read[gene]] for gene in genes)
            yield Planned(choices[fresh[at]], f"The models disagree on {names}")


def _most_telling(ends: NDArray[np.float32]) -> Iterator[tuple[int, list[int]]]:
    """Experiments in turn, each the best at parting the pairs of models that the others do not."""
    shortlist = np.argsort(-ends.var(axis=0).sum(axis=1), kind="stable")[:_SHORTLIST]
    first, second = np.triu_indices(len(ends), 1)
    ends = ends[:, shortlist].transpose(1, 0, 2)
    gaps = abs(ends[:, first] - ends[:, second])
    gaps[gaps < 0.5] = 0
    worth = np.ones(gaps.shape[1:], np.float32)
    while (values := np.tensordot(gaps, worth, 2)).max() > 0:
        best = int(values.argmax())
        by_gene = (gaps[best] * worth).sum(axis=0)
        yield shortlist[best], [g for g in np.argsort(-by_gene, kind="stable")[:2] if by_gene[g]]
        worth[gaps[best] > 0] *= _SETTLED
        gaps[best] = 0


def _feasible(design: Design, rng: np.random.Generator) -> Iterator[Choice]:
    limits, genes, names = Limits.of(design), len(design.genes), list(design.conditions)
    literals = np.flatnonzero(limits.forceable).tolist()
    room = max(_SHORTLIST, _MOST_CELLS // genes // max(1, limits.max_forced - 1)) // len(names)
    for size, condition in product(range(limits.max_forced + 1), range(len(names))):
        for holds in _subsets(literals, size, room, rng):
            held = tuple(sorted(literal % genes for literal in holds))
            if len(set(held)) == size and not limits.forbids(held):
                state = limits.starts[condition].copy()
                for literal in holds:
                    state[literal % genes] = literal // genes
                yield Choice(state, condition=names[condition], held=held)


def _subsets(
    items: list[int], size: int, most: int, rng: np.random.Generator
) -> Iterable[tuple[int, ...]]:
    if comb(len(items), size) <= max(1, most):
        return combinations(items, size)
    drawn = (np.sort(rng.choice(items, size, replace=False)) for _ in range(most))
    return dict.fromkeys(tuple(subset.tolist()) for subset in drawn)


def _holds(choice: Choice) -> Values:
    held, genes = np.full_like(choice.state, UNKNOWN), list(choice.held or ())
    held[genes] = choice.state[genes]
    return held
