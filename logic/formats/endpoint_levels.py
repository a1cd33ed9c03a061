"""A table's endpoints as targets from 0 to 1, whatever the units of its levels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ableloop.logic.clauses.problem import Experiment, experiments_of
from ableloop.logic.errors import InputError
from ableloop.logic.records.calls import Assay
from ableloop.logic.records.level_columns import Column, columns_of
from ableloop.logic.records.observations import Observation
from ableloop.logic.records.profiles import profile_of
from ableloop.logic.records.results import Results
from ableloop.logic.records.scales import Readout, scaled
from ableloop.logic.records.thresholds import Threshold, decided

_ENDS = 0.05, 0.95  # the quantiles that stand for off and on, so that one stray sets neither
_HALF = Threshold(band=(0.5, 0.5), origin="given", calls_bounds=True)
_Grade = Callable[[float], float]


def endpoints_of(table: Results, assay: Assay, nodes: int) -> tuple[list[Experiment], list[str]]:
    """The experiments, and an account of what became of each gene's levels."""
    endpoints = [row for row in table.rows if row.kind == "endpoint"]
    called = assay.called(replace(table, rows=endpoints))
    columns, readouts = columns_of(called.observations, {}), assay.readouts(table)
    accounts, grades, halves = called.notes(table.genes), dict[int, _Grade](), set[int]()
    for gene, column in columns.items():
        name, threshold = table.genes[gene], called.thresholds[gene]
        if threshold.asks:
            raise InputError(f"{table.source}: {name}: {threshold.note()}")
        if readouts.get(gene, "level") == "level" and _is_normalised(column, threshold):
            grades[gene], halves = float, halves | {gene}
            accounts.pop(name, None)
        elif threshold.discards and (grade := _graded(column, threshold, readouts.get(gene))):
            grades[gene] = grade
            accounts[name] = "It has no two peaks, so its levels were graded from low to high."
    records = [_halved(seen, halves) for seen in called.observations]
    found = [one for seen in records for one in _experiments(seen, grades, nodes)]
    if endpoints and not found and accounts:
        name, account = next(iter(accounts.items()))
        raise InputError(f"{table.source} has no read-out that can be used. {name}: {account}")
    return found, [_counts(found, table.genes), *(f"{g}: {text}" for g, text in accounts.items())]


def _is_normalised(column: Column, threshold: Threshold) -> bool:
    """Levels from 0 to 1 are taken as they are, unless off and on lie on one side of a half."""
    levels = column.numbers
    if not ((levels >= 0) & (levels <= 1)).all() or threshold.low_is_on or threshold.high_band:
        return False
    if threshold.band is None or threshold.origin == "given":
        return threshold.band is None
    low, high = levels[levels < threshold.band[0]], levels[levels > threshold.band[1]]
    return not (len(low) and len(high)) or bool(np.median(low) < 0.5 < np.median(high))


def _graded(column: Column, threshold: Threshold, readout: Readout | None) -> _Grade | None:
    """None for levels that vary less than twofold, which may be nothing but noise."""
    profile = profile_of(column, readout)
    low, high = np.quantile(scaled(column.numbers, profile.knee), _ENDS)
    least, most = np.quantile(column.numbers, _ENDS)
    twofold = high - low >= 1 if profile.logarithmic and profile.knee is None else most >= 2 * least
    if not (twofold and high > low):
        return None
    ends = (1, 0) if threshold.low_is_on else (0, 1)
    return lambda level: float(np.interp(scaled(level, profile.knee), (low, high), ends))


def _halved(seen: Observation, genes: set[int]) -> Observation:
    """Starting levels and bounds of genes that are already from 0 to 1."""
    halved = decided(seen, dict.fromkeys(genes, _HALF))
    before, after = (
        "".join(new[at] if at in genes else symbol for at, symbol in enumerate(old))
        for old, new in ((seen.before, halved.before), (seen.after, halved.after))
    )
    return replace(seen, before=before, after=after)


def _experiments(seen: Observation, grades: Mapping[int, _Grade], nodes: int) -> list[Experiment]:
    levels = {g: grades[g](value) for g, value in (seen.raw_after or {}).items() if g in grades}
    after = "".join("0" if gene in levels else symbol for gene, symbol in enumerate(seen.after))
    before, after, held = (part.ljust(nodes, "?") for part in (seen.before, after, seen.held))
    found = experiments_of([replace(seen, before=before, after=after, held=held)], nodes)
    for one in found:
        one.targets[0, list(levels)] = list(levels.values())
    return found


def _counts(experiments: Sequence[Experiment], genes: Sequence[str]) -> str:
    used = sum(
        (~np.isnan(one.targets[0, : len(genes)]) for one in experiments), np.zeros(len(genes))
    )
    by_count: dict[int, list[str]] = {}
    for name, count in zip(genes, used.tolist(), strict=True):
        by_count.setdefault(int(count), []).append(name)
    parts = (f"{count} of {', '.join(names)}" for count, names in sorted(by_count.items())[::-1])
    return f"Read-outs used: {'; '.join(parts)}."
