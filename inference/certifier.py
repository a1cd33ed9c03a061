"""LIFT-CERT (Phua and Ten, Definition 1): does exactly one function on these regulators fit?

By their Proposition 1, that is so when every row of the table is observed without contradiction.
The certifier knows nothing of how the regulators were chosen.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ableloop.inference.evidence import Evidence, flags_of
from ableloop.logic.observations import UNKNOWN
from ableloop.logic.rule import Rule, all_rows, input_columns, set_bits


class Verdict(NamedTuple):
    """`off` and `on` are masks of the rows read so; `clash` lists observations that disagree."""

    status: Literal["open", "unique", "conflicting"]
    off: int
    on: int
    missing_rows: tuple[int, ...] = ()
    clash: tuple[int, ...] = ()

    def admits(self, rule: Rule) -> bool:
        """Whether a rule on the same regulators agrees with every observed row."""
        return not (self.clash or self.on & ~rule.table or self.off & rule.table)


def lift_cert(evidence: Evidence, gene: int, regulators: Sequence[int]) -> Verdict:
    """Decide, and on abstaining name the missing rows or the clashing observations."""
    off, on = evidence.seen(gene, regulators)
    if off & on:
        in_row = evidence.rows(gene, regulators) == next(set_bits(off & on))
        outputs = evidence.observations.after[:, gene]
        pair = sorted(int(np.argmax(in_row & (outputs == value))) for value in (0, 1))
        return Verdict("conflicting", off, on, clash=tuple(pair))
    if not evidence.complete and (clash := _partial_clash(evidence, gene, regulators, (off, on))):
        return Verdict("conflicting", off, on, clash=clash)
    if missing := all_rows(len(regulators)) ^ (off | on):
        return Verdict("open", off, on, tuple(set_bits(missing)))
    return Verdict("unique", off, on)


def objections(evidence: Evidence, gene: int, rule: Rule) -> list[int]:
    """The observations that the rule gets wrong."""
    rows, outputs = evidence.rows(gene, rule.regulators), flags_of(rule.table, 1 << rule.width)
    wrong = (rows >= 0) & (outputs[rows] != evidence.observations.after[:, gene])
    return np.flatnonzero(wrong).tolist() or list(lift_cert(evidence, gene, rule.regulators).clash)


def witnesses(evidence: Evidence, gene: int, regulators: Sequence[int]) -> dict[int, int]:
    """The first observation of each observed row, in row order."""
    rows, first = np.unique(evidence.rows(gene, regulators), return_index=True)
    return {row: at for row, at in zip(rows.tolist(), first.tolist(), strict=True) if row >= 0}


def _partial_clash(
    evidence: Evidence, gene: int, regulators: Sequence[int], seen: tuple[int, int]
) -> tuple[int, ...]:
    """An observation with unknown regulators witnesses no row, but can contradict all of its own."""
    before, outputs = evidence.observations.before, evidence.observations.after[:, gene]
    columns = input_columns(len(regulators))
    for at in np.flatnonzero((evidence.rows(gene, regulators) < 0) & (outputs != UNKNOWN)).tolist():
        possible = all_rows(len(regulators))
        for column, value in zip(columns, before[at, list(regulators)].tolist(), strict=True):
            if value != UNKNOWN:
                possible &= column if value else ~column
        if not possible & ~seen[1 - outputs[at]]:
            first = witnesses(evidence, gene, regulators)
            return tuple(sorted([at, *(first[row] for row in set_bits(possible))]))
    return ()
