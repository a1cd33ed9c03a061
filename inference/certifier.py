"""LIFT-CERT (Phua and Ten, Definition 1): does exactly one function on these regulators fit?

By their Proposition 1, that is so when every row of the table is observed without contradiction.
The certifier knows nothing of how the regulators were chosen.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ableloop.inference.evidence.columns import flags_of, masks_of
from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.evidence.weights import row_margin
from ableloop.logic.records.observations import UNKNOWN
from ableloop.logic.rule import Rule, all_rows, input_columns, set_bits


class Verdict(NamedTuple):
    """`off` and `on` are masks of the rows observed so; `clash` lists those that disagree."""

    status: Literal["open", "unique", "conflicting"]
    off: int
    on: int
    missing_rows: tuple[int, ...] = ()
    clash: tuple[int, ...] = ()

    def against(self, rule: Rule) -> int:
        """The observed rows that a rule on the same regulators gets wrong."""
        return self.on & ~rule.table | self.off & rule.table


def lift_cert(evidence: Evidence, gene: int, regulators: Sequence[int], table: int = 0) -> Verdict:
    """Decide, and on abstaining name the missing rows or the clashing observations.

    Where errors happen, a row counts as observed once one value leads by the sequential margin.
    If regulators can err too, a row's weights depend on its neighbours in `table`.
    """
    _, _, off, on, _ = evidence.seen(gene, regulators)
    if not evidence.exact:
        leads = evidence.leads(gene, Rule(tuple(regulators), table))
        for_on = np.where(flags_of(table, len(leads)), leads, -leads)
        off, on = masks_of(np.array([-for_on, for_on]) >= row_margin(len(regulators)))
    elif clash := _clash(evidence, gene, regulators, (off, on)):
        return Verdict("conflicting", off, on, clash=clash)
    if missing := all_rows(len(regulators)) ^ (off | on):
        return Verdict("open", off, on, tuple(set_bits(missing)))
    return Verdict("unique", off, on)


def objections(evidence: Evidence, gene: int, rule: Rule) -> list[int]:
    """The observations that the rule gets wrong."""
    rows, outputs = evidence.rows(gene, rule.regulators), flags_of(rule.table, 1 << rule.width)
    wrong = (rows >= 0) & (outputs[rows] != evidence.observations.after[:, gene])
    return np.flatnonzero(wrong).tolist() or list(lift_cert(evidence, gene, rule.regulators).clash)


def witnesses(evidence: Evidence, gene: int, rule: Rule) -> dict[int, int]:
    """For each row, in order, the first observation that agrees with the rule."""
    rows, outputs = evidence.rows(gene, rule.regulators), flags_of(rule.table, 1 << rule.width)
    rows[outputs[rows] != evidence.observations.after[:, gene]] = -1
    rows, first = np.unique(rows, return_index=True)
    return {row: at for row, at in zip(rows.tolist(), first.tolist(), strict=True) if row >= 0}


def _clash(
    evidence: Evidence, gene: int, regulators: Sequence[int], seen: tuple[int, int]
) -> tuple[int, ...]:
    """A row that was read both ways; or an observation with unknown regulators, which witnesses
    no row but can contradict every row that it might lie in.
    """
    before, outputs = evidence.observations.before, evidence.observations.after[:, gene]
    if seen[0] & seen[1]:
        in_row = evidence.rows(gene, regulators) == next(set_bits(seen[0] & seen[1]))
        return tuple(sorted(int(np.argmax(in_row & (outputs == value))) for value in (0, 1)))
    if evidence.complete:
        return ()
    columns = input_columns(len(regulators))
    for at in np.flatnonzero((evidence.rows(gene, regulators) < 0) & (outputs != UNKNOWN)).tolist():
        possible = all_rows(len(regulators))
        for column, value in zip(columns, before[at, list(regulators)].tolist(), strict=True):
            if value != UNKNOWN:
                possible &= column if value else ~column
        if not possible & ~seen[1 - outputs[at]]:
            first = witnesses(evidence, gene, Rule(tuple(regulators), seen[1]))
            return tuple(sorted([at, *(first[row] for row in set_bits(possible))]))
    return ()
