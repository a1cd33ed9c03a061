"""The search for sets of regulators on which a gene is a function of any kind."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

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
from ableloop.inference.search.scoring import Scoring

_FITS = 1e9  # taken off the rank of a set that fits, to put it first


class Beams(NamedTuple):
    widths: range
    sets: Counts
    ranks: Floats

    def at(self, width: int, count: int | None = None) -> list[tuple[list[int], bool]]:
        """The best sets of this width, and whether each fits without exception."""
        sets, ranks = self.sets[width, :count, :width].tolist(), self.ranks[width, :count].tolist()
        pairs = zip(sets, ranks, strict=True)
        return [(sorted(support), rank < -_FITS / 2) for support, rank in pairs if rank < np.inf]

    def last(self) -> list[tuple[list[int], bool]]:
        return self.at(self.widths[-1]) if self.widths else []


def find_supports(
    scoring: Scoring, refunds: Floats, start: Sequence[int], max_width: int, beam: int
) -> Beams:
    """The best extensions of `start`, up to the first width at which some fit."""
    sets, ranks = _search(
        scoring.evidence.literals,
        scoring.evidence.complete,
        scoring.planes,
        scoring.prices.units,
        scoring.xlogx,
        refunds,
        np.array(start, np.int64),
        max_width,
        beam,
    )
    return Beams(range(len(start) + 1, len(sets)), sets, ranks)


@helper
def _score_additions(
    literals: Words,
    complete: bool,
    support: Counts,
    units: Counts,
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
        at = 0
        for w in range(cells.shape[2]):
            if depth:
                column = literals[at, (path & 1) * genes + support[depth - 1]]
                cells[depth, 0, w] = cells[depth - 1, 0, w] & column
                cells[depth, 1, w] = cells[depth - 1, 1, w] & column
            zeros |= cells[depth, 0, w]
            ones |= cells[depth, 1, w]
            at = at + 1 if at + 1 < len(literals) else 0
        if zeros and ones:
            if depth < width:
                depth, path = depth + 1, path << 1
                continue
            total = count_literals(literals, complete, cells[depth, 0], units[0], counts[0])
            total += count_literals(literals, complete, cells[depth, 1], units[1], counts[1])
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
    units: Counts,
    xlogx: Floats,
    refunds: Floats,
    start: Counts,
    max_width: int,
    beam: int,
) -> tuple[Counts, Floats]:
    """Grow the sets that leave the least entropy, until some leave none."""
    words, genes = outcomes.shape[1], literals.shape[1] // 2
    sets = np.empty((max_width + 1, beam, max_width), np.int64)
    entries = np.empty((max_width + 1, beam, 3), np.int64)
    ranks = np.empty((max_width + 1, beam), np.float64)
    cells = np.empty((max_width + 1, 2, words), np.uint64)
    counts = np.empty((2, 2 * genes), np.int64)
    scores = np.empty((2, genes), np.float64)
    for w in range(words):
        cells[0, 0, w], cells[0, 1, w] = outcomes[0, w], outcomes[1, w]
    width, size = len(start), 1
    for j in range(width):
        sets[width, 0, j] = start[j]
    entries[width, 0, 0], ranks[width, 0] = 0, 0
    while width < max_width and ranks[width, 0] > -_FITS / 2:
        shortlist = ranks[width + 1]
        for i in range(beam):
            shortlist[i] = np.inf
        for parent in range(size):
            support, refund = sets[width, parent, :width], 0.0
            _score_additions(literals, complete, support, units, xlogx, cells, counts, scores)
            for gene in support:
                scores[0, gene] = np.inf
                refund += max(refunds[0, gene], refunds[1, gene])
            for gene in range(genes):
                rank = (scores[0, gene] or -_FITS) + scores[1, gene]
                rank -= refund + max(refunds[0, gene], refunds[1, gene])
                if rank < shortlist[-1]:
                    key = entries[width, parent, 0] ^ mix(gene)
                    offer(shortlist, entries[width + 1], rank, key, parent, gene)
        size = 0
        while size < beam and shortlist[size] < np.inf:
            for j in range(width):
                sets[width + 1, size, j] = sets[width, entries[width + 1, size, 1], j]
            sets[width + 1, size, width] = entries[width + 1, size, 2]
            size += 1
        width += 1
    return sets[: width + 1], ranks[: width + 1]
