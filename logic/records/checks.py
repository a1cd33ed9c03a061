"""How a model fares against recorded experiments."""

from typing import Literal

from ableloop.logic.records.base import Record

Change = Literal["flip", "drop", "add", "refit"]


class Repair(Record):
    change: Change
    gene: str | None
    """The gene whose literal is flipped, dropped or added."""
    rule: str
    tested: int
    against: list[str]


class RuleCheck(Record):
    rule: str
    hypothesis: Literal["untested", "holds", "refuted"]
    tested: int
    """The rows in which the gene was free and read, and enough of its regulators are known."""
    against: list[str]
    repairs: list[Repair]
    """For a refuted rule, a few that fit equally well, the smallest first."""


class ModelCheck(Record):
    """Each of the table's `rows` is either `used` or in `skipped`."""

    rows: int
    used: int
    skipped: dict[str, str]
    """The reason for each row, or other part of the table, that tests no rule."""
    values: int
    agreement: float
    """The share of the tested `values` that equal their rules."""
    noise: float
    genes: dict[str, RuleCheck]

    def refuted(self) -> list[str]:
        return [name for name, gene in self.genes.items() if gene.hypothesis == "refuted"]
