"""A table's endpoints as arrays: what was done to each well, and the levels that it read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ableloop.agent.settings import Settings
from ableloop.inference.graded.conditions import (
    ByGene,
    Conditions,
    Floats,
    Scale,
    is_log_normal,
    rows_of,
)
from ableloop.inference.graded.holdout import Rows
from ableloop.logic.formats.tables.screen_groups import Screen
from ableloop.logic.records.calls import Called, sites_of
from ableloop.logic.records.level_columns import Site
from ableloop.logic.records.observations import UNKNOWN, Observation, Values, values_of
from ableloop.logic.records.results import Results
from ableloop.logic.records.scales import LOGARITHMS, Readout, could_be_ct
from ableloop.logic.records.thresholds import Threshold
from ableloop.logic.three_levels import high_bits


@dataclass(frozen=True)
class Wells:
    """What was done to each well and what it read, in the user's units. NaN was not read."""

    held: Values
    levels: Floats
    scale: Scale
    screen: Screen | None = None
    ids: Sequence[str] = ()
    doses: ByGene = field(default_factory=dict)
    logarithms: bool = False
    """Whether the user or the file has said that the levels are logarithms, or Ct values."""

    @classmethod
    def of(cls, table: Results, calls: Called, settings: Settings) -> "Wells":
        return cls.at(sites_of(table), settings.readouts(table), calls, settings)

    @classmethod
    def at(
        cls,
        sites: Mapping[str, Site],
        readouts: Mapping[int, Readout],
        calls: Called,
        settings: Settings,
    ) -> "Wells":
        """The endpoints, less their plates' offsets. A gene with no levels reads 0 and 1."""
        records = [seen for seen in calls.observations if seen.kind == "endpoint"]
        genes, usable = len(settings.genes), usable_thresholds(calls)
        held = conditions_of(records, genes, settings.input_positions)
        after = values_of([seen.after for seen in records], genes)
        levels = np.where(after == UNKNOWN, np.nan, after)
        levels[:, list({gene for seen in records for gene in seen.raw_after or ()})] = np.nan
        for row, seen in zip(levels, records, strict=True):
            for gene in usable.keys() & (raw := seen.raw_after or {}):
                row[gene] = usable[gene].levelled(raw[gene], sites[seen.id].plate)
        highs = list(high_bits(settings.genes).values())  # a gene's level already has both halves
        held[:, highs], levels[:, highs] = UNKNOWN, np.nan
        directions = np.ones(genes)
        directions[[gene for gene, one in usable.items() if one.low_is_on]] = -1
        logged = any(readout in LOGARITHMS for readout in readouts.values())
        scale, ids = (
            Scale(not logged and is_log_normal(levels), directions),
            [x.id for x in records],
        )
        stated = logged or any(one.cycles for one in usable.values())
        return cls(held, levels, scale, None, ids, _doses([sites[name] for name in ids]), stated)

    @classmethod
    def in_screen(cls, screen: Screen) -> "Wells":
        genes = len(screen.genes)
        held = values_of([row.held or "?" * genes for row in screen.rows], genes)
        return cls(held, screen.levels, Scale(False, np.ones(genes)), screen)

    def conditions(self, rows: Rows | slice = slice(None)) -> Conditions:
        if self.screen is None:
            levels = self.scale.inward(self.levels[rows])
            return Conditions.of(self.held[rows], levels, rows_of(self.doses, rows))
        variances, cells = self.screen.variances[rows], self.screen.cells[rows]
        return Conditions.of_groups(self.held[rows], self.levels[rows], variances, cells)


def _doses(sites: Sequence[Site]) -> ByGene:
    given = [dict(site.doses) for site in sites]
    genes = sorted({gene for well in given for gene in well})
    return {gene: np.array([well.get(gene, 0.0) for well in given]) for gene in genes}


def usable_thresholds(calls: Called) -> dict[int, Threshold]:
    """Without reference genes, and those whose direction is in question."""
    return {
        gene: one
        for gene, one in calls.thresholds.items()
        if one.origin != "reference" and (not one.asks or _only_reads_high(calls, gene))
    }


def _only_reads_high(calls: Called, gene: int) -> bool:
    """Whether the one doubt is that it reads high when held off, as an inhibitor's target may."""
    records = calls.observations
    levels = [x.raw_after[gene] for x in records if x.raw_after and gene in x.raw_after]
    marked = any(gene in x.ct or gene in (x.bounds_after or ()) for x in records)
    unknown = calls.thresholds[gene].origin == "direction unknown"
    return unknown and not marked and not could_be_ct(levels)


def conditions_of(records: Sequence[Observation], genes: int, inputs: Sequence[int] = ()) -> Values:
    """The holds. An input counts as held, and so does a gene that is set but never read."""
    held = values_of([seen.held or "?" * genes for seen in records], genes)
    before = values_of([seen.before for seen in records], genes)
    unread = (values_of([seen.after for seen in records], genes) == UNKNOWN).all(axis=0)
    unread[list({gene for seen in records for gene in seen.raw_after or ()})] = False
    varied = (before == 0).any(axis=0) & (before == 1).any(axis=0)
    given = (unread & varied) | np.isin(range(genes), inputs)
    return np.where((held == UNKNOWN) & given, before, held)
