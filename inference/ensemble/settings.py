"""How an ensemble is searched for."""

from typing import Literal, Self

from pydantic import Field, model_validator

from ableloop.logic.records.base import Record


class Search(Record):
    """Clauses are counted without the base's. The settings from `exploration` on are for `mcts`."""

    strategy: Literal["annealing", "mcts"] = "annealing"
    seed: int = Field(default=0, ge=0, lt=2**63)
    iterations: int = Field(default=50_000, ge=1, le=10_000_000)
    threshold: float | None = Field(default=None, ge=0, le=1)
    keep: int = Field(default=20, ge=1, le=100_000)
    min_clauses: int = Field(default=0, ge=0)
    max_clauses: int | None = Field(default=None, ge=0)
    max_regulators: int = Field(default=12, ge=1)
    exploration: float = Field(default=0.05, ge=0)
    stop_prior: float = Field(default=0.4, gt=0, le=1)
    step_iterations: int = Field(default=500, ge=0)
    rave: float = Field(default=250.0, ge=0)
    nested: bool = True
    retain: bool = True

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.max_clauses is not None and self.max_clauses < self.min_clauses:
            raise ValueError("max_clauses is below min_clauses")
        return self
