"""How good an answer is: the ranked edges, and the error on results that the model had not seen."""

from typing import Literal

from ableloop.logic.records.base import Record


class Edge(Record):
    source: str
    target: str
    sign: Literal["+", "-", "?"]
    score: float


class Baselines(Record):
    """The same error for two plain predictors."""

    mean: float
    additive: float


class Scorecard(Record):
    values: int
    error: float
    """The mean squared error. For 0 and 1, the share of values that were wrong."""
    baselines: Baselines
