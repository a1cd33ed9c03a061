"""Fitting endpoint levels as they were measured, with no call of off or on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ableloop.agent.settings import Settings
from ableloop.inference.graded.conditions import Conditions, Floats, Scale, is_log_normal
from ableloop.inference.graded.holdout import FOLDS, Rows, scorecard_of
from ableloop.inference.graded.model import Allowed, GradedModel, Progress
from ableloop.inference.graded.ranking import partial_correlations, ranked_edges
from ableloop.logic.errors import InputError
from ableloop.logic.formats.tables.screen_groups import Screen
from ableloop.logic.genes import GeneFinder
from ableloop.logic.monotone import signs_of_rule
from ableloop.logic.records.calls import Called, sites_of
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.knowledge import Knowledge, known_rule
from ableloop.logic.records.level_columns import Site
from ableloop.logic.records.observations import UNKNOWN, Observation, Values, values_of
from ableloop.logic.records.report import GeneReport, Report
from ableloop.logic.records.results import Results
from ableloop.logic.records.scales import LOGARITHMS, Readout, could_be_ct
from ableloop.logic.records.scores import OffAndOn, Scorecard
from ableloop.logic.records.thresholds import ReadOuts, Threshold
from ableloop.logic.three_levels import high_bits

_FEW_READ_OUTS = 300
"""Up to here five more fits take about a second. A larger table is held out only once."""


@dataclass(frozen=True)
class Wells:
    """What was done to each well and what it read, in the user's units. NaN was not read."""

    held: Values
    levels: Floats
    scale: Scale
    screen: Screen | None = None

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
        return cls(held, levels, Scale(not logged and is_log_normal(levels), directions))

    @classmethod
    def in_screen(cls, screen: Screen) -> "Wells":
        genes = len(screen.genes)
        held = values_of([row.held or "?" * genes for row in screen.rows], genes)
        return cls(held, screen.levels, Scale(False, np.ones(genes)), screen)

    def conditions(self, rows: Rows | slice = slice(None)) -> Conditions:
        if self.screen is None:
            return Conditions.of(self.held[rows], self.scale.inward(self.levels[rows]))
        variances, cells = self.screen.variances[rows], self.screen.cells[rows]
        return Conditions.of_groups(self.held[rows], self.levels[rows], variances, cells)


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


class LevelFit:
    """Rules with off and on levels, which predict in the user's units."""

    def __init__(
        self,
        wells: Wells,
        genes: Sequence[str],
        prior: Mapping[str, Knowledge],
        progress: Progress | None = None,
    ) -> None:
        self._wells, self._genes, self._find = wells, genes, GeneFinder(genes)
        self._allowed = allowed_by(prior, self._find)
        self._model = GradedModel.fit(wells.conditions(), self._allowed, progress)

    def predict(self, hold: Mapping[str, bool]) -> dict[str, float]:
        """The level of each free read-out under these holds."""
        tried = self._wells.held
        # A gene that every well sets, such as a drug, is absent unless it is named.
        held = np.where((tried != UNKNOWN).all(axis=0), tried.min(axis=0), np.int8(UNKNOWN))
        for name, value in hold.items():
            if value not in (0, 1):
                raise InputError(f"{name} is {value!r}. Use True or False.")
            if not (tried[:, self._find(name)] == value).any():
                raise InputError(
                    f"No well holds {name} {'on' if value else 'off'}, so the effect is unknown."
                )
            held[self._find(name)] = value
        (levels,) = self._wells.scale.outward(self._model.predict(held[None])).tolist()
        return {name: x for name, x in zip(self._genes, levels, strict=True) if not np.isnan(x)}

    @cached_property
    def report(self) -> Report:
        wells, data = self._wells, self._model.responses.data
        covariation = partial_correlations(wells.held, wells.scale.inward(wells.levels), data)
        return Report(
            observations=len(wells.held),
            noise=None,
            genes={name: self._gene_report(gene) for gene, name in enumerate(self._genes)},
            edges=ranked_edges(self._model, self._genes, self._allowed, covariation),
            scorecard=self._scorecard(),
        )

    def _scorecard(self) -> Scorecard | None:
        wells = self._wells

        def predict(unseen: Rows) -> Floats:
            model = GradedModel.fit(wells.conditions(~unseen), self._allowed)
            return wells.scale.outward(model.predict(wells.held[unseen]))

        results = np.where(wells.held == UNKNOWN, wells.levels, np.nan)
        folds = FOLDS if len(self._model.responses.effects) <= _FEW_READ_OUTS else 1
        return scorecard_of(wells.held, results, predict, folds)

    def _gene_report(self, gene: int) -> GeneReport:
        read = ~np.isnan(self._wells.levels[:, gene])
        used = int((read & (self._wells.held[:, gene] == UNKNOWN)).sum())
        found = Finding(note=self._note(gene, used))
        extras: dict[str, object] = {"read_outs": ReadOuts(read=int(read.sum()), used=used)}
        if switch := self._model.switches.get(gene):
            rule, scale = switch.rule(), self._wells.scale.of_gene(gene)
            off, on = scale.outward(np.array([switch.off, switch.on])).tolist()
            found = Finding(regulators=rule.regulators, table=rule.outputs, note=found.note)
            extras |= {"heuristic": True, "levels": OffAndOn(off=off, on=on)}
        return GeneReport.of(found, self._genes).model_copy(update=extras)

    def _note(self, gene: int, used: int) -> str:
        model, levels = self._model, f"{used:,} level{'s' * (used > 1)}"
        if not used:
            return "It was never read while free."
        if not model.responses.effects[gene].chosen:
            return f"No hold clearly moves its {levels}."
        if gene not in model.switches:
            return f"Holds move its {levels}, but no rule of its regulators fits."
        if model.is_switch(gene):
            return f"A best fit to {levels}."
        return f"A best fit to {levels}, whose effects add up more than they switch."


def allowed_by(prior: Mapping[str, Knowledge], find: GeneFinder) -> Allowed:
    allowed = {}
    for name, known in prior.items():
        signs: dict[int, str] = {
            find(other): sign for other, sign in known.regulators.items() if other != "*"
        }
        if known.rule is not None:
            rule = known_rule(known.rule, find)
            signs = dict(zip(rule.regulators, signs_of_rule(rule), strict=True))
        if not known.is_open:
            allowed[find(name)] = [
                (gene, activates)
                for gene, sign in signs.items()
                for activates in (True, False)
                if gene != find(name) and sign != "+-"[activates]
            ]
    return allowed
