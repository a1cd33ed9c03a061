"""From independent searches to an ensemble: what its members share, and how they differ.

Models from one search are near copies. So each search has one vote: its best model, pruned.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ableloop.inference.ensemble.arrays import UNIT
from ableloop.inference.ensemble.compiled import Compiled
from ableloop.inference.ensemble.levels import fitted_levels
from ableloop.inference.ensemble.searches import Found, Model, Outcome
from ableloop.logic.errors import InputError
from ableloop.logic.expression import Expression, quoted
from ableloop.logic.records.ensemble_report import (
    MANY_MEMBERS,
    SEVERAL_MEMBERS,
    Cluster,
    EnsembleReport,
    Forecast,
    Interaction,
    LevelForecast,
    Mechanism,
    ReadOut,
)
from ableloop.logic.records.scores import Edge, Scorecard, ranked

_TOLERANCE = 0.02
"""With no threshold, a member's error may exceed the best one by this share."""
_OUTSIDER = 0.1
"""For edges, the vote of a search that is no member: enough to be listed, and little more."""
_DOUBT = 0.05
_MOST_CLUSTERS, _MOST_CLUSTERED, _APART = 6, 1000, 0.5


@dataclass
class Tally:
    """The searches so far. Models are counted by their hashes, so that millions fit in memory."""

    bests: dict[int, Found] = field(default_factory=dict)
    iterations: dict[int, int] = field(default_factory=dict)
    models: set[int] = field(default_factory=set)
    pruned: set[int] = field(default_factory=set)

    def add(self, outcome: Outcome) -> None:
        self.iterations[outcome.number] = outcome.iterations
        if outcome.found:
            self.bests[outcome.number] = outcome.found[0]
        for found in outcome.found:
            self.count(found)

    def count(self, found: Found) -> None:
        self.models.add(hash(found.model))
        self.pruned.add(hash(found.pruned))


@dataclass(frozen=True)
class Ensemble:
    compiled: Compiled
    tally: Tally
    threshold: float | None = None
    scorecard: Scorecard | None = None

    @cached_property
    def members(self) -> list[Model]:
        """Best first. Among equals, the one that has most of the prior, and then the smallest."""
        expected = self.compiled.task.space.expected
        order = sorted(
            (cost, -expected[list(model)].sum(), len(model), model)
            for _, _, cost, model in self.tally.bests.values()
        )
        if not order:
            raise InputError("No model was found within the limits. Lower `min_clauses`.")
        worst = order[0][0] * (1 + _TOLERANCE)
        if self.threshold is not None:
            worst = max(order[0][0], self.compiled.task.cost_at(self.threshold))
        return [model for cost, _, _, model in order if cost <= worst]

    def predict(
        self, hold: Mapping[str, bool], start: Mapping[str, bool] | None = None
    ) -> dict[str, Forecast]:
        """Where each node settles under a new perturbation, and how far the members agree."""
        forecasts = self.compiled.forecast(self.members, hold, start or {})
        for node, (off, on) in self.levels.items():
            one = forecasts[node]
            level = off + (on - off) * (one.agreement if one.value else 1 - one.agreement)
            forecasts[node] = LevelForecast(**one.model_dump(), level=level)
        return forecasts

    @cached_property
    def levels(self) -> dict[str, tuple[float, float]]:
        """What each graded node reads when it is off and on, in the user's units."""
        levels = fitted_levels(self.compiled, self.members)
        for node, (low, high) in self.compiled.problem.units.items():
            off, on = (low + (high - low) * share for share in levels.get(node, (0, 1)))
            levels[node] = off, on
        return levels

    def expressions(self, model: Model) -> list[Expression]:
        clauses = (self.compiled.clauses[at] for at in self.compiled.with_base(model))
        return self.compiled.problem.tissue.expressions(clauses)

    @cached_property
    def report(self) -> EnsembleReport:
        task, problem, best = self.compiled.task, self.compiled.problem, self.members[0]
        clauses = [self.compiled.clauses[at] for at in self.compiled.with_base(best)]
        edges = {(clause.target, effect) for clause in clauses for effect in clause.effects()}
        lacking = [c for c in problem.expected if (c.target, *c.effects()) not in edges]
        return EnsembleReport(
            best=self.mechanism(best),
            ceiling=task.similarity(task.floor),
            read_outs=task.read_outs,
            searches=len(self.tally.iterations),
            iterations=sum(self.tally.iterations.values()),
            members=len(self.members),
            models=len(self.tally.models),
            pruned_models=len(self.tally.pruned),
            interactions=self._interactions(),
            clusters=[
                Cluster(share=share, representative=self.mechanism(model))
                for share, model in self.clusters
            ],
            against_prior=list(map(problem.tissue.text, lacking)),
            notes=[*problem.notes, *self._caution()],
            edges=self._edges(),
            scorecard=self.scorecard,
        )

    def _caution(self) -> list[str]:
        count = len(self.members)
        if count < SEVERAL_MEMBERS:
            return [
                f"With fewer than {SEVERAL_MEMBERS} members, their agreement means nothing. "
                "Run more searches, or longer ones."
            ]
        if count < MANY_MEMBERS:
            return [
                f"What all {count} members share may still be missing from up to "
                f"{1 - _DOUBT ** (1 / count):.0%} of the models that further searches would find. "
                "Run more searches before you rely on a single interaction or prediction."
            ]
        return []

    def _edges(self) -> list[Edge]:
        """Each one's share of the votes, with one more vote against so that none is certain."""
        compiled, members = self.compiled, set(self.members)
        votes, total = dict[tuple[int, int], dict[str, float]](), 1.0
        for model in sorted(found.pruned for found in self.tally.bests.values()):
            vote = 1.0 if model in members else _OUTSIDER
            total += vote
            for pair, sign in compiled.signs(model).items():
                signs = votes.setdefault(pair, {})
                signs[sign] = signs.get(sign, 0) + vote
        names = compiled.problem.tissue.species
        return ranked(
            (names[source], names[target], max(by, key=by.__getitem__), sum(by.values()) / total)
            for (source, target), by in sorted(votes.items())
        )

    def mechanism(self, model: Model) -> Mechanism:
        """Where an experiment has several starts, a target is set beside its nearest attractor."""
        compiled, problem = self.compiled, self.compiled.problem
        experiments, nodes = problem.experiments, problem.tissue.nodes
        sizes = [len(one.starts) for one in experiments]
        starts = np.concatenate([one.starts for one in experiments])
        held = np.repeat([one.held for one in experiments], sizes, axis=0)
        reached = np.split(compiled.endpoints([model], starts, held)[0], np.cumsum(sizes)[:-1])
        missed, squares = [], 0.0
        for one, means in zip(experiments, reached, strict=True):
            for levels in one.targets:
                nearest = means[np.nansum(abs(means - levels), axis=1).argmin()]
                errors = abs(nearest - levels)
                squares += np.nansum(errors**2)
                least = 0 if problem.averages else np.minimum(levels, 1 - levels)
                missed += [
                    ReadOut(
                        experiment=one.name,
                        node=nodes[at],
                        observed=levels[at],
                        predicted=round(float(nearest[at]), 4),
                    )
                    for at in np.flatnonzero(abs(errors - least) > 1e-4)
                ]
        names = list(map(quoted, nodes))
        return Mechanism(
            similarity=compiled.task.similarity(compiled.cost(model)),
            mean_squared_error=squares / compiled.task.read_outs,
            clauses=compiled.texts(model),
            rules={n: e.text(names) for n, e in zip(nodes, self.expressions(model), strict=True)},
            missed=missed,
        )

    def _interactions(self) -> list[Interaction]:
        counts, losses, cost = Counter[int](), Counter[int](), self.compiled.cost
        for model, votes in Counter(self.members).items():
            own = cost(model)
            for at, clause in enumerate(model):
                counts[clause] += votes
                losses[clause] += votes * (cost(model[:at] + model[at + 1 :]) - own)
        return [
            Interaction(
                clause=self.compiled.texts((clause,))[0],
                frequency=counts[clause] / len(self.members),
                effect=losses[clause] / counts[clause] / UNIT / self.compiled.task.read_outs,
            )
            for clause in sorted(counts, key=lambda c: (-counts[c], -losses[c], c))
        ]

    @cached_property
    def clusters(self) -> list[tuple[float, Model]]:
        """Each cluster's share and its most central member, by Jaccard distance between clauses."""
        return _clustered(self.members[:: 1 + len(self.members) // _MOST_CLUSTERED])


def _clustered(models: Sequence[Model]) -> list[tuple[float, Model]]:
    if len(set(models)) == 1:
        return [(1.0, models[0])]
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import pdist, squareform

    used = sorted({clause for model in models for clause in model})
    distances = pdist([np.isin(used, model) for model in models], "jaccard")
    tree, square, found = ward(distances), squareform(distances), []
    height = max([_APART, *tree[-_MOST_CLUSTERS:, 2][: len(tree) >= _MOST_CLUSTERS]])
    labels = fcluster(tree, height, "distance")
    for group in (np.flatnonzero(labels == label) for label in np.unique(labels)):
        centre = group[square[np.ix_(group, group)].sum(axis=1).argmin()]
        found.append((len(group) / len(models), models[centre]))
    return sorted(found, key=lambda cluster: -cluster[0])
