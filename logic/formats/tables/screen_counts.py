"""From a screen's matrix of cells to each group's mean and variance, at the controls' depth."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ableloop.logic.errors import InputError

Floats = NDArray[np.float64]

LEAST_FOLD = 2.0
"""The usual bar for a change in expression."""
_CHUNK = 10_000_000
"""Values read at a time: some hundreds of megabytes while they are worked on."""
_HIGHEST_LOG = 14.0
"""log1p of a million. Expression that is not on a log scale goes far higher."""
_DEPTH_GENES = 500
"""Depth is judged by this many of the highest genes, since the lowest are mostly zeros."""
_SMALL_PANEL = 50
"""Among fewer genes than this, a perturbation may really move most of them."""
_ALIKE = 1.5
"""Genes whose fold changes are within this factor have moved together."""
_EVEN = 1.25
"""The median of a few genes strays this far by chance, and would only add noise."""


def looks_logged(matrix: Any) -> bool:
    """Whether the first values are fractions, all within the range of log1p."""
    values = next(_blocks(matrix))[2].data
    return bool((values % 1).any() and values.max() < _HIGHEST_LOG)


def moments(
    matrix: Any,
    group_of: NDArray[np.intp],
    log_base: float | None,
    progress: Callable[[int, int], None] | None,
) -> tuple[Floats, Floats]:
    """Read from disk a part at a time. With a `log_base`, the values are log1p to that base."""
    from scipy.sparse import csr_array  # every table loads this module, and few need scipy

    sizes, cells = np.bincount(group_of)[:, None], len(group_of)
    members = csr_array((np.ones(cells), (group_of, np.arange(cells)))).tocsc()
    sums, done = np.zeros((2, len(sizes), matrix.shape[1])), 0
    for rows, columns, block in _blocks(matrix):
        if not np.isfinite(block.data).all() or block.data.min(initial=0) < 0:
            raise InputError("`X` must hold counts or normalised expression, not centred values.")
        if log_base:
            block.data = np.expm1(block.data * np.log(log_base))
        for power in 1, 2:
            sums[power - 1, :, columns] += (members[:, rows].tocsr() @ block.power(power)).toarray()
        done += block.shape[0] * block.shape[1]
        if progress:
            progress(done // matrix.shape[1], cells)
    means = sums[0] / sizes
    return means, (sums[1] - sizes * means**2).clip(0) / np.maximum(sizes - 1, 1)


def depth_of(means: Floats, controls: Floats, targets: Sequence[int]) -> float:
    """A group's depth against the controls': the median fold change of the genes left alone.

    In a small panel it counts only if most genes share it, and the targets fall still further.
    """
    highest = np.argsort(-controls)[: min(_DEPTH_GENES, np.count_nonzero(controls))]
    others = np.setdiff1d(highest, targets)
    folds = means[others] / controls[others]
    if len(folds) < 2 or not (depth := float(np.median(folds))):
        return 1.0
    if len(folds) >= _SMALL_PANEL:
        return depth
    if 1 / _EVEN < depth < _EVEN:
        return 1.0
    shared = np.mean((folds < depth * _ALIKE) & (depth < folds * _ALIKE)) > 0.5
    own = np.array([means[gene] / controls[gene] for gene in targets if controls[gene]])
    return depth if shared and not (_changed(own) & ~_changed(own / depth)).any() else 1.0


def _changed(folds: Floats) -> NDArray[np.bool_]:
    return (folds > LEAST_FOLD) | (folds * LEAST_FOLD < 1)


def _blocks(matrix: Any) -> Iterator[tuple[slice, slice, Any]]:
    """Some rows at a time or, if it is stored by column, some columns."""
    from scipy.sparse import csr_array

    by_column = getattr(matrix, "format", "") == "csc"
    length, width = matrix.shape[::-1] if by_column else matrix.shape
    step = max(_CHUNK // width, 1)
    for start in range(0, length, step):
        part, everything = slice(start, min(start + step, length)), slice(None)
        rows, columns = (everything, part) if by_column else (part, everything)
        yield rows, columns, csr_array(matrix[rows, columns], dtype=float)
