"""Fitting endpoint levels as they were measured, with no call of off or on."""

from collections.abc import Mapping
from functools import cached_property
from numbers import Real

import numpy as np

from ableloop.agent.jobs.wells import Wells
from ableloop.agent.settings import Settings
from ableloop.inference.executors import Each, in_turn
from ableloop.inference.graded.conditions import Floats, rows_of
from ableloop.inference.graded.holdout import FOLDS, Rows, scorecard_of
from ableloop.inference.graded.model import Allowed, GradedModel
from ableloop.inference.graded.ranking import partial_correlations, ranked_edges
from ableloop.inference.graded.treatments import Hold
from ableloop.logic.errors import InputError
from ableloop.logic.genes import GeneFinder
from ableloop.logic.monotone import signs_of_rule
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.knowledge import Knowledge, known_rule
from ableloop.logic.records.observations import UNKNOWN
from ableloop.logic.records.report import GeneReport, Report
from ableloop.logic.records.scores import OffAndOn, Scorecard
from ableloop.logic.records.thresholds import ReadOuts

_FEW_READ_OUTS = 300
"""Up to here five more fits take about a second. A larger table is held out only once."""


class LevelFit:
    """Rules with off and on levels, which predict in the user's units."""

    def __init__(self, wells: Wells, settings: Settings, each: Each = in_turn) -> None:
        self._wells, self._genes, self._find = wells, settings.genes, GeneFinder(settings.genes)
        self._allowed = allowed_by(settings.prior, self._find)
        self._efficacies, self._each = efficacies_in(settings), each
        self.model = GradedModel.fit(wells.conditions(), self._allowed, self._efficacies, each)

    def predict(self, hold: Mapping[str, bool | float]) -> dict[str, float]:
        """The level of each free read-out. For a reagent with doses, a number is a dose."""
        tried = self._wells.held
        # A gene that every well sets, such as a drug, is absent unless it is named.
        held = np.where((tried != UNKNOWN).all(axis=0), tried.min(axis=0), np.int8(UNKNOWN))
        doses = {gene: np.zeros(1) for gene in self._wells.doses}
        for name, value in hold.items():
            if (gene := self._find(name)) in doses and not isinstance(value, bool | np.bool_):
                held[gene], doses[gene][0] = self._dosed(gene, value), value
            else:
                held[gene] = self._tried(gene, value)
                if curve := self.model.responses.potency.curves.get((gene, int(value))):
                    doses[gene][0] = curve.highest
        (levels,) = self._wells.scale.outward(self.model.predict(held[None], doses)).tolist()
        return {name: x for name, x in zip(self._genes, levels, strict=True) if not np.isnan(x)}

    def _tried(self, gene: int, value: object) -> int:
        name = self._genes[gene]
        if value not in (0, 1):
            raise InputError(f"{name} is {value!r}, but the table has no dose:{name}. Use 0 or 1.")
        if not (self._wells.held[:, gene] == value).any():
            raise InputError(
                f"No well holds {name} {'on' if value else 'off'}, so the effect is unknown."
            )
        return int(bool(value))

    def _dosed(self, gene: int, dose: object) -> int:
        """How this dose holds the gene."""
        name, tried, held = self._genes[gene], self._wells.doses[gene], self._wells.held[:, gene]
        if not isinstance(dose, Real) or not 0 <= float(dose) < np.inf:
            raise InputError(f"The dose of {name} is {dose!r}. Give a number that is 0 or more.")
        if dose and dose not in tried and len({*tried.tolist()} - {0}) < 2:
            raise InputError(
                f"{name} was only given at {tried.max():g}, so other doses are unknown."
            )
        if dose:
            return int(held[tried.argmax()])
        return UNKNOWN if tried.all() else int(held[tried.argmin()])

    @cached_property
    def report(self) -> Report:
        wells, data = self._wells, self.model.responses.data
        covariation = partial_correlations(
            wells.held, wells.doses, wells.scale.inward(wells.levels), data
        )
        movers = self.model.responses.all_movers()
        return Report(
            observations=len(wells.held),
            noise=None,
            genes={name: self._gene_report(gene) for gene, name in enumerate(self._genes)},
            edges=ranked_edges(self.model, self._genes, self._allowed, covariation),
            scorecard=self._scorecard(),
            doses={
                self._genes[gene]: curve.described(wells.doses[gene], gene in movers)
                for (gene, _), curve in self.model.responses.potency.curves.items()
            },
        )

    def _scorecard(self) -> Scorecard | None:
        wells = self._wells

        def predict(unseen: Rows) -> Floats:
            seen = wells.conditions(~unseen)
            model = GradedModel.fit(seen, self._allowed, self._efficacies, self._each)
            return wells.scale.outward(
                model.predict(wells.held[unseen], rows_of(wells.doses, unseen))
            )

        results = np.where(wells.held == UNKNOWN, wells.levels, np.nan)
        folds = FOLDS if len(self.model.responses.effects) <= _FEW_READ_OUTS else 1
        return scorecard_of(wells.held, results, predict, folds, wells.doses)

    def _gene_report(self, gene: int) -> GeneReport:
        read = ~np.isnan(self._wells.levels[:, gene])
        used = int((read & (self._wells.held[:, gene] == UNKNOWN)).sum())
        found = Finding(note=self._note(gene, used))
        extras: dict[str, object] = {"read_outs": ReadOuts(read=int(read.sum()), used=used)}
        if switch := self.model.switches.get(gene):
            rule, scale = switch.rule(), self._wells.scale.of_gene(gene)
            off, on = scale.outward(np.array([switch.off, switch.on])).tolist()
            found = Finding(regulators=rule.regulators, table=rule.outputs, note=found.note)
            extras |= {"heuristic": True, "levels": OffAndOn(off=off, on=on)}
        return GeneReport.of(found, self._genes).model_copy(update=extras)

    def _note(self, gene: int, used: int) -> str:
        model, levels = self.model, f"{used:,} level{'s' * (used > 1)}"
        if not used:
            return "It was never read while free."
        if not model.responses.effects[gene].chosen:
            return f"No hold clearly moves its {levels}."
        if gene not in model.switches:
            return f"Holds move its {levels}, but no rule of its regulators fits."
        if model.is_switch(gene):
            return f"A best fit to {levels}."
        return f"A best fit to {levels}, whose effects add up more than they switch."


def efficacies_in(settings: Settings) -> dict[Hold, float]:
    stated = settings.efficacies().items()
    return {(settings.genes.index(name), int(value)): share for (name, value), share in stated}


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
