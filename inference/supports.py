"""The search for sets of regulators on which a gene is a function of any kind."""

from collections.abc import Sequence

import numpy as np

from ableloop.inference.evidence import Evidence
from ableloop.inference.kernels import (
    Counts,
    Floats,
    Words,
    count_literals,
    entropy,
    helper,
    kernel,
    mix,
    offer,
)


def find_supports(
    evidence: Evidence, gene: int, start: Sequence[int], max_width: int, beam: int
) -> tuple[list[list[int]], bool]:
    """The smallest extensions of `start` that the beam finds, and whether they fit.

    When none fits, the one set returned is the nearest miss.
    """
    supports, fit = _search(
        evidence.literals,
        evidence.complete,
        evidence.outcomes[gene],
        evidence.xlogx,
        np.array(start, np.int64),
        max_width,
        beam,
    )
    return [sorted(support) for support in supports.tolist()], fit


@helper
def _score_additions(
    literals: Words,
    complete: bool,
    support: Counts,
    xlogx: Floats,
    cells: Words,
    counts: Counts,
    scores: Floats,
) -> None:
    """For each gene, the entropy that is left (row 0) and the rows lost (row 1) if it is added.

    Walks the cells of `support` depth first from `cells[0]`, and leaves a branch once it is pure.
    """
    genes, width = literals.shape[1] // 2, len(support)
    for gene in range(genes):
        scores[0, gene] = scores[1, gene] = 0
    depth = path = 0
    while True:
        zeros = ones = np.uint64(0)
        for w in range(len(literals)):
            if depth:
                column = literals[w, (path & 1) * genes + support[depth - 1]]
                cells[depth, 0, w] = cells[depth - 1, 0, w] & column
                cells[depth, 1, w] = cells[depth - 1, 1, w] & column
            zeros |= cells[depth, 0, w]
            ones |= cells[depth, 1, w]
        if zeros and ones:
            if depth < width:
                depth, path = depth + 1, path << 1
                continue
            total = count_literals(literals, complete, cells[depth, 0], counts[0])
            total += count_literals(literals, complete, cells[depth, 1], counts[1])
            later = counts[:, genes:]
            for gene in range(genes):
                a, b, c, d = counts[0, gene], counts[1, gene], later[0, gene], later[1, gene]
                scores[0, gene] += entropy(a, b, xlogx) + entropy(c, d, xlogx)
                scores[1, gene] += total - a - b - c - d
        while path & 1:
            depth, path = depth - 1, path >> 1
        if not depth:
            return
        path |= 1


@kernel
def _search(
    literals: Words,
    complete: bool,
    outcomes: Words,
    xlogx: Floats,
    start: Counts,
    max_width: int,
    beam: int,
) -> tuple[Counts, bool]:
    """Grow the sets that leave the least entropy, until some leave none."""
    words, genes = len(literals), literals.shape[1] // 2
    sets = np.empty((2, beam, max_width), np.int64)
    entries = np.empty((2, beam, 3), np.int64)
    cells = np.empty((max_width + 1, 2, words), np.uint64)
    counts = np.empty((2, 2 * genes), np.int64)
    scores = np.empty((2, genes), np.float64)
    ranks = np.empty(beam, np.float64)
    for w in range(words):
        cells[0, 0, w], cells[0, 1, w] = outcomes[0, w], outcomes[1, w]
    width, size, fit = len(start), 1, False
    for j in range(width):
        sets[width & 1, 0, j] = start[j]
    entries[width & 1, 0, 0] = 0
    while width < max_width and not fit:
        old, new = width & 1, 1 - (width & 1)
        for i in range(beam):
            ranks[i] = np.inf
        for parent in range(size):
            support = sets[old, parent, :width]
            _score_additions(literals, complete, support, xlogx, cells, counts, scores)
            for j in range(width):
                scores[0, support[j]] = np.inf
            for gene in range(genes):
                if scores[0, gene] == 0 and not fit:
                    fit = True
                    for i in range(beam):
                        ranks[i] = np.inf
                rank = scores[0, gene] + scores[1, gene]
                if rank < ranks[-1] and (scores[0, gene] == 0 or not fit):
                    key = entries[old, parent, 0] ^ mix(gene)
                    offer(ranks, entries[new], rank, key, parent, gene)
        size = 0
        while size < beam and ranks[size] < np.inf:
            for j in range(width):
                sets[new, size, j] = sets[old, entries[new, size, 1], j]
            sets[new, size, width] = entries[new, size, 2]
            size += 1
        width += 1
    return sets[width & 1, : size if fit else 1, :width], fit
