"""Endpoint wells pooled by what was done to them, on the scale that suits their levels."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ableloop.logic.records.observations import UNKNOWN, Values, numbered

Floats = NDArray[np.float64]
ByGene = Mapping[int, Floats]
"""For some genes, a number for each row."""

_WORTH_A_LOG = 3.0
"""Over a narrower range than this many fold, a logarithm is nearly a straight line."""


@dataclass(frozen=True)
class Conditions:
    """A row for each distinct set of holds and doses, and a column for each gene."""

    held: Values
    means: Floats
    weights: Floats
    """How many wells each mean is worth. It is 0 where the gene was not read."""
    scatter: Floats
    repeats: Floats
    """For each gene, the sum of squares among replicates, and its degrees of freedom."""
    doses: ByGene = field(default_factory=dict)

    @classmethod
    def of(cls, held: Values, levels: Floats, doses: ByGene) -> "Conditions":
        """From a row for each well, with NaN for a level that was not read."""
        first, group = grouped(held, doses)
        distinct, read = held[first], ~np.isnan(levels)
        weights, sums = np.zeros((2, *distinct.shape))
        np.add.at(weights, group, read)
        np.add.at(sums, group, np.nan_to_num(levels))
        means = sums / np.maximum(weights, 1)
        free = read & (held == UNKNOWN)
        scatter = (np.where(free, levels - means[group], 0) ** 2).sum(axis=0)
        repeats = ((weights - 1).clip(0) * (distinct == UNKNOWN)).sum(axis=0)
        return cls(distinct, means, weights, scatter, repeats, rows_of(doses, first))

    @classmethod
    def of_groups(
        cls, held: Values, means: Floats, variances: Floats, cells: Floats
    ) -> "Conditions":
        """From groups of cells. One that varies more than the others counts as fewer cells."""
        read, variances = ~np.isnan(means), np.nan_to_num(variances)
        spare = (cells[:, None] - 1) * (read & (held == UNKNOWN))
        scatter, repeats = (spare * variances).sum(axis=0), spare.sum(axis=0)
        usual = scatter / np.maximum(repeats, 1)
        noisy = (variances > usual) & (usual > 0)
        worth = np.divide(usual, variances, out=np.ones_like(means), where=noisy)
        return cls(held, np.nan_to_num(means), read * cells[:, None] * worth, scatter, repeats)

    def free_weights(self, gene: int) -> Floats:
        """A held gene says nothing of its own rule, whatever it reads."""
        weights: Floats = self.weights[:, gene] * (self.held[:, gene] == UNKNOWN)
        return weights


@dataclass(frozen=True)
class Scale:
    """From the user's units to a scale on which noise is about even, and higher means on."""

    log: bool
    directions: Floats
    """1 for each gene, or -1 if its numbers fall as it rises, as Ct values do."""

    def of_gene(self, gene: int) -> "Scale":
        return Scale(self.log, self.directions[gene : gene + 1])

    def inward(self, levels: Floats) -> Floats:
        return (np.log2(levels) if self.log else levels) * self.directions

    def outward(self, levels: Floats) -> Floats:
        return np.exp2(levels * self.directions) if self.log else levels * self.directions


def rows_of(doses: ByGene, rows: NDArray[np.intp | np.bool_] | slice) -> ByGene:
    return {gene: column[rows] for gene, column in doses.items()}


def grouped(held: Values, doses: ByGene) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each condition's first row, and each row's condition. Far quicker than `np.unique`."""
    group = numbered(np.column_stack([held, *doses.values()]) if doses else held)
    return np.unique(group, return_index=True)[1], group


def is_log_normal(levels: Floats) -> bool:
    """Whether all are positive, and a logarithm makes the usual gene's levels less lopsided."""
    levels = levels[:, ~np.isnan(levels).all(axis=0)]
    if not levels.size:
        return False
    low, high = np.nanmin(levels, axis=0), np.nanmax(levels, axis=0)
    if (low <= 0).any() or not (wide := high > _WORTH_A_LOG * low).any():
        return False
    return _skew(np.log(levels[:, wide])) < _skew(levels[:, wide])


def _skew(levels: Floats) -> float:
    standard = (levels - np.nanmean(levels, axis=0)) / np.nanstd(levels, axis=0)
    return float(np.median(abs(np.nanmean(standard**3, axis=0))))
