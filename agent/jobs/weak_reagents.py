"""Reagents that are weak or do nothing, and what can still be said of the rules where they are."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from ableloop.agent.jobs.graded import LevelFit, allowed_by, efficacies_in
from ableloop.agent.jobs.wells import Wells
from ableloop.agent.settings import Settings
from ableloop.inference.graded.conditions import Conditions, Floats, Scale, grouped
from ableloop.inference.graded.knock_downs import KnockDown, knock_downs
from ableloop.inference.graded.level_rules import LevelRules, Reporter
from ableloop.inference.graded.model import Responses
from ableloop.inference.graded.ranges import OFF_OR_ON, Range, ranges_of
from ableloop.inference.graded.treatments import Hold
from ableloop.logic.genes import GeneFinder
from ableloop.logic.records.calls import Called
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.faults import Diagnosis
from ableloop.logic.records.report import Report, some
from ableloop.logic.rule import Rule

_FULL, _FULL_AS_MEASURED = 0.9, 0.8
"""The least efficacy of a full hold. One that is measured here has some error."""
_WIDE = 4  # logarithms and Ct values seldom span this factor
_ENOUGH_WELLS = 24  # of a reagent that seems dead, for any effect of it to have shown
_LEAST_CONDITIONS = 10  # with fewer, too many sets of regulators fit the levels alike
_NOTE = "A best fit to levels, since some holds were not full."
_INHIBITED = "Held off, it still reads high but other genes move, as with an inhibitor."
_WEAK = (
    "The holds of {} are partial, so no rule is certified from these wells. For certificates, "
    "retract them, and use stronger reagents or list these genes as `unforceable`."
)
_DEAD = (
    "Holding {} off moved neither the gene itself nor any other, so the reagent does not seem to "
    "work. Retract these wells and replace it. If it is an inhibitor that works, give it "
    "`inhibitor = true` in `reagents`."
)


class ReagentCheck:
    """What the user has stated of each reagent, and what its gene's own read-out shows."""

    def __init__(self, wells: Wells, calls: Called, settings: Settings) -> None:
        self.wells, self._calls, self._settings = wells, calls, settings
        stated = efficacies_in(settings).items()
        self._stated = {hold: x for hold, x in stated if x < _FULL and self._wells_with([hold])}

    @cached_property
    def weak(self) -> list[Hold]:
        measured = self._measured.items()
        partial = {(g, 0) for g, x in measured if not x.unmoved and x.efficacy < _FULL_AS_MEASURED}
        return sorted({*self._stated, *partial} - {(gene, 0) for gene in self._dead})

    @property
    def wants_wells(self) -> bool:
        """Whether more wells would improve a fit of levels, or could clear a reagent."""
        tries = (len(self._wells_with([(gene, 0)])) for gene in self._dead)
        return bool(self.weak) or any(count < _ENOUGH_WELLS for count in tries)

    @cached_property
    def diagnoses(self) -> tuple[Diagnosis, ...]:
        dead = [(gene, 0) for gene in self._dead]
        kinds = (self.weak, _WEAK), (dead, _DEAD)
        return tuple(self._diagnosis(holds, message) for holds, message in kinds if holds)

    def noted_in(self, report: Report) -> Report:
        genes = dict(report.genes)
        asked = {gene for gene, one in self._calls.thresholds.items() if one.asks}  # and so noted
        for name in (self._settings.genes[g] for g in (self._unmoved & self._blocked) - asked):
            note = f"{genes[name].note} {_INHIBITED}".strip()
            genes[name] = genes[name].model_copy(update={"note": note})
        diagnoses = [*self.diagnoses, *report.diagnoses]
        return report.model_copy(update={"genes": genes, "diagnoses": diagnoses})

    @cached_property
    def goes_by_levels(self) -> bool:
        """Whether measured levels can stand for the weak holds, in enough conditions."""
        shown = {gene for gene, _ in self.weak} <= self._ranges.keys() - self._blocked
        many = len(grouped(self.wells.held, {})[0]) >= _LEAST_CONDITIONS
        return shown and many and not self.wells.doses

    def guesses(self) -> list[Finding]:
        """No rule is determined by states that were neither off nor on."""
        if self.goes_by_levels:
            rules = self._rules_on_levels()
        else:
            switches = LevelFit(self.wells, self._settings).model.switches
            rules = {gene: switch.rule() for gene, switch in switches.items()}
        findings = [Finding()] * len(self._settings.genes)
        for gene, rule in rules.items():
            findings[gene] = Finding(
                regulators=rule.regulators, table=rule.outputs, note=_NOTE, steady=True
            )
        for gene in self._settings.input_positions:
            findings[gene] = Finding.of_input(gene)
        return findings

    def _rules_on_levels(self) -> dict[int, Rule]:
        data, blocked = Conditions.of(self.wells.held, self._levels, {}), self._blocked
        allowed = allowed_by(self._settings.prior, GeneFinder(self._settings.genes))
        left = {gene: 1 - one.efficacy for gene, one in self._measured.items()}
        reporters = {
            gene: Reporter(
                span, gene in self._amounts, None if gene in blocked else left.get(gene, 0)
            )
            for gene, span in self._ranges.items()
        }
        search = LevelRules(data, reporters, allowed)
        return {gene: rule for gene in reporters if (rule := search.rule(gene))}

    @cached_property
    def _on_log_scale(self) -> Wells:
        """Positive levels with a wide range are amounts, to whose fold changes targets respond."""
        wells = self.wells
        levels = wells.levels[:, sorted(self._calls.thresholds)]
        read = levels[~np.isnan(levels)]
        if wells.logarithms or not (len(read) and 0 <= _WIDE * read.min() < read.max()):
            return wells
        positive = wells.levels.clip(min(read[read > 0].min(), 0.5))  # 0 and 1 stay two values
        return replace(wells, levels=positive, scale=replace(wells.scale, log=True))

    @cached_property
    def _inhibited(self) -> set[int]:
        return {self._settings.genes.index(name) for name in self._settings.inhibited()}

    @cached_property
    def _levels(self) -> Floats:
        """Higher means on. A gene with no levels reads 0 and 1, and an input is as it was set."""
        wells, levels = self._on_log_scale, self.wells.levels.copy()
        graded = [*self._calls.thresholds]
        levels[:, graded] = wells.scale.inward(wells.levels)[:, graded]
        levels[:, [*self._settings.input_positions]] = np.nan
        return levels

    @cached_property
    def _amounts(self) -> dict[int, Scale]:
        """For the genes whose levels are in doublings, the way back to their amounts."""
        wells = self._on_log_scale
        scale = Scale(True, np.ones(wells.held.shape[1])) if wells.logarithms else wells.scale
        return {gene: scale.of_gene(gene) for gene in self._calls.thresholds if scale.log}

    @cached_property
    def _ranges(self) -> dict[int, Range]:
        graded = np.isin(range(self._levels.shape[1]), [*self._calls.thresholds])
        plain = np.flatnonzero(~graded & ~np.isnan(self._levels).all(axis=0)).tolist()
        levels = np.where(graded, self._levels, np.nan)
        return dict.fromkeys(plain, OFF_OR_ON) | ranges_of(
            self.wells.held, levels, bool(self._amounts)
        )

    @cached_property
    def _measured(self) -> dict[int, KnockDown]:
        """From the wells with no dose below the highest."""
        held, levels = self.wells.held, self._levels.copy()
        for gene, doses in self.wells.doses.items():
            levels[(doses > 0) & (doses < doses.max()), gene] = np.nan
        doubted = np.flatnonzero(((held == 0) & (np.nan_to_num(levels) != 0)).any(axis=0)).tolist()
        genes = [gene for gene in doubted if gene in self._ranges and gene not in self._inhibited]
        return knock_downs(held, levels, {g: self._ranges[g] for g in genes}, self._amounts)

    @cached_property
    def _unmoved(self) -> set[int]:
        return {gene for gene, one in self._measured.items() if one.unmoved}

    @cached_property
    def _dead(self) -> list[int]:
        if not self._unmoved:
            return []
        movers = Responses.fit(self._on_log_scale.conditions(), {}).all_movers()
        return sorted(self._unmoved - movers)

    @property
    def _blocked(self) -> set[int]:
        """The genes that are held off by an inhibitor."""
        return self._unmoved.difference(self._dead) | self._inhibited

    def _diagnosis(self, holds: Collection[Hold], message: str) -> Diagnosis:
        names = self._settings.genes
        shown = self._measured.keys() - self._blocked
        measured = {
            g: round(self._measured[g].efficacy, 2) for g, on in holds if g in shown and not on
        }
        return Diagnosis(
            kind="failed-perturbations",
            genes=tuple(dict.fromkeys(names[gene] for gene, _ in holds)),
            wells=self._wells_with(holds),
            message=message.format(some([self._named(hold, measured) for hold in holds])),
            efficacy={names[gene]: share for gene, share in measured.items()},
        )

    def _named(self, hold: Hold, measured: dict[int, float]) -> str:
        gene, on = hold
        shares = {"stated": self._stated.get(hold), "measured": None if on else measured.get(gene)}
        said = [f"{share:.0%} {how}" for how, share in shares.items() if share is not None]
        return f"{self._settings.genes[gene]} (efficacy {', '.join(said)})"

    def _wells_with(self, holds: Iterable[Hold]) -> tuple[str, ...]:
        given = np.zeros(len(self.wells.ids), bool)
        for gene, value in holds:
            given |= self.wells.held[:, gene] == value
        return tuple(self.wells.ids[at] for at in np.flatnonzero(given).tolist())
