"""The way back from a problem's targets, which run from 0 to 1, to a table's own units."""

from collections.abc import Sequence

import numpy as np

from ableloop.logic.clauses.problem import Experiment
from ableloop.logic.records.results import Results


def units_of(table: Results, experiments: Sequence[Experiment]) -> dict[str, tuple[float, float]]:
    """The levels that 0 and 1 stand for, by a straight line. Experiments are named by place."""
    raw = {row.place: row.raw_after or {} for row in table.rows}
    points: dict[int, list[tuple[float, float]]] = {}
    for one in experiments:
        for gene, level in raw[one.name].items():
            if not np.isnan(target := one.targets[0, gene]):
                points.setdefault(gene, []).append((target, level))
    units = {}
    for gene, pairs in points.items():
        targets, levels = np.array(pairs).T
        if np.ptp(targets) and (targets != levels).any():
            gap, off = np.polyfit(targets, levels, 1).tolist()
            units[table.genes[gene]] = off, off + gap
    return units
