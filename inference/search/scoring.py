"""What the search charges for each read-out that a rule gets wrong, in whole units."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ableloop.inference.evidence.columns import flags_of
from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.evidence.weights import read_weights, reads_on
from ableloop.inference.kernels import Counts, Floats, Words
from ableloop.logic.records.faults import ErrorRates
from ableloop.logic.rule import Rule

EXACT = 1e6
"""The cost in bits of an error in exact data."""

_DEAREST_ERROR = 5.0  # bits, so that a low estimate of the noise does not make rules fit strays
_FINEST = 40  # units in the dearest error; finer ones only lengthen the table of entropies
_ENTROPY_MARGIN = 1.35
"""Undecided rows are charged this much more than their errors will cost, which is what plain
entropy does at 5% noise. The beam then prefers lists that decide rows."""
_TILTS = ((3.0, 0.5), (0.5, 3.0))
"""Wrong regulators spoil an OR's off-rows and an AND's on-rows most: each gets its own search."""


class Prices(NamedTuple):
    units: Counts
    """Shape (value, classes): the units of a read-out."""
    bits: float
    """The cost of a unit that goes against the rule."""
    lead: int
    """The units that a regulator must explain. One stray read-out never adds one."""
    entropy: float
    """The factor from the entropy of undecided units to their likely cost."""
    expected: float
    """The share of units that go against even the true rule."""


class Scoring(NamedTuple):
    evidence: Evidence
    gene: int
    prices: Prices

    @property
    def planes(self) -> Words:
        """Shape (value, classes × words), as the kernels take it."""
        return self.evidence.planes(self.gene).reshape(2, -1)

    @property
    def xlogx(self) -> Floats:
        most = len(self.evidence.observations) * max(1, self.prices.lead - 1)
        return _xlogx(most, self.prices.entropy)

    def tally(self, regulators: Sequence[int]) -> Counts:
        """The units that were read off and on in each table row: shape (2, rows)."""
        if self.prices.lead <= 2:
            return self.evidence.tally(self.gene, regulators)
        counts = self.evidence.class_tally(self.gene, regulators)
        return np.asarray((counts * self.prices.units[:, :, None]).sum(axis=1))

    def misfit(self, rule: Rule) -> float:
        """The cost of a rule's errors, and a bit for each read-out that it cannot predict."""
        off, on = self.tally(rule.regulators)
        errors = int(np.where(flags_of(rule.table, len(off)), off, on).sum())
        if self.evidence.complete:
            return errors * self.prices.bits
        unpredicted = int(self.tally(()).sum() - off.sum() - on.sum())
        return errors * self.prices.bits + unpredicted / max(1, self.prices.lead - 1)


def scorings_of(evidence: Evidence, gene: int) -> list[Scoring]:
    """One, unless a read-out's weight depends on the rule, as it does where regulators err."""
    if evidence.exact:
        return [Scoring(evidence, gene, _EXACT_PRICES)]
    return [Scoring(evidence, gene, prices) for prices in _all_prices(evidence.rates(gene))]


_EXACT_PRICES = Prices(np.ones((2, 1), np.int64), EXACT, 1, 1.0, 0.0)


@lru_cache(maxsize=256)
def _all_prices(rates: ErrorRates) -> list[Prices]:
    if not (slip := max(rates.really_on, rates.really_off)):
        return [_prices(rates)]
    tilted = ((rates.false_on + on * slip, rates.false_off + off * slip) for on, off in _TILTS)
    return [
        _prices(replace(rates, false_on=min(on, 0.4), false_off=min(off, 0.4)))
        for on, off in tilted
    ]


def _prices(rates: ErrorRates) -> Prices:
    weights = read_weights(rates).clip(0, _DEAREST_ERROR)
    unit = max(weights.min(), weights.max() / _FINEST)
    unit /= 2 if 1 < weights.max() / unit < 4 else 1  # or rounding would blur the difference
    units = np.maximum(np.rint(weights / unit), 1).astype(np.int64)
    if_off, if_on = reads_on(rates, np.arange(2.0)).T
    against = (if_off * units[1] + (1 - if_on) * units[0]).sum()
    share = against / (against + ((1 - if_off) * units[0] + if_on * units[1]).sum())
    spread = -share * np.log2(share) - (1 - share) * np.log2(1 - share)
    entropy = max(1 / units.max(), min(_ENTROPY_MARGIN * unit * share / spread, 1))
    return Prices(units, float(unit), int(units.max()) + 1, float(entropy), float(share))


@lru_cache(maxsize=16)
def _xlogx(most: int, factor: float) -> Floats:
    counts = np.arange(most + 1)
    return np.asarray(factor * counts * np.log2(np.maximum(counts, 1)))
