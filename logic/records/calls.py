"""From a table as it was read to observations whose levels are called off, on or unknown."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from ableloop.logic.records.base import Record
from ableloop.logic.records.level_columns import Site
from ableloop.logic.records.levels import settled
from ableloop.logic.records.observations import Observation
from ableloop.logic.records.references import normalised
from ableloop.logic.records.results import Results
from ableloop.logic.records.scales import Readout, Readouts, readouts_by_gene
from ableloop.logic.records.threshold_fitting import thresholds_for
from ableloop.logic.records.thresholds import (
    Threshold,
    ThresholdChoices,
    choices_by_gene,
    decided,
    overlap_of,
    read_outs_of,
    three_level,
)
from ableloop.logic.three_levels import high_bits, with_high_bits


class Called(NamedTuple):
    observations: list[Observation]
    thresholds: dict[int, Threshold]

    def noise(self, stated: float | Literal["estimate"]) -> float | Literal["estimate"]:
        """The noise to fit under: calls from overlapping levels are never exact."""
        return stated or overlap_of(self.thresholds)

    def notes(self, genes: Sequence[str]) -> dict[str, str]:
        """By gene, what became of its levels, unless all were called and nothing is amiss."""
        said = {genes[at]: one.account() for at, one in self.thresholds.items()}
        return {name: text for name, text in said.items() if text}


class Assay(Record):
    """The settings that say what levels mean."""

    thresholds: ThresholdChoices = Field(
        default=None,
        description='a number, [low, high] or "fit", for all genes or for each by name',
    )
    readout: Readouts = Field(
        default=None,
        description='"level", "log", "ct" or "inverse", for all genes or for each by name',
    )
    reference_genes: tuple[str, ...] = ()

    def readouts(self, table: Results) -> Mapping[int, Readout]:
        return {**readouts_by_gene(self.readout, table.genes), **table.readouts}

    def prepared(self, table: Results, continuous: Collection[int] = ()) -> Results:
        """Settled and normalised. A `readout` does not make levels of a column of 0 and 1."""
        if table.settled:
            return table
        readouts = self.readouts(table)
        numbered = {gene for row in table.rows for gene in row.raw_after or ()}
        declared = {*choices_by_gene(self.thresholds, table.genes), *(numbered & readouts.keys())}
        return normalised(settled(table, {*declared, *continuous}), self.reference_genes, readouts)

    def split(self, table: Results) -> Results:
        """Prepared, and with a second Boolean gene for each gene that has three levels."""
        table = self.prepared(table)
        if not any(row.kind == "endpoint" and row.raw_after for row in table.rows):
            return table
        found = three_level(self.called(table).thresholds)
        return table.over(with_high_bits(table.genes, found))

    def called(self, table: Results) -> Called:
        table = self.prepared(table)
        records, sites = table.observations(), sites_of(table)
        choices = choices_by_gene(self.thresholds, table.genes)
        found = thresholds_for(records, choices, table.thresholds, self.readouts(table), sites)
        if not found:
            return Called(records, {})
        highs = high_bits(table.genes)
        records = [decided(one, found, sites[one.id].plate, highs).tied(highs) for one in records]
        counts = read_outs_of(records, len(table.genes))
        return Called(
            records,
            {g: one.model_copy(update={"read_outs": counts[g]}) for g, one in found.items()},
        )


def sites_of(table: Results) -> dict[str, Site]:
    return {row.place: Site.noted(row.notes)._replace(doses=row.given) for row in table.rows}
