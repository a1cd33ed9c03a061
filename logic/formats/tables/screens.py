"""Pooled perturbation screens in AnnData's `.h5ad` format: one observation a perturbation."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ableloop.logic.errors import InputError, needs_extra
from ableloop.logic.genes import checked_genes
from ableloop.logic.records.results import Result, Results
from ableloop.logic.records.thresholds import Threshold

ASSUMPTION = "A screen's read-outs are one update after its controls' state, as the user declared."

_LEAST_CELLS = 3
_LEAST_Z = 5.0
_LEAST_FOLD = 2.0
_CHUNK = 5000


def read_screen(
    path: str | PathLike[str],
    genes: Sequence[str] | None = None,
    *,
    column: str = "perturbation",
    control: str = "control",
    forced_on: bool = False,
    steps: bool = False,
) -> Results:
    """Each group's mean expression is its raw read-out, and its perturbed genes are held.

    A label names genes, joined by `+`. They are held off, or on for an activation screen. With no
    `genes` given, they are the perturbed ones. The rows are endpoints unless `steps` is declared.
    """
    data = _opened(Path(path))
    try:
        if column not in data.obs:
            raise InputError(f"it has no column {column!r}. Choose from: {', '.join(data.obs)}.")
        labels = np.array(data.obs[column].astype(str).tolist(), object)
        names, group_of, sizes = np.unique(
            labels.astype(str), return_inverse=True, return_counts=True
        )
        if control not in names or sizes[names == control][0] < _LEAST_CELLS:
            raise InputError(
                f"too few cells have {column} = {control!r}. Name the controls' label."
            )
        measured = {str(name): at for at, name in enumerate(data.var_names)}
        targets = [
            [name]
            if name in measured
            else [p for p in map(str.strip, name.split("+")) if p != control]
            for name in names.tolist()
        ]
        perturbed = dict.fromkeys(gene for group in targets for gene in group if gene in measured)
        genes = checked_genes(list(perturbed) if genes is None else genes)
        for absent in (gene for gene in genes if gene not in measured):
            raise InputError(f"it does not measure {absent!r}. Gene names must match `var_names`.")
        means, errors = _moments(data.X, [measured[gene] for gene in genes], group_of, sizes)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    finally:
        data.file.close()
    baseline = int(np.flatnonzero(names == control)[0])
    rows, skipped, used = [], [], []
    for at, (name, group) in enumerate(zip(names.tolist(), targets, strict=True)):
        place = f"{name} ({sizes[at]} cells)"
        if sizes[at] < _LEAST_CELLS or not set(group) <= set(genes):
            skipped.append(
                (place, "too few cells" if set(group) <= set(genes) else "not among the genes")
            )
            continue
        used.append(at)
        rows.append(
            Result(
                id="",
                before="?" * len(genes),
                after="?" * len(genes),
                held="".join(str(int(forced_on)) if gene in group else "?" for gene in genes)
                * bool(group),
                kind="step" if steps else "endpoint",
                notes={column: name, "cells": str(sizes[at])},
                place=place,
                raw_before=dict(enumerate(means[baseline].tolist())),
                raw_after=dict(enumerate(means[at].tolist())),
            )
        )
    thresholds = {
        gene: _against_controls(means[used, gene], errors[used, gene], used.index(baseline))
        for gene in range(len(genes))
    }
    return Results(
        genes, rows, str(path), skipped, assumptions=(ASSUMPTION,) * steps, thresholds=thresholds
    )


def _opened(path: Path) -> Any:
    with needs_extra("screens"):
        import anndata
    try:
        return anndata.read_h5ad(path, backed="r")
    except Exception as error:  # h5py and anndata have no common root for their errors
        raise InputError(f"{path} cannot be read as AnnData ({error}). Check the file.") from None


def _moments(
    matrix: Any, columns: list[int], group_of: NDArray[np.intp], sizes: NDArray[np.intp]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each group's mean and its squared standard error, read from disk a chunk at a time."""
    if matrix is None:
        raise InputError("it has no expression matrix `X`.")
    sums = np.zeros((2, len(sizes), len(columns)))
    for start in range(0, len(group_of), _CHUNK):
        chunk = matrix[start : start + _CHUNK][:, columns]
        values = np.asarray(chunk.toarray() if hasattr(chunk, "toarray") else chunk, float)
        if not np.isfinite(values).all() or values.min() < 0:
            raise InputError("`X` must hold counts or normalised expression, not centred values.")
        for power in 1, 2:
            np.add.at(sums[power - 1], group_of[start : start + _CHUNK], values**power)
    means = sums[0] / sizes[:, None]
    return means, (sums[1] / sizes[:, None] - means**2).clip(0) / np.maximum(sizes - 1, 1)[:, None]


def _against_controls(
    means: NDArray[np.float64], errors: NDArray[np.float64], baseline: int
) -> Threshold:
    """A gene is on in the controls if perturbations only lower it, off if they only raise it."""
    level = means[baseline]
    clear = abs(means - level) > _LEAST_Z * np.sqrt(errors + errors[baseline])
    lower, higher = clear & (means * _LEAST_FOLD < level), clear & (means > _LEAST_FOLD * level)
    if lower.any() == higher.any():
        return Threshold(band=None, origin="not bimodal", values=len(means), fixed=True)
    low, high = sorted([float(level), float(np.median(means[lower | higher]))])
    band = ((2 * low + high) / 3, (low + 2 * high) / 3)
    return Threshold(band=band, origin="controls", values=len(means), fixed=True)
