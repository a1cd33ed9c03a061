"""The settings that decide what is asked and what is certified."""

from collections.abc import Mapping
from itertools import chain
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from ableloop.inference.ensemble.settings import Search
from ableloop.logic.formats.priors import checked_prior
from ableloop.logic.genes import GeneFinder, checked_genes
from ableloop.logic.records.base import Record
from ableloop.logic.records.claims import DEFAULT_RISKS
from ableloop.logic.records.knowledge import Knowledge, known_rule
from ableloop.logic.records.observations import Kind, checked_noise
from ableloop.logic.rule import DEFAULT_MAX_REGULATORS, MAX_REGULATORS, Rule
from ableloop.logic.three_levels import measured

MAX_ROUND_SIZE = 100_000
_ALLOWANCE = 1000  # wells, which is what a lab will spend unless its budget says otherwise


class Design(Record):
    genes: tuple[str, ...]
    seed: int = Field(0, ge=0, lt=2**63)
    kind: Kind = "step"
    protocol: Literal["default", "paper"] = "default"
    claim: Literal["any-rule", "monotone"] = "any-rule"
    proposer: str = "search"
    checkpoint: str | None = None
    budget: int | None = Field(None, ge=0)
    risk: float | None = Field(None, ge=1e-6, le=0.1)
    max_wrong_share: float | None = Field(None, ge=1e-4, le=1)
    noise: Annotated[float | Literal["estimate"], BeforeValidator(checked_noise)] = 0.0
    prior: dict[str, Knowledge] = Field(default_factory=dict)
    model: dict[str, str] = Field(default_factory=dict)
    """By gene, the rules of a model that is to be tested."""
    inputs: tuple[str, ...] = ()
    conditions: dict[str, dict[str, bool]] = Field(default_factory=dict)
    max_forced: int | None = Field(None, ge=0)
    only_off: tuple[str, ...] = ()
    only_on: tuple[str, ...] = ()
    unforceable: tuple[str, ...] = ()
    forbidden_pairs: tuple[tuple[str, str], ...] = ()
    max_regulators: int = Field(DEFAULT_MAX_REGULATORS, ge=1, le=MAX_REGULATORS)
    first_round: int | None = Field(None, ge=1, le=MAX_ROUND_SIZE)
    round_size: int | None = Field(None, ge=1, le=MAX_ROUND_SIZE)
    plate_wells: Literal[96, 384] = 96
    skip_edge: bool = False
    full_plates: bool = False
    one_condition_per_plate: bool = False
    controls: int = Field(0, ge=0, le=48)
    replicates: int = Field(1, ge=1, le=12)
    searches: int = Field(16, ge=2, le=64)
    search: Search = Field(default_factory=Search)

    _check_genes = field_validator("genes", mode="before")(checked_genes)

    @property
    def risk_limit(self) -> float:
        return self.risk or DEFAULT_RISKS["steady" if self.kind == "endpoint" else self.claim]

    @property
    def allowance(self) -> int | None:
        """At rest a certificate may stay out of reach for ever, so no campaign there is endless."""
        return _ALLOWANCE if self.kind == "endpoint" and self.budget is None else None

    @property
    def input_positions(self) -> list[int]:
        return [at for at, gene in enumerate(self.genes) if gene in self.inputs]

    @model_validator(mode="before")
    @classmethod
    def _endpoint_defaults(cls, values: Any) -> Any:
        if not isinstance(values, Mapping) or values.get("kind") != "endpoint":
            return values
        genes = measured(checked_genes(values.get("genes", ())))
        resting = {"all off": dict.fromkeys(genes, False)}
        return {"max_forced": 2, **values, "conditions": values.get("conditions") or resting}

    @field_validator("prior", mode="before")
    @classmethod
    def _read_prior(cls, prior: object, info: ValidationInfo) -> object:
        return checked_prior(prior, info.data["genes"]) if "genes" in info.data else {}

    @model_validator(mode="after")
    def _limits_make_sense(self) -> Self:
        genes = set(self.genes)
        named = {*self.only_off, *self.only_on, *self.unforceable, *chain(*self.forbidden_pairs)}
        if (named or self.max_forced is not None) and not self.conditions:
            raise ValueError("limits on forcing need `conditions`: the states to start from")
        for both in sorted(named & {*self.inputs}):
            raise ValueError(
                f"{both!r} is an input, which is set freely: take it out of the limits"
            )
        for stranger in sorted(named.union(self.inputs, *self.conditions.values()) - genes):
            raise ValueError(f"the lab's limits name {stranger!r}, which is not one of the genes")
        for name, state in self.conditions.items():
            if not name.isprintable() or not name or name != name.strip():
                raise ValueError(f"{name!r} cannot name a condition: use plain text")
            for lacking in sorted(genes - {*state, *self.inputs}) if self.kind == "step" else ():
                raise ValueError(f"condition {name!r} must give every gene, but lacks {lacking!r}")
        for first, second in self.forbidden_pairs:
            if first == second:
                raise ValueError(f"{first!r} is paired with itself: list it under `unforceable`")
        return self

    @model_validator(mode="after")
    def _model_has_these_genes(self) -> Self:
        self.hypotheses()
        return self

    def hypotheses(self) -> dict[int, Rule]:
        find = GeneFinder(self.genes)
        rules = {find(gene): known_rule(text, find) for gene, text in self.model.items()}
        return {gene: rule for gene, rule in rules.items() if self.genes[gene] not in self.inputs}

    @model_validator(mode="after")
    def _audits_suit_the_claim(self) -> Self:
        if (self.protocol, self.claim) == ("paper", "monotone"):
            raise ValueError("the monotone claim needs the audits of the default protocol")
        if self.protocol == "paper" and self.max_wrong_share:
            raise ValueError("`max_wrong_share` needs the audits of the default protocol")
        return self

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        if self.round_size is not None and self.round_size < self.controls + self.replicates:
            raise ValueError(
                "round_size must leave room for the controls and one set of replicates"
            )
        return self
