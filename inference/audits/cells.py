"""The exact audits: every rival that swaps or adds one regulator and still fits.

A rival is a different function, so it parts from the rule in some cell (a table row together with
one more literal) that no observation lies in. Such a cell is a gap.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.evidence.columns import Evidence, flags_of, row_contexts
from ableloop.inference.evidence.noise import cell_margin
from ableloop.logic.rule import Rule


class Swap(NamedTuple):
    """A rule with `added` for `dropped` fits. Reading `row` with `added` at `value` tests it."""

    dropped: int
    added: int
    row: int
    value: int


def shortfalls(evidence: Evidence, gene: int, rule: Rule, depth: int = 1) -> NDArray[np.int32]:
    """Shape (rows, value, genes): how many more agreeing read-outs each cell needs."""
    agree, disagree = cell_support(evidence, gene, rule)
    short = np.maximum(max(depth, cell_margin(evidence.noise, rule.width)) - agree + disagree, 0)
    if evidence.monotone:
        short *= flags_of(evidence.needed(rule), len(short))[:, None]
    return np.asarray(short.reshape(len(short), 2, -1) * evidence.suspects(gene, rule), np.int32)


def gaps(evidence: Evidence, gene: int, rule: Rule) -> NDArray[np.bool_]:
    return shortfalls(evidence, gene, rule) > 0


def cell_support(
    evidence: Evidence, gene: int, rule: Rule
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Shape (rows, literals): the read-outs that agree with a rule that fits, and the others."""
    contexts = row_contexts(rule, np.arange(1 << rule.width), evidence.genes)
    read = evidence.cell_counts(contexts, evidence.read(gene))
    if not evidence.noise:
        return read, np.zeros_like(read)
    on = evidence.cell_counts(contexts, evidence.outcomes[gene, 1])
    agree = np.where(flags_of(rule.table, len(contexts))[:, None], on, read - on)
    return agree, read - agree


def add_one_rivals(evidence: Evidence, gene: int, rule: Rule) -> list[int]:
    """The genes that could be one more regulator, given that the rule fits."""
    return list(np.flatnonzero(gaps(evidence, gene, rule).any(axis=(0, 1))).tolist())


def swap_one_rivals(evidence: Evidence, gene: int, rule: Rule) -> list[Swap]:
    """The swaps that some other function survives, given that the rule fits.

    Dropping a regulator merges pairs of rows. The swap fits if no merged cell was read both ways,
    and it leaves room for another function if a merged cell is unseen or merges unequal outputs.
    """
    unseen = gaps(evidence, gene, rule)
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
