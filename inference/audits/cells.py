"""The exact audits: every rival that swaps or adds one regulator and still fits.

A rival is a different function, so it parts from the rule in some cell (a table row together with
one more literal) that no observation lies in. Such a cell is a gap.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.evidence.columns import flags_of
from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.evidence.weights import row_margin, wells_for
from ableloop.inference.kernels import Counts
from ableloop.logic.rule import Rule

_CELL_MARGIN = 3.5
"""Bits, or odds of eleven to one. What is left of such a rival counts towards the rule's risk."""


class Swap(NamedTuple):
    """A rule with `added` for `dropped` fits. Reading `row` with `added` at `value` tests it."""

    dropped: int
    added: int
    row: int
    value: int


def shortfalls(evidence: Evidence, gene: int, rule: Rule, depth: int = 1) -> NDArray[np.int32]:
    """Shape (rows, value, genes): how many more agreeing read-outs each cell needs."""
    agree, against = evidence.cell_support(gene, rule)
    short = np.maximum(depth - agree.sum(axis=0, dtype=np.int32), 0)
    if not evidence.exact:
        weights = evidence.weights(gene, rule)
        leads = (agree * weights.agree[..., None] - against * weights.against[..., None]).sum(0)
        gains = np.repeat(evidence.gains(gene, rule)[:, None], 2 * evidence.genes, axis=1)
        gains[:, [gene, evidence.genes + gene]] = weights.gain[[0, -1]].T
        short = np.maximum(short, wells_for(_CELL_MARGIN - leads, gains))
    if evidence.monotone:
        short *= flags_of(evidence.needed(rule), len(short))[:, None]
    cells = np.asarray(short.reshape(len(short), 2, -1) * evidence.suspects(gene, rule), np.int32)
    for some, high in evidence.highs.items():  # no well has a gene both low and high
        for regulator, value, other in (some, 0, high), (high, 1, some):
            if regulator in rule.regulators:
                rows = np.arange(len(cells)) >> rule.regulators.index(regulator) & 1
                cells[rows == value, 1 - value, other] = 0
    return cells


def row_shortfalls(evidence: Evidence, gene: int, rule: Rule, times: int = 1) -> Counts:
    """For each row that the claim needs, the read-outs short of its margin, or of `times`."""
    agree, _ = evidence.support(gene, rule)
    bits = row_margin(rule.width) - evidence.leads(gene, rule)
    short = np.maximum(times - agree, wells_for(bits, evidence.gains(gene, rule)))
    return np.asarray(short * flags_of(evidence.needed(rule), len(short)))


def add_one_rivals(shortfalls: NDArray[np.int32]) -> list[int]:
    """The genes that could be one more regulator of a rule that fits."""
    return list(np.flatnonzero(shortfalls.any(axis=(0, 1))).tolist())


def swap_one_rivals(rule: Rule, shortfalls: NDArray[np.int32]) -> list[Swap]:
    """The swaps that some other function survives, given that the rule fits.

    Dropping a regulator merges pairs of rows. The swap fits if no merged cell was read both ways,
    and it leaves room for another function if a merged cell is unseen or merges unequal outputs.
    """
    unseen = shortfalls > 0
    outputs = flags_of(rule.table, len(unseen))
    rows = np.arange(len(unseen))
    rivals = []
    for j, dropped in enumerate(rule.regulators):
        partner = rows ^ (1 << j)
        pivotal = (outputs != outputs[partner])[:, None, None]
        refuted = (pivotal & ~unseen & ~unseen[partner]).any(axis=(0, 1))
        telling = unseen & (pivotal | unseen[partner])
        for added in np.flatnonzero(telling.any(axis=(0, 1)) & ~refuted).tolist():
            row, value = np.argwhere(telling[:, :, added])[0].tolist()
            rivals.append(Swap(dropped, added, row, value))
    return rivals
