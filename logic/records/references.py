"""Normalising each well's levels to its reference genes, such as GAPDH."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean, geometric_mean

from ableloop.logic.records.results import Result, Results
from ableloop.logic.records.scales import LOGARITHMS, Readout
from ableloop.logic.records.thresholds import Threshold

_PLAIN = re.compile(r"[+-]?\d+(\.\d*|,(?!\d{3}$)\d+)?(e[+-]?\d{1,2})?", re.I)
"""`18,250` is left out, since it may be in thousands."""
_REFERENCE = Threshold(band=None, origin="reference", fixed=True)


def normalised(table: Results, names: Sequence[str], readouts: Mapping[int, Readout]) -> Results:
    """Logarithms less the references' mean, and other levels over their geometric mean.

    A reference is one of the table's genes, which is then left unread, or a note of that name.
    """
    own = {table.genes.index(name) for name in names if name in table.genes}
    read = {gene for row in table.rows for gene in _levels_in(row)} - own
    if not (names and read):
        return table
    references = [[_reference(row, name, table.genes) for name in names] for row in table.rows]
    if problem := _problem(names, references, [readouts.get(gene) for gene in read]):
        return replace(table, problems=[*table.problems, problem])
    logged = readouts[min(read)] in LOGARITHMS
    used = {text for name in names for text in (f"column {name!r}", f"values of {name!r}")}
    rows, skipped = [], [entry for entry in table.skipped if entry[0] not in used]
    for row, levels in zip(table.rows, references, strict=True):
        usable = [x for x in levels if x is not None and (logged or x > 0)]
        if len(usable) == len(names):
            rows.append(_against(_without(row, own), usable, logged))
            continue
        rows.append(_without(row, own | read))
        if _levels_in(row):
            skipped.append((f"the levels of {row.place or row.id}", "no usable reference gene"))
    thresholds = {**table.thresholds, **dict.fromkeys(own, _REFERENCE)}
    problems = [*table.problems]
    if any(row.raw_before for row in table.rows):
        problems.append("only read-outs can be normalised. Give before: as 0 and 1.")
    return replace(table, rows=rows, skipped=skipped, thresholds=thresholds, problems=problems)


def _levels_in(row: Result) -> set[int]:
    return {*(row.raw_after or ()), *(row.bounds_after or ())}


def _reference(row: Result, name: str, genes: Sequence[str]) -> float | None:
    if name in genes:
        return (row.raw_after or {}).get(genes.index(name))
    text = row.notes.get(name, "")
    return float(text.replace(",", ".")) if _PLAIN.fullmatch(text) else None


def _problem(
    names: Sequence[str], references: list[list[float | None]], readouts: list[Readout | None]
) -> str:
    for name, levels in zip(names, zip(*references, strict=True), strict=True):
        if all(level is None for level in levels):
            return f"the reference gene {name} has no levels. Give them in a column named {name}."
    if None in readouts or len({readout in LOGARITHMS for readout in readouts}) > 1:
        return (
            "Ct values are normalised by subtracting, and other levels by dividing. "
            'Say which all of these are: set `readout` to "ct" or "level".'
        )
    return ""


def _against(row: Result, references: list[float], logged: bool) -> Result:
    mean = fmean(references) if logged else geometric_mean(references)
    raw = {gene: x - mean if logged else x / mean for gene, x in (row.raw_after or {}).items()}
    return replace(row, raw_after=raw or None)


def _without(row: Result, genes: set[int]) -> Result:
    raw = {gene: x for gene, x in (row.raw_after or {}).items() if gene not in genes}
    bounds = {gene: x for gene, x in (row.bounds_after or {}).items() if gene not in genes}
    return replace(row, raw_after=raw or None, bounds_after=bounds or None)
