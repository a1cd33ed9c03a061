"""What the wells show of each reagent that holds a gene off, and the rules that fit levels."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np

from ableloop.agent.jobs.wells import Wells
from ableloop.agent.settings import Settings
from ableloop.inference.graded.conditions import Conditions, Floats, Scale
from ableloop.inference.graded.inhibitors import inhibited
from ableloop.inference.graded.knock_downs import KnockDown, knock_downs
from ableloop.inference.graded.level_rules import LEAST_CONDITIONS, LevelRules, Reporter
from ableloop.inference.graded.model import Allowed
from ableloop.inference.graded.ranges import OFF_OR_ON, Range, ranges_of
from ableloop.logic.rule import Rule

_WIDE = 4  # logarithms and Ct values seldom span this factor


class HeldGenes:
    def __init__(self, wells: Wells, graded: Collection[int], settings: Settings) -> None:
        """`graded` are the genes with levels. The others read 0 and 1."""
        self._wells, self._graded, self._inputs = wells, sorted(graded), settings.input_positions
        self._declared = {settings.genes.index(name) for name in settings.inhibited()}

    @cached_property
    def knock_downs(self) -> dict[int, KnockDown]:
        """From the wells with no dose below the highest. A declared inhibitor is not measured."""
        held, levels = self._wells.held, self._levels.copy()
        for gene, doses in self._wells.doses.items():
            levels[(doses > 0) & (doses < doses.max()), gene] = np.nan
        doubted = np.flatnonzero(((held == 0) & (np.nan_to_num(levels) != 0)).any(axis=0)).tolist()
        genes = [gene for gene in doubted if gene in self._ranges and gene not in self._declared]
        return knock_downs(held, levels, {g: self._ranges[g] for g in genes}, self._amounts)

    @cached_property
    def inhibited(self) -> set[int]:
        """The genes that are off when held off, though they read as if free."""
        if not self._unmoved:
            return self._declared
        reporters = self._reporters(self._declared)
        return self._declared | inhibited(self._conditions, reporters, self._unmoved)

    @property
    def dead(self) -> list[int]:
        """The genes whose reagents move nothing."""
        return sorted(self._unmoved - self.inhibited)

    def stand_for(self, genes: Collection[int]) -> bool:
        """Whether levels show how far these genes were held, in enough conditions for rules."""
        shown = {*genes} <= self._ranges.keys() - self.inhibited
        return shown and len(self._conditions.held) >= LEAST_CONDITIONS and not self._wells.doses

    def rules(self, allowed: Allowed) -> dict[int, Rule]:
        search = LevelRules(self._conditions, self._reporters(self.inhibited), allowed)
        return {gene: rule for gene in self._ranges if (rule := search.rule(gene))}

    @property
    def _unmoved(self) -> set[int]:
        return {gene for gene, one in self.knock_downs.items() if one.unmoved}

    def _reporters(self, blocked: Collection[int]) -> dict[int, Reporter]:
        left: dict[int, float | None] = {g: 1 - x.efficacy for g, x in self.knock_downs.items()}
        left |= dict.fromkeys(blocked)
        return {g: Reporter(x, g in self._amounts, left.get(g, 0)) for g, x in self._ranges.items()}

    @cached_property
    def _conditions(self) -> Conditions:
        return Conditions.of(self._wells.held, self._levels, self._wells.doses)

    @cached_property
    def _ranges(self) -> dict[int, Range]:
        graded = np.isin(range(self._levels.shape[1]), self._graded)
        plain = np.flatnonzero(~graded & ~np.isnan(self._levels).all(axis=0)).tolist()
        levels = np.where(graded, self._levels, np.nan)
        fitted = ranges_of(self._wells.held, levels, bool(self._amounts))
        return dict.fromkeys(plain, OFF_OR_ON) | fitted

    @cached_property
    def _levels(self) -> Floats:
        """Higher means on. An input is as it was set, whatever it reads."""
        levels = self._wells.levels.copy()
        read = levels[:, self._graded]
        if self._scale.log and (read == 0).any():
            read = read.clip(read[read > 0].min() / 2)
        scale = replace(self._scale, directions=self._scale.directions[self._graded])
        levels[:, self._graded], levels[:, [*self._inputs]] = scale.inward(read), np.nan
        return levels

    @cached_property
    def _scale(self) -> Scale:
        """Levels with a wide range and none below 0 are amounts, whose noise is even in logs."""
        levels = self._wells.levels[:, self._graded]
        read = levels[~np.isnan(levels)]
        wide = len(read) > 0 and 0 <= _WIDE * read.min() < read.max() and not self._wells.logarithms
        return replace(self._wells.scale, log=True) if wide else self._wells.scale

    @cached_property
    def _amounts(self) -> dict[int, Scale]:
        """For the genes whose levels are in doublings, the way back to their amounts."""
        if self._wells.logarithms:
            return dict.fromkeys(self._graded, Scale(True, np.ones(1)))
        return {gene: self._scale.of_gene(gene) for gene in self._graded if self._scale.log}
