"""What is asked of an oracle: as the log keeps it, and as a user or an oracle sees it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ableloop.logic.records.instructions import instruction
from ableloop.logic.records.observations import Kind, Observation

Role = Literal["experiment", "replicate", "control"]

CAMPAIGN_TAG = re.compile(r"C-([0-9A-F]{6}){1,2}", re.I)
"""Twelve random digits. Campaigns of the first release have six."""
QUERY_ID = re.compile(r"Q\d+(-\d+)?", re.I)
"""The ids that a campaign issues. Spreadsheets take them for neither numbers nor dates."""


@dataclass(frozen=True, slots=True)
class Request:
    """`before` has a character for each gene; `record` names the row of a recorded table."""

    id: str
    before: str
    why: str
    role: Role = "experiment"
    plate: str = ""
    well: str = ""
    record: str | None = None
    condition: str | None = None
    forced: tuple[int, ...] = ()
    kind: Kind = "step"
    inputs: tuple[int, ...] = ()
    random: bool = False
    """Whether its state was drawn at random, from all that the oracle can set up."""

    def was_followed(self, seen: Observation) -> bool:
        return seen.before == self.before and seen.held == self.held

    @property
    def held(self) -> str:
        """As in an observation. For an endpoint, the forced genes are held throughout."""
        if self.kind == "step" or not self.forced:
            return ""
        return "".join(x if gene in self.forced else "?" for gene, x in enumerate(self.before))


@dataclass(frozen=True)
class Query:
    """Set every gene as in `before`, let the system update once, and read every gene.

    For an endpoint, keep the `held` genes so, and read once the system has settled.
    """

    id: str
    before: dict[str, bool]
    round: int = 0
    why: str = ""
    role: Role = "experiment"
    plate: str = ""
    well: str = ""
    record: str | None = None
    campaign: str = ""
    condition: str | None = None
    forced: dict[str, bool] = field(default_factory=dict)
    """In a lab with named conditions, the genes in which `before` differs from `condition`."""
    kind: Kind = "step"
    inputs: dict[str, bool] = field(default_factory=dict)
    """There, the genes that are set freely in every well. They stand in `before` too."""

    @classmethod
    def of(
        cls, request: Request, genes: Sequence[str], asked_in: int = 0, campaign: str = ""
    ) -> "Query":
        values = zip(genes, request.before, strict=True)
        return cls(
            request.id,
            {gene: value == "1" for gene, value in values if value != "?"},
            asked_in,
            request.why,
            request.role,
            request.plate,
            request.well,
            request.record,
            campaign,
            request.condition,
            {genes[gene]: request.before[gene] == "1" for gene in request.forced},
            request.kind,
            {genes[gene]: request.before[gene] == "1" for gene in request.inputs},
        )

    @property
    def held(self) -> dict[str, bool]:
        return self.forced if self.kind == "endpoint" else {}

    @property
    def do(self) -> str:
        """Only what must be done, in words. Empty where every gene is set."""
        verb = "hold" if self.kind == "endpoint" else "force"
        return (
            ""
            if self.condition is None
            else instruction(self.condition, self.inputs, self.forced, verb)
        )
