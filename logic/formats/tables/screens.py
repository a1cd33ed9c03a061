"""Pooled perturbation screens in AnnData's `.h5ad` format: one observation a perturbation."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.logic.errors import InputError, needs_extra
from ableloop.logic.formats.files import naming
from ableloop.logic.formats.tables.screen_counts import depth_of, looks_logged, moments
from ableloop.logic.formats.tables.screen_groups import Group, Measured, Screen, screen_of
from ableloop.logic.formats.tables.screen_labels import Labels
from ableloop.logic.records.results import Skipped

_LEAST_CELLS = 3
"""Fewer give no usable variance."""
_SYMBOL_COLUMNS = (
    "gene_name",
    "gene_names",
    "gene_symbol",
    "gene_symbols",
    "symbol",
    "feature_name",
)
_ID_COLUMNS = ("gene_id", "gene_ids", "ensembl_id", "ensembl")


class _File(NamedTuple):
    cells: Any
    genes: Any
    matrix: Any
    log1p: Mapping[str, Any] | None


def read_screen(
    path: str | PathLike[str],
    genes: Sequence[str] | None = None,
    *,
    column: str = "perturbation",
    control: str = "control",
    forced_on: bool = False,
    steps: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Screen:
    """Each group's mean expression is its raw read-out, and its perturbed genes are held.

    They are held off, or on for an activation screen. With no `genes` given, every gene is taken.
    The rows are endpoints unless `steps` is declared. `progress` is given the cells read, of all.
    """
    with naming(str(path)), _opened(path) as file:
        if column not in file.cells:
            raise InputError(f"it has no column {column!r}. Choose from: {', '.join(file.cells)}.")
        names, aliases = _gene_names(file.genes, set(genes or ()))
        labels = [str(label) for label in file.cells[column].tolist()]
        groups, group_of, skipped = _groups(labels, Labels(aliases, control), column)
        if not groups or groups[0].targets:
            raise InputError(
                f"too few cells have {column} = {control!r}. Name the controls' label."
            )
        base, remarks = _log_base(file)
        means, variances = (
            x[: len(groups)] for x in moments(file.matrix, group_of, base, progress)
        )
        measured = _at_equal_depth(Measured(names, groups, means, variances))
        return screen_of(measured, genes, str(path), skipped, remarks, forced_on, steps)


@contextmanager
def _opened(path: str | PathLike[str]) -> Iterator[_File]:
    """AnnData's own reader would load every layer into memory."""
    with needs_extra("screens"):
        import h5py  # type: ignore[import-untyped]
        from anndata.io import read_elem, sparse_dataset  # type: ignore[import-untyped]
    try:
        file = h5py.File(path)
        cells, genes = read_elem(file["obs"]), read_elem(file["var"])
        log1p = read_elem(file["uns/log1p"]) if "uns/log1p" in file else None
    except Exception as error:  # h5py and anndata have no common root for their errors
        raise InputError(f"it cannot be read as AnnData ({error}). Check the file.") from None
    with file:
        matrix = (
            sparse_dataset(file["X"]) if isinstance(file.get("X"), h5py.Group) else file.get("X")
        )
        if matrix is None or not (matrix.shape and all(matrix.shape)):
            raise InputError("it has no expression matrix `X`.")
        if matrix.shape != tuple(len(getattr(table, "index", ())) for table in (cells, genes)):
            raise InputError("its `obs` and `var` do not match `X`. Write the file again.")
        yield _File(cells, genes, matrix, log1p)


def _gene_names(table: Any, wanted: set[str]) -> tuple[list[str], dict[str, str]]:
    """Each gene's name, and what else leads to it. A symbol that is its alone beats an id."""
    index = [str(name) for name in table.index]
    for name, count in Counter(index).most_common(1):
        if count > 1:
            raise InputError(f"{name!r} is in `var_names` twice. Make the names unique.")
    columns = {str(name).lower(): list(map(str, table[name])) for name in table}
    symbols = next((columns[name] for name in _SYMBOL_COLUMNS if name in columns), index)
    counts = Counter([*symbols, *{*index} - {*symbols}, "nan", "nan", "", ""])
    names = [
        symbol if own.startswith("ENS") and own not in wanted and counts[symbol] == 1 else own
        for own, symbol in zip(index, symbols, strict=True)
    ]
    others = [*(columns[name] for name in _ID_COLUMNS if name in columns), symbols, index, names]
    aliases = {alias: name for some in others for alias, name in zip(some, names, strict=True)}
    unversioned = {x.partition(".")[0]: name for x, name in aliases.items() if x.startswith("ENS")}
    return names, unversioned | aliases


def _groups(
    labels: Sequence[str], reader: Labels, column: str
) -> tuple[list[Group], NDArray[np.intp], list[Skipped]]:
    """Guides against the same genes are pooled. Cells that are not used go in one further group."""
    sizes, pooled = Counter(labels), dict[tuple[str, ...] | None, list[str]]()
    for label in sorted(sizes):
        pooled.setdefault(reader.targets(label), []).append(label)
    groups, skipped, number = list[Group](), list[Skipped](), dict[str, int]()
    for targets, own in sorted(pooled.items(), key=lambda pair: pair[0] != ()):
        cells = sum(sizes[label] for label in own)
        name = "+".join(targets) if targets and len(own) > 1 else own[0]
        place = f"{name} ({cells} cells)"
        if targets is None or cells < _LEAST_CELLS:
            skipped.append((place, "no perturbation" if targets is None else "too few cells"))
        else:
            number |= dict.fromkeys(own, len(groups))
            groups.append(Group(place, targets, {column: name, "cells": str(cells)}, cells))
    return groups, np.array([number.get(label, len(groups)) for label in labels]), skipped


def _log_base(file: _File) -> tuple[float | None, list[str]]:
    if file.log1p is not None:
        return float(file.log1p.get("base") or np.e), []
    if looks_logged(file.matrix):
        return np.e, ["The values are small fractions, so they were taken to be log1p."]
    return None, []


def _at_equal_depth(measured: Measured) -> Measured:
    names, groups, means, variances = measured
    column = {name: at for at, name in enumerate(names)}
    targets = ([column[gene] for gene in group.targets if gene in column] for group in groups)
    depths = np.array(
        [[depth_of(row, means[0], own)] for row, own in zip(means, targets, strict=True)]
    )
    return Measured(names, groups, means / depths, variances / depths**2)
