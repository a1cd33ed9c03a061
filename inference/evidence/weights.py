"""The observation model: what one read-out says about one row of a rule's table, in bits.

A well goes through three stages, each of which can err. A regulator may not be as it is on record.
The gene then takes its rule's value, or lags and keeps its own. Last, it is read, perhaps wrongly.
A read-out's weight is the log of how much likelier it is if the row is right than if it is wrong.
"""

from functools import lru_cache
from math import ceil, log2
from typing import NamedTuple

import numpy as np

from ableloop.inference.evidence.columns import flags_of
from ableloop.inference.kernels import Counts, Floats
from ableloop.logic.records.faults import ErrorRates
from ableloop.logic.rule import Rule

TABLE_ERROR = 0.003
"""The most that errors may add to the chance that a table is wrong. It matches the default risk."""

_IMPOSSIBLE = 2.0**-100
"""Stands for a chance of 0, so that exact read-outs outweigh any margin and sums stay finite."""
_USUALLY = 0.7
"""A read-out that agrees this often is planned for as if it always did."""


class Weights(NamedTuple):
    """Each has shape (classes, rows). If genes lag, a read-out's class is the gene's own start."""

    miss: Floats
    """The chance that a read-out goes against the row, though the row is right."""
    catch: Floats
    """The same chance if the row is wrong."""
    agree: Floats
    against: Floats
    """The bits that a read-out for the row gives it, and that one against the row takes away."""

    @property
    def gain(self) -> Floats:
        """The bits that one more well can be expected to bring."""
        return np.asarray(self.agree * np.minimum(1, (1 - self.miss) / _USUALLY))


def weights_of(rates: ErrorRates, rule: Rule) -> Weights:
    return _weights(rates, rule.table, rule.width)


@lru_cache(maxsize=1024)
def _weights(rates: ErrorRates, table: int, width: int) -> Weights:
    outputs = flags_of(table, 1 << width).astype(float)
    # A rival may rest on one more gene, which must be as on record too.
    intact = np.array([1 - max(rates.really_on, rates.really_off)])
    for _ in range(width):
        intact = np.r_[intact * (1 - rates.really_on), intact * (1 - rates.really_off)]
    right = blurred(outputs, rates.really_on, rates.really_off)
    miss, catch = (
        abs(outputs - reads_on(rates, target)).clip(0, 1)
        for target in (right, right + intact * (1 - 2 * outputs))
    )
    return Weights(miss, catch, _bits(1 - miss, 1 - catch), _bits(catch, miss))


def blurred(outputs: Floats, really_on: float, really_off: float) -> Floats:
    """For each row on record, the chance that the true row's output is on."""
    mixing = np.array([[1 - really_on, really_on], [really_off, 1 - really_off]])
    for j in range(len(outputs).bit_length() - 1 if really_on or really_off else 0):
        outputs = (mixing @ outputs.reshape(-1, 2, 1 << j)).ravel()
    return outputs


def reads_on(rates: ErrorRates, target: Floats) -> Floats:
    """Shape (classes, targets): the chance of reading on, given that of the rule saying on."""
    starts = np.arange(2 if rates.lag else 1)[:, None]
    on = rates.lag * starts + (1 - rates.lag) * target
    return np.asarray(rates.false_on + on * (1 - rates.false_on - rates.false_off))


def read_weights(rates: ErrorRates) -> Floats:
    """Shape (value, classes): the bits by which a read-out favours its own value, in any rule."""
    if_off, if_on = reads_on(rates, np.arange(2.0)).T
    return np.array([_bits(1 - if_off, 1 - if_on), _bits(if_on, if_off)])


def _bits(likely: Floats, unlikely: Floats) -> Floats:
    return np.asarray(np.log2(np.maximum(likely, _IMPOSSIBLE) / np.maximum(unlikely, _IMPOSSIBLE)))


def row_margin(width: int) -> float:
    """The bits that a row needs: Wald's sequential test, with the error shared among 2^k rows."""
    return width - log2(TABLE_ERROR)


def wells_for(bits: Floats, gain: Floats) -> Counts:
    """The wells that should bring these bits, if any are lacking."""
    return np.asarray(np.ceil(bits / np.maximum(gain, 0.01)).clip(0), np.int64)


def margin_in_read_outs(rates: ErrorRates, width: int) -> tuple[int, float]:
    """The same as a lead in plain read-outs, with the bound on a wrong table that it gives.

    Read-outs of unequal weight have no such lead, and just keep to `TABLE_ERROR`.
    """
    if not rates.noise or not rates.only_flips:
        return 1, TABLE_ERROR * bool(rates.noise)
    odds = rates.noise / (1 - rates.noise)
    lead = ceil(row_margin(width) / -log2(odds))
    return lead, float(f"{2**width * odds**lead:.2g}")
