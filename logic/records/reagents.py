"""What sets each gene, where it is kept and what it costs, and so what goes into a well."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from ableloop.logic.errors import InputError
from ableloop.logic.records.base import Record
from ableloop.logic.records.queries import Query
from ableloop.logic.validation import validated


class SupplyError(InputError):
    """A reagent is not listed, there is too little of it, or it does not fit in the well."""


def _plain(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise ValueError("give one line of plain text")
    return text.strip()


Label = Annotated[str, AfterValidator(_plain)]
Amount = Annotated[float, Field(ge=0, le=1e12, strict=True)]
Volume = Annotated[float, Field(gt=0, le=1e12, strict=True)]


class Reagent(Record):
    name: Label
    plate: Label | None = None
    well: str | None = None
    nanolitres: Volume | None = None
    price: Amount | None = None
    """Of one well's dose."""
    stock: Amount | None = None
    """The nanolitres that the whole campaign may draw from the source well."""
    guide: Label | None = None
    efficacy: Annotated[float, Field(gt=0, le=1, strict=True)] | None = None
    """The share of the way to off, or to on, that it takes its gene."""
    inhibitor: Annotated[bool, Field(strict=True)] | None = None
    """Whether it blocks its gene's product, so that the gene still reads as if it were free."""

    @field_validator("well")
    @classmethod
    def _as_on_sheets(cls, well: str | None) -> str | None:
        if well is None:
            return None
        if not (found := re.fullmatch(r"([A-P])0?([1-9]|1[0-9]|2[0-4])", well.strip().upper())):
            raise ValueError("give a well from A01 to P24")
        return f"{found[1]}{int(found[2]):02}"

    @model_validator(mode="after")
    def _source_is_whole(self) -> Self:
        given = [part is not None for part in (self.plate, self.well, self.nanolitres)]
        if (any(given) or self.stock is not None) and not all(given):
            raise ValueError("give its plate, well and nanolitres together")
        return self

    def __str__(self) -> str:
        """Entries that read the same here draw on one stock."""
        return self.name + (f" ({self.plate}:{self.well})" if self.plate else "")


class GeneReagents(Record):
    off: Reagent | None = None
    on: Reagent | None = None


@dataclass(frozen=True)
class Dose:
    """One reagent in one well, and the genes that it sets there."""

    reagent: Reagent
    sets: dict[str, bool]


class Supplies(Record):
    reagents: dict[str, GeneReagents] = Field(default_factory=dict)
    well_capacity: Volume | None = None
    well_price: Amount | None = None
    plate_price: Amount | None = None
    max_cost: Amount | None = None

    def listed_reagents(self) -> list[Reagent]:
        return [one for pair in self.reagents.values() for one in (pair.off, pair.on) if one]

    def inhibited(self) -> list[str]:
        return [gene for gene, pair in self.reagents.items() if pair.off and pair.off.inhibitor]

    def efficacies(self) -> dict[tuple[str, bool], float]:
        """Those that are stated, by gene and the value at which it is held."""
        return {
            (gene, value): one.efficacy
            for gene, pair in self.reagents.items()
            for value, one in ((False, pair.off), (True, pair.on))
            if one and one.efficacy
        }

    @model_validator(mode="after")
    def _a_source_holds_one_thing(self) -> Self:
        sources: dict[object, Reagent] = {}
        for reagent in (one for one in self.listed_reagents() if one.plate):
            first = sources.setdefault((reagent.plate, reagent.well), reagent)
            if (first.name, first.stock) != (reagent.name, reagent.stock):
                raise ValueError(f"{first} and {reagent} share a well: give one name and stock")
        return self

    @model_validator(mode="after")
    def _money_has_prices(self) -> Self:
        prices = [self.well_price, self.plate_price, *(r.price for r in self.listed_reagents())]
        if self.max_cost is not None and not any(prices):
            raise ValueError("max_cost needs a well_price, a plate_price or a reagent's price")
        return self


class Shelf(Supplies):
    """All the settings that decide what goes into a well."""

    inputs: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: Mapping[str, Any], source: str = "settings") -> Self:
        """From a campaign's settings, as the log or `campaign.toml` holds them."""
        return validated(cls, {k: v for k, v in settings.items() if k in cls.model_fields}, source)

    def contents(self, query: Query) -> list[Dose]:
        """A well's listed reagents. One that sets two genes is given once."""
        doses: dict[Reagent, dict[str, bool]] = {}
        for gene, value in self._to_set(query).items():
            if reagent := self._reagent(gene, value):
                doses.setdefault(reagent, {})[gene] = value
        return [Dose(*dose) for dose in doses.items()]

    def check_listed(self, queries: Iterable[Query]) -> None:
        """An input is off unless something is added, so it needs no reagent for that."""
        needed = dict.fromkeys(item for query in queries for item in self._to_set(query).items())
        missing = [
            f"{gene} {'on' if value else 'off'}"
            for gene, value in needed
            if not self._reagent(gene, value) and (value or gene not in self.inputs)
        ]
        if missing:
            more = f" and {len(missing) - 10:,} more" * (len(missing) > 10)
            raise SupplyError(
                f"No reagent sets {', '.join(missing[:10])}{more}. Add each to `reagents`, or "
                "say what the lab cannot do with `only_off`, `only_on` or `unforceable`."
            )

    def check_room(self, queries: Iterable[Query], brimful: float | None = None) -> None:
        """`brimful` is what an empty well holds, in nanolitres, if the plate is known."""
        limits = [limit for limit in (self.well_capacity, brimful) if limit]
        for query in queries if limits else ():
            volume = round(sum(dose.reagent.nanolitres or 0 for dose in self.contents(query)), 6)
            if volume > min(limits):
                raise SupplyError(
                    f"Well {query.plate}:{query.well} would get {volume:,.10g} nL, but has room "
                    f"for {min(limits):,.10g}. Use smaller volumes of stronger reagents."
                )

    def _to_set(self, query: Query) -> Mapping[str, bool]:
        if query.condition is None and query.kind == "step":
            return query.before
        free = {gene: query.before[gene] for gene in self.inputs if gene in query.before}
        return free | query.forced

    def _reagent(self, gene: str, value: bool) -> Reagent | None:
        pair = self.reagents.get(gene)
        return (pair.on if value else pair.off) if pair else None
