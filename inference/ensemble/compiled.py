"""A problem together with its arrays: scoring its models, naming them and predicting with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.ensemble.arrays import UNIT, Task, clauses_of, runs_of, task_of
from ableloop.inference.ensemble.attractors import attractor_means
from ableloop.inference.ensemble.searches import Model
from ableloop.inference.ensemble.similarity import cost_of
from ableloop.inference.kernels import Counts
from ableloop.logic.clauses.problem import Problem
from ableloop.logic.clauses.tissue import Clause, Signal
from ableloop.logic.errors import InputError
from ableloop.logic.records.ensemble_report import Forecast
from ableloop.logic.records.observations import UNKNOWN, Values


@dataclass(frozen=True)
class Compiled:
    """A problem that models can be scored on and simulated in."""

    problem: Problem

    @cached_property
    def task(self) -> Task:
        return task_of(self.problem)

    @cached_property
    def clauses(self) -> list[Clause]:
        return clauses_of(self.problem)

    @cached_property
    def _numbers(self) -> dict[Clause, int]:
        return {clause: at for at, clause in enumerate(self.clauses) if at >= self.task.space.base}

    def texts(self, model: Model) -> list[str]:
        return [self.problem.tissue.text(self.clauses[at]) for at in model]

    def model(self, texts: Sequence[str]) -> Model:
        """The inverse of `texts`. Clauses that are not candidates here are left out."""
        numbers = (self._numbers.get(self.problem.tissue.clause(text)) for text in texts)
        return tuple(sorted(number for number in numbers if number is not None))

    def with_base(self, model: Model) -> Counts:
        return np.array([*range(self.task.space.base), *model], np.int64)

    def signs(self, model: Model) -> dict[tuple[int, int], str]:
        """By source and target. An input that merely keeps its value has no edge."""
        found: dict[tuple[int, int], str] = {}
        for at in self.with_base(model):
            clause = self.clauses[at]
            if at < self.task.space.base and clause.signals == (Signal(clause.target),):
                continue
            for source, sign in clause.effects():
                pair = source, clause.target
                found[pair] = sign if found.get(pair, sign) == sign else "?"
        return found

    def cost(self, model: Model) -> int:
        return cost_of(self.task, self.with_base(model))

    def endpoints(
        self, models: Sequence[Model], starts: Values, held: Values
    ) -> NDArray[np.float32]:
        """Shape (models, runs, nodes): each node's mean over the attractor."""
        tissue, space = self.problem.tissue, self.task.space
        runs = runs_of(tissue, starts, held, np.arange(len(tissue.nodes)))
        means = [attractor_means(space, runs, self.with_base(model)) for model in models]
        return np.array(means, np.float32) / np.float32(UNIT)

    def setting(self, values: Mapping[str, bool], default: Values | None = None) -> Values:
        """A state from names of nodes, or of species in every cell."""
        tissue = self.problem.tissue
        state = np.full(len(tissue.nodes), UNKNOWN, np.int8) if default is None else default.copy()
        for name, value in values.items():
            if value not in (0, 1):
                raise InputError(f"{name} is {value!r}. Use True or False.")
            state[tissue.nodes_named(name)] = value
        return state

    def forecast(
        self, models: Sequence[Model], hold: Mapping[str, bool], start: Mapping[str, bool]
    ) -> dict[str, Forecast]:
        """Nodes that `start` does not name start as in the first experiment."""
        first = self.setting(start, self.problem.experiments[0].starts[0])
        means = self.endpoints(models, first[None], self.setting(hold)[None]).mean(axis=(0, 1))
        return {
            node: Forecast(value=on > 0.5, agreement=round(max(on, 1 - on), 4))
            for node, on in zip(self.problem.tissue.nodes, means.tolist(), strict=True)
        }
