"""The settings that decide what is asked and what is certified."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from ableloop.logic.claims import Record
from ableloop.logic.genes import checked_genes
from ableloop.logic.rule import DEFAULT_MAX_REGULATORS, MAX_REGULATORS

MAX_ROUND_SIZE = 100_000


class Design(Record):
    genes: tuple[str, ...]
    seed: int = Field(0, ge=0, lt=2**63)
    protocol: Literal["default", "paper"] = "default"
    proposer: Literal["search"] = "search"
    budget: int | None = Field(None, ge=0)
    risk: float = Field(0.003, ge=1e-6, le=0.1)
    max_regulators: int = Field(DEFAULT_MAX_REGULATORS, ge=1, le=MAX_REGULATORS)
    first_round: int | None = Field(None, ge=1, le=MAX_ROUND_SIZE)
    round_size: int | None = Field(None, ge=1, le=MAX_ROUND_SIZE)
    plate_wells: Literal[96, 384] = 96
    skip_edge: bool = False
    controls: int = Field(0, ge=0, le=48)
    replicates: int = Field(1, ge=1, le=12)

    _check_genes = field_validator("genes", mode="before")(checked_genes)

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        if self.round_size is not None and self.round_size < self.controls + self.replicates:
            raise ValueError(
                "round_size must leave room for the controls and one set of replicates"
            )
        return self
