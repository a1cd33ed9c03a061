"""Whether a rule's errors are more than noise explains, as when a regulator is not measured."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.audits.cells import cell_support
from ableloop.inference.evidence.columns import Evidence
from ableloop.inference.evidence.noise import surprise
from ableloop.logic.rule import Rule

_WHOLE, _ROW, _CELL = 6.0, 6.0, 9.0  # more tests, so a higher bar
_BEYOND_DOUBT = 16.0


class Variation(NamedTuple):
    """`rows` flags the rows that deserve more read-outs before the rule is believed."""

    rows: NDArray[np.bool_]
    unexplained: bool


def variation(evidence: Evidence, gene: int, rule: Rule) -> Variation:
    """Tests the errors of the whole gene, of each row and of each cell against the flip rate."""
    if not evidence.noise:
        return Variation(np.zeros(1 << rule.width, bool), False)
    agree, disagree = evidence.support(gene, rule)
    whole = surprise(disagree.sum(), agree.sum() + disagree.sum(), evidence.noise) - _WHOLE
    excess = surprise(disagree, agree + disagree, evidence.noise) - _ROW
    excess = np.where(disagree > 0, np.maximum(excess, whole), excess)
    agree, disagree = cell_support(evidence, gene, rule)
    cells = surprise(disagree, agree + disagree, evidence.noise).max(axis=1) - _CELL
    excess = np.maximum(excess, cells)
    return Variation(excess > 0, bool(excess.max() > _BEYOND_DOUBT))
