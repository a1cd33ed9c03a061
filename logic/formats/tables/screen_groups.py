"""A screen as results: one row for each perturbation, with each gene judged against controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.logic.errors import InputError
from ableloop.logic.formats.tables.screen_counts import LEAST_FOLD, Floats
from ableloop.logic.genes import checked_genes
from ableloop.logic.records.report import some
from ableloop.logic.records.results import Result, Results, Skipped
from ableloop.logic.records.thresholds import Threshold

ASSUMPTION = "A screen's read-outs are one update after its controls' state, as the user declared."

_LEAST_Z = 5.0
"""Chance passes this about once in two million tests, and a screen makes millions."""


class Group(NamedTuple):
    place: str
    targets: Sequence[str]
    notes: Mapping[str, str]
    cells: int = 1


class Measured(NamedTuple):
    """A row for each group, the controls first, and a column for each gene. NaN is not read."""

    names: Sequence[str]
    groups: Sequence[Group]
    levels: Floats
    variances: Floats | None = None
    """Among a group's cells. With none, the levels are log2 fold changes."""


@dataclass(frozen=True, eq=False)
class Screen(Results):
    """Its arrays have a row for each of `rows`, the controls first, and a column for each gene."""

    levels: Floats = field(default_factory=lambda: np.empty((0, 0)))
    variances: Floats = field(default_factory=lambda: np.empty((0, 0)))
    cells: Floats = field(default_factory=lambda: np.empty(0))
    moved: NDArray[np.bool_] = field(default_factory=lambda: np.empty((0, 0), bool))
    """Whether the level is clearly, and at least twofold, away from the controls'."""


def screen_of(
    measured: Measured,
    genes: Sequence[str] | None,
    source: str,
    skipped: Sequence[Skipped] = (),
    remarks: Sequence[str] = (),
    forced_on: bool = False,
    steps: bool = False,
) -> Screen:
    """With no `genes` given, they are all that were measured or perturbed."""
    targets = (gene for group in measured.groups for gene in group.targets)
    known = dict.fromkeys([*measured.names, *targets])
    genes = checked_genes(list(known) if genes is None else genes)
    for absent in (gene for gene in genes if gene not in known):
        raise InputError(f"it does not measure {absent!r}. Gene names must match the screen's.")
    position = {gene: at for at, gene in enumerate(genes)}
    fits = [all(gene in position for gene in group.targets) for group in measured.groups]
    pairs = list(zip(measured.groups, fits, strict=True))
    groups = [group for group, fit in pairs if fit]
    skipped = [*skipped, *((group.place, "not among the genes") for group, fit in pairs if not fit)]
    levels = _columns(measured.levels[fits], measured.names, genes)
    cells = np.array([group.cells for group in groups], float)
    if measured.variances is None:
        variances, moved = np.zeros_like(levels), abs(levels) > np.log2(LEAST_FOLD)
    else:
        variances = _columns(measured.variances[fits], measured.names, genes)
        moved = _moved(levels, variances / cells[:, None])
    read = np.flatnonzero(~np.isnan(levels[0])).tolist()
    # What other genes do to a gene divides it better than its own perturbation does.
    telling = moved.copy()
    for row, group in zip(telling, groups, strict=True):
        row[[position[gene] for gene in group.targets]] = False
    telling = np.where(telling.any(axis=0), telling, moved)
    return Screen(
        genes,
        _rows(groups, levels, position, forced_on, steps),
        source,
        skipped,
        assumptions=(ASSUMPTION,) * steps,
        thresholds={gene: _against_controls(levels[:, gene], telling[:, gene]) for gene in read},
        remarks=[*remarks, *_unmeasured(genes, measured.names)],
        levels=levels,
        variances=variances,
        cells=cells,
        moved=moved,
    )


def _unmeasured(genes: Sequence[str], measured: Sequence[str]) -> list[str]:
    """A misspelled label would otherwise become a gene of its own, unnoticed."""
    unread = sorted({*genes} - {*measured})
    return [f"Perturbed but not measured, so held and never read: {some(unread)}."] * bool(unread)


def _columns(values: Floats, names: Sequence[str], genes: Sequence[str]) -> Floats:
    column = {name: at for at, name in enumerate(names)}
    padded = np.column_stack([values, np.full(len(values), np.nan)])
    return padded[:, [column.get(gene, -1) for gene in genes]]


def _rows(
    groups: Sequence[Group], levels: Floats, position: Mapping[str, int], on: bool, steps: bool
) -> list[Result]:
    places, unknown = np.array(list(position.values()), object), "?" * len(position)

    def raw(row: Floats) -> dict[int, float]:
        read = ~np.isnan(row)
        return dict(zip(places[read], row[read].tolist(), strict=True))

    def held(targets: Sequence[str]) -> str:
        state = list(unknown)
        for gene in targets:
            state[position[gene]] = str(int(on))
        return "".join(state) if targets else ""

    controls = raw(levels[0])
    return [
        Result(
            id="",
            before=unknown,
            after=unknown,
            held=held(group.targets),
            kind="step" if steps else "endpoint",
            notes=group.notes,
            place=group.place,
            raw_before=controls,
            raw_after=raw(row),
        )
        for group, row in zip(groups, levels, strict=True)
    ]


def _moved(means: Floats, squared_errors: Floats) -> NDArray[np.bool_]:
    clear = abs(means - means[0]) > _LEAST_Z * np.sqrt(squared_errors + squared_errors[0])
    far = (means * LEAST_FOLD < means[0]) | (means > LEAST_FOLD * means[0])
    return np.asarray(clear & far)


def _against_controls(levels: Floats, moved: NDArray[np.bool_]) -> Threshold:
    """A gene is on in the controls if perturbations only lower it, off if they only raise it."""
    if len(set(levels[moved] > levels[0])) != 1:
        return Threshold(band=None, origin="not bimodal", values=len(levels), fixed=True)
    low, high = sorted([float(levels[0]), float(np.median(levels[moved]))])
    band = ((2 * low + high) / 3, (low + 2 * high) / 3)
    return Threshold(band=band, origin="controls", values=len(levels), fixed=True)
