"""Testing the observation model on one gene: are its errors only those that the rates explain?"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.evidence.columns import flags_of
from ableloop.inference.evidence.statistics import inequality, surprise
from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.evidence.weights import weights_of
from ableloop.logic.monotone import boundary
from ableloop.logic.rule import Rule

# In nats. An honest gene passes each test 1,999 times in 2,000; cells are many, so need more.
_WHOLE, _ROW, _CELL = 6.0, 6.0, 9.0
_BEYOND_DOUBT = 16.0  # further nats, which not even a rate that is set too low gives by chance
_SHOWN, _QUIET = 4.0, 2.0  # errors above the usual rate are shown from one, and absent below two
_COIN, _ENOUGH = 0.42, 100  # so many read-outs at this rate are no better than tossing a coin
_CLEAN = 0.008  # an error rate that stays clearly below that of a bench with 1% of flips
_RARE_REGULATOR = 0.1
"""An unmeasured regulator is looked for if it acts in this share of wells. Rarer ones cost more."""


class Variation(NamedTuple):
    rows: NDArray[np.bool_]
    """The rows that deserve more read-outs before the rule is believed."""
    erratic: bool = False
    """Whether some rows vary at random and the others do not, which no reporter would cause."""
    unexplained: bool = False
    """Whether the errors are far too many, whatever their cause."""


def variation(evidence: Evidence, gene: int, rule: Rule, was_erratic: bool = False) -> Variation:
    """Tests the errors of the whole gene, of each row and of each cell against the rates."""
    if evidence.exact:
        return Variation(np.zeros(1 << rule.width, bool))
    miss = evidence.weights(gene, rule).miss
    agree, against = evidence.class_support(gene, rule)
    errors, totals = against.sum(axis=0), (agree + against).sum(axis=0)
    expected = ((agree + against) * miss).sum(axis=0)
    whole = _surprise(errors.sum(), totals.sum(), expected.sum()) - _WHOLE
    excess = _surprise(errors, totals, expected) - _ROW
    excess = np.where(errors > 0, np.maximum(excess, whole), excess)
    if errors.any():
        cells, wrong = evidence.cell_support(gene, rule)
        cells += wrong
        in_cells = _surprise(wrong.sum(0), cells.sum(0), (cells * miss[:, :, None]).sum(0))
        excess = np.maximum(excess, in_cells.max(axis=1) - _CELL)
    doubtful, erratic = _one_sided(evidence, gene, rule, was_erratic)
    erratic |= evidence.model.own.get(gene, 0) > _COIN and totals.sum() > _ENOUGH
    return Variation((excess > 0) | doubtful, bool(erratic), bool(excess.max() > _BEYOND_DOUBT))


def _one_sided(
    evidence: Evidence, gene: int, rule: Rule, was_erratic: bool
) -> tuple[NDArray[np.bool_], bool]:
    """A poor reporter errs both ways, in every row. An unmeasured regulator does not.

    Returns the rows that could tell the two apart, and whether they have shown it to be the second.
    """
    agree, against = evidence.class_support(gene, rule)
    errors, totals = against.sum(axis=0), (agree + against).sum(axis=0)
    usual = ((agree + against) * weights_of(evidence.model.usual, rule).miss).sum(axis=0)
    outputs = flags_of(rule.table, len(errors))
    edge = flags_of(boundary(rule.table, rule.width), len(errors)) > 0
    rate = (usual / np.maximum(totals, 1)).clip(1e-9, _RARE_REGULATOR)
    # Wald's test of each row against such a regulator, where errors are too rare to blame.
    odds = errors * np.log(_RARE_REGULATOR / rate)
    doubtful = odds > (totals - errors) * np.log((1 - rate) / (1 - _RARE_REGULATOR))
    doubtful &= edge & ((rate < _CLEAN) | (not evidence.model.expects_errors(gene)))
    clean = evidence.model.usual.noise < _CLEAN and evidence.repeats.unequal[gene] > 1
    if not (rule.width or was_erratic) or not (clean or evidence.repeats.is_erratic(gene)):
        return doubtful, False
    if was_erratic and _surprise(errors, totals, usual).max() > _ROW:  # or it would waver
        return doubtful, True
    sides = np.array([np.bincount(outputs, counts, 2) for counts in (errors, totals, usual)])
    shown = _surprise(*sides)
    if gene in evidence.model.own and shown.min() < _SHOWN:
        doubtful |= edge
    worst = int(_surprise(errors, totals, usual).argmax())
    in_row = np.array([[x[worst], x.sum() - x[worst]] for x in (errors, totals, usual)])
    erratic = shown.min() < _QUIET and any(
        _surprise(*groups).max() > _CELL and inequality(*groups[:2]) > _ROW + tests
        for groups, tests in ((sides, 0), (in_row, np.log(len(errors) / 2)))
    )
    return doubtful, bool(erratic or _has_a_quiet_half(rule, errors, totals, usual))


def _has_a_quiet_half(rule: Rule, *by_row: NDArray[np.number]) -> bool:
    """Whether the gene errs as others do at one value of a regulator, and far more at the other.

    A rule that was fitted to such errors has some in both of its outputs.
    """
    for j in range(rule.width):
        halves = np.array([np.bincount(np.arange(len(x)) >> j & 1, x, 2) for x in by_row])
        shown = _surprise(*halves)
        quiet = shown.min() < _QUIET and halves[1].min() > _ENOUGH / 2
        if quiet and shown.max() > _BEYOND_DOUBT and inequality(*halves[:2]) > _CELL:
            return True
    return False


def _surprise(
    errors: NDArray[np.number], totals: NDArray[np.number], expected: NDArray[np.number]
) -> NDArray[np.float64]:
    return surprise(errors, totals, expected / np.maximum(totals, 1))
