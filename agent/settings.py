"""All of a campaign's settings, and `campaign.toml`, where a user edits them."""

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from ableloop.agent.pacing import Pacing
from ableloop.agent.settings_file import settings_text, strays
from ableloop.inference.ensemble.settings import Search
from ableloop.inference.executors import MOST_WORKERS
from ableloop.inference.search.registry import proposer_named
from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import read_toml
from ableloop.logic.formats.models.by_extension import read_model
from ableloop.logic.genes import GeneFinder
from ableloop.logic.network import Network
from ableloop.logic.records.calls import Assay
from ableloop.logic.records.reagents import Shelf, Supplies
from ableloop.logic.records.scales import readouts_by_gene
from ableloop.logic.records.thresholds import ThresholdChoice, choices_by_gene
from ableloop.logic.three_levels import high_bits
from ableloop.logic.validation import validated
from ableloop.oracles.registry import check_options, unknown_options
from ableloop.oracles.robots.opentrons import Opentrons
from ableloop.protocols.design import Design

MAX_CAMPAIGN_GENES = 5000
"""Each gene is audited against every other, so memory grows with the square."""

LAB_DEFAULTS: dict[str, Any] = {"share_back": 0.9, "noise": "estimate"}
"""Where `ableloop init` differs from `Campaign.create`."""

_PRIVATE = {"database", "log_name", "oracle_options", "workers", "cluster"}
"""These may hold passwords, and may differ from host to host. They stay out of the log."""


LEVEL_CONTROLS = 2
"""Control wells on each plate where levels are fitted: two, so that one may fail."""


class Settings(Assay, Supplies, Pacing, Design):
    _overruled: dict[str, Any] = PrivateAttr(default_factory=dict)
    """The user's own values of any settings, such as `noise`, that ableloop changed for levels."""
    opentrons: Opentrons | None = None
    oracle: str = "lab"
    database: str | None = Field(None, repr=False)
    log_name: str | None = None
    workers: int | None = Field(None, ge=1, le=MOST_WORKERS)
    cluster: str | None = Field(None, repr=False)
    oracle_options: dict[str, Any] = Field(default_factory=dict, repr=False)

    @field_validator("model", mode="before")
    @classmethod
    def _read_model(cls, model: object, info: ValidationInfo) -> object:
        """The rules are kept, not the file's name, so the log says what was tested."""
        network = read_model(model) if isinstance(model, str | PathLike) else model
        if not isinstance(network, Network):
            return model
        genes = info.data.get("genes", network.genes)
        names = [genes[at] for at in map(GeneFinder(genes), network.genes)]
        pairs = zip(names, network.expressions, strict=True)
        return {gene: expression.text(names) for gene, expression in pairs}

    @field_validator("checkpoint", mode="before")
    @classmethod
    def _from_anywhere(cls, path: object) -> object:
        return str(Path(path).absolute()) if isinstance(path, str | PathLike) else path

    @model_validator(mode="before")
    @classmethod
    def _controls_for_levels(cls, values: Any) -> Any:
        if not isinstance(values, Mapping) or values.get("oracle") == "replay":
            return values
        given = values.get("thresholds")
        fitted = "fit" in (given.values() if isinstance(given, Mapping) else [given])
        if (fitted or (values.get("readout") and given is None)) and not values.get("round_size"):
            return {"controls": LEVEL_CONTROLS, **values}
        return values

    @model_validator(mode="after")
    def _rows_are_used_once(self) -> Self:
        if self.oracle == "replay" and (self.controls or self.replicates > 1):
            raise ValueError("a recorded table cannot supply controls or replicates")
        return self

    @model_validator(mode="after")
    def _thresholds_make_sense(self) -> Self:
        self.threshold_choices()
        readouts_by_gene(self.readout, self.genes)
        return self

    @model_validator(mode="after")
    def _reagents_make_sense(self) -> Self:
        for stranger in sorted(self.reagents.keys() - set(self.genes)):
            raise ValueError(f"reagents name {stranger!r}, which is not one of the genes")
        plates = {reagent.plate for reagent in self.listed_reagents()}
        for stranger in sorted(self.opentrons.sources.keys() - plates if self.opentrons else ()):
            raise ValueError(f"opentrons.sources names {stranger!r}, but no reagent is on it")
        return self

    def shelf(self) -> Shelf:
        return Shelf.of(dict(self))

    def threshold_choices(self) -> dict[int, ThresholdChoice]:
        return choices_by_gene(self.thresholds, self.genes)

    @classmethod
    def of(cls, values: Mapping[str, Any], source: str = "settings") -> "Settings":
        values = dict(values)
        overruled = values.pop("overruled", {})
        try:
            settings = validated(
                cls, values, source, unshown={"genes", "prior", "model", *_PRIVATE}
            )
        except InputError:
            for complaint in _misplaced(values):
                raise InputError(f"{source}: {complaint}") from None
            raise
        settings._overruled = overruled
        return settings

    def check_oracle_options(self, source: str) -> None:
        """An option may be named like a setting, if the oracle takes it."""
        unknown = dict.fromkeys(unknown_options(self.oracle, self.oracle_options))
        for complaint in strays(unknown, Settings.model_fields, "oracle_options"):
            raise InputError(f"{source}: {complaint}")
        check_options(self.oracle, self.oracle_options)

    def check_usable(self) -> None:
        """Whether experiments can be planned here. A log opens and verifies even where not."""
        if len(self.genes) > MAX_CAMPAIGN_GENES:
            raise InputError(f"A campaign may have {MAX_CAMPAIGN_GENES:,} genes. `fit` takes more.")
        if self.proposer != "search":
            proposer_named(self.proposer, checkpoint=self.checkpoint)

    def check_follows(self, old: "Settings", source: str) -> None:
        genes = self.with_high_bits_of(old).genes
        if genes[: len(old.genes)] != old.genes:
            raise InputError(f"{source}: `genes` cannot change, except to add names at the end.")
        if genes != old.genes and self.oracle == "replay":
            raise InputError(f"{source}: genes cannot be added to a campaign that replays a table.")
        for fixed in ("seed", "kind"):
            if getattr(self, fixed) != getattr(old, fixed):
                raise InputError(f"{source}: `{fixed}` cannot change. Put it back, or start anew.")
        self.check_usable()

    def with_genes(self, genes: tuple[str, ...]) -> "Settings":
        if genes == self.genes:
            return self
        return Settings.of(self.model_dump() | {"genes": genes, "overruled": self._overruled})

    def with_high_bits_of(self, old: "Settings") -> "Settings":
        """`campaign.toml` lists a gene once, though the campaign has found three levels in it."""
        genes = list(self.genes)
        for gene, high in sorted(high_bits(old.genes).items(), key=lambda pair: pair[1]):
            if old.genes[gene] in genes and old.genes[high] not in genes:
                genes.insert(high, old.genes[high])
        return self.with_genes(tuple(genes))

    def logged(self) -> dict[str, Any]:
        """As the user gave them."""
        return self.model_dump(mode="json", exclude=_PRIVATE) | self._overruled

    def overruled_by(self, needs: Mapping[str, Any]) -> dict[str, Any]:
        """The settings to log once `needs` override the user's. `campaign.toml` is not edited."""
        now = self.model_dump(mode="json", exclude=_PRIVATE)
        return {**now, **needs, "overruled": {name: now[name] for name in needs} | self._overruled}

    @property
    def lacks_controls(self) -> bool:
        """Whether plates have too few controls for levels, though a round has room for more."""
        room = self.round_size is None or self.round_size >= LEVEL_CONTROLS + self.replicates
        return self.controls < LEVEL_CONTROLS and room

    def toml(self) -> str:
        values = self.model_dump(mode="json", exclude_none=True) | self._overruled
        return settings_text(values, [name for name in Settings.model_fields if name not in values])


def _misplaced(values: Mapping[str, Any]) -> Iterator[str]:
    """Settings that stand under one of the tables that ableloop itself reads."""
    genes = values.get("genes")
    names = Settings.model_fields.keys() - map(
        str, genes if isinstance(genes, list | tuple) else ()
    )
    for name, table in values.items():
        if (
            name in Settings.model_fields
            and name != "oracle_options"
            and isinstance(table, Mapping)
        ):
            own = Search.model_fields if name == "search" else ()
            yield from strays(table, names.difference(own), name)


def read_settings(path: Path) -> dict[str, Any]:
    try:
        values = read_toml(path)
    except InputError as error:
        if "Cannot overwrite" not in str(error) and "Cannot declare" not in str(error):
            raise
        raise InputError(f"{error} That is already set further up: change it there.") from None
    if "overruled" in values:
        raise InputError(f"{path}: overruled is not a setting.")
    for key in "prior", "model", "checkpoint":  # files, named from where this one is
        if isinstance(values.get(key), str):
            values[key] = str(path.absolute().parent / values[key])
    return values
