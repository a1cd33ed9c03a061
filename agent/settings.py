"""All of a campaign's settings, and `campaign.toml`, where a user edits them."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

import tomli_w
from pydantic import Field, field_validator, model_validator

from ableloop.agent.pacing import Pacing
from ableloop.inference.search.registry import proposer_named
from ableloop.logic.clauses.candidates import clause_space
from ableloop.logic.clauses.tissue import Tissue
from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import read_toml
from ableloop.logic.records.thresholds import ThresholdChoice, ThresholdChoices, choices_by_gene
from ableloop.logic.validation import validated
from ableloop.protocols.design import Design

MAX_CAMPAIGN_GENES = 5000
"""Each gene is audited against every other, so memory grows with the square."""

LAB_DEFAULTS: dict[str, Any] = {"share_back": 0.9, "noise": "estimate"}
"""Where `ableloop init` differs from `Campaign.create`."""

_PRIVATE = {"database", "log_name", "oracle_options"}
"""These may hold passwords, and may differ from host to host. They stay out of the log."""


class Settings(Pacing, Design):
    thresholds: ThresholdChoices = Field(
        None, description='a number, [low, high] or "fit", for all genes or for each by name'
    )
    oracle: str = "lab"
    database: str | None = Field(None, repr=False)
    log_name: str | None = None
    oracle_options: dict[str, Any] = Field(default_factory=dict, repr=False)

    @field_validator("checkpoint", mode="before")
    @classmethod
    def _from_anywhere(cls, path: object) -> object:
        return str(Path(path).absolute()) if isinstance(path, str | PathLike) else path

    @model_validator(mode="after")
    def _rows_are_used_once(self) -> Self:
        if self.oracle == "replay" and (self.controls or self.replicates > 1):
            raise ValueError("a recorded table cannot supply controls or replicates")
        if self.oracle == "replay" and self.kind == "endpoint":
            raise ValueError("only steps are replayed; for recorded endpoints, use `ensemble`")
        return self

    @model_validator(mode="after")
    def _thresholds_make_sense(self) -> Self:
        self.threshold_choices()
        return self

    def threshold_choices(self) -> dict[int, ThresholdChoice]:
        return choices_by_gene(self.thresholds, self.genes)

    @classmethod
    def of(cls, values: Mapping[str, Any], source: str = "settings") -> "Settings":
        return validated(cls, values, source, unshown={"genes", "prior", *_PRIVATE})

    def check_usable(self) -> None:
        """Whether experiments can be planned here. A log opens and verifies even where not."""
        if len(self.genes) > MAX_CAMPAIGN_GENES:
            raise InputError(f"A campaign may have {MAX_CAMPAIGN_GENES:,} genes. `fit` takes more.")
        if self.kind == "endpoint":
            clause_space(Tissue(self.genes), self.prior)
        if self.proposer != "search":
            proposer_named(self.proposer, checkpoint=self.checkpoint)

    def check_follows(self, old: "Settings", source: str) -> None:
        for fixed in ("genes", "seed", "kind"):
            if getattr(self, fixed) != getattr(old, fixed):
                raise InputError(f"{source}: `{fixed}` cannot change. Put it back, or start anew.")
        self.check_usable()

    def logged(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude=_PRIVATE)

    def toml(self) -> str:
        values = self.model_dump(mode="json", exclude_none=True)
        unset = ", ".join(name for name in Settings.model_fields if name not in values)
        return (
            "# Edits take effect at the next `ask` or `run`, and are recorded in the log.\n"
            f"# Not set: {unset}.\n{tomli_w.dumps(values)}"
        )


def read_settings(path: Path) -> dict[str, Any]:
    values = read_toml(path)
    for key in "prior", "checkpoint":  # files, named from where this one is
        if isinstance(values.get(key), str):
            values[key] = str(path.absolute().parent / values[key])
    return values
