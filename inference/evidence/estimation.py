"""Estimating a bench's error rates, from repeats and from what goes against the rules."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.evidence import mishaps
from ableloop.inference.evidence.repeats import flip_rate
from ableloop.inference.evidence.resting import misreading
from ableloop.inference.evidence.statistics import surprise, upper_limit
from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.kernels import Floats
from ableloop.logic.records.faults import ErrorModel, ErrorRates
from ableloop.logic.records.observations import MAX_NOISE
from ableloop.logic.rule import Rule

LEAST_NOISE = 0.002
"""No affordable number of wells shows a lower rate."""

_GUESSED_NOISE = 0.03  # usual at a bench; it only guides the search until a state is repeated
_WORST_RATE = 0.45  # at a half, read-outs say nothing
_READS_PER_REGULATOR = 12
"""With fewer, a rule can fit errors by chance, so that its own say little about their rate."""
_OUTLIER = 6.0  # nats, which a gene reaches by chance once in 2,000 tests
_COMMON = 8, 0.005
"""So many errors, in this share of read-outs, are more than a few rare exceptions to rules."""
_ENOUGH_REPEATS = 100  # comparisons, after which a rate of 1% has most likely shown itself

Flags = NDArray[np.bool_]


def estimated(evidence: Evidence, rules: Sequence[Rule | None], stated: float | None) -> ErrorModel:
    """Upper 90% limits. A `stated` rate stands unless the data show it to be far too low."""
    return _Estimate(evidence, rules, stated).model()


def first_guess(evidence: Evidence, stated: float | None) -> ErrorModel:
    """Before there are any rules."""
    return estimated(evidence, [None] * evidence.genes, stated)


class _Estimate:
    def __init__(
        self, evidence: Evidence, rules: Sequence[Rule | None], stated: float | None
    ) -> None:
        self.repeats, self.stated = evidence.repeats, stated
        self.confirmed = evidence.model.confirmed
        self.resting = (
            misreading(evidence.observations)
            if evidence.at_rest and evidence.observations.rest
            else None
        )
        self.in_use = mishaps.mishaps_in(evidence.model.usual)
        blank = 0 * mishaps.tally_of(evidence, 0, Rule((), 0))
        self.tallies = np.array(
            [
                mishaps.tally_of(evidence, gene, rule)
                if rule and sum(evidence.read_outs(gene)) >= _READS_PER_REGULATOR * (rule.width + 1)
                else blank
                for gene, rule in enumerate(rules)
            ]
        )
        self.errors = mishaps.errors_in(self.tallies)
        self.reads = self.tallies.sum(axis=(1, 2, 3, 4))
        # A seeming constant may be a dead reporter, or a rule that is not found yet.
        self.varying = np.array([bool(rule and rule.width) for rule in rules]) & (self.reads > 0)

    def model(self) -> ErrorModel:
        """Bad genes must not pass for a fault of the whole bench, so they are left out."""
        discord = self.repeats.excess()
        ordinary = ~self._worst(self.errors / np.maximum(self.reads, 1))
        ordinary &= discord < _OUTLIER
        for _ in range(2):
            usual = self._usual(ordinary)
            expected = mishaps.expected_errors(self.tallies, usual)
            excess = surprise(self.errors, self.reads, expected / np.maximum(self.reads, 1))
            excess = np.where(self.reads > 0, excess, discord)
            outliers = (excess > _OUTLIER) & (self._worst(excess) | ~self.varying)
            ordinary = ~outliers
        erratic = filter(self.repeats.is_erratic, np.flatnonzero(outliers).tolist())
        own = {gene: self._own(gene, expected[gene], usual) for gene in erratic}
        common = self.confirmed if self.resting else self._are_common(ordinary)
        return ErrorModel(usual=usual, own=own, common=common, confirmed=self.confirmed)

    def _worst(self, scores: Floats) -> Flags:
        """One unmeasured regulator can act on two genes in three. But a known mishap strikes the
        genes unevenly too, and then only one in three is taken to stand out.
        """
        count = self.varying.sum() * (1 if self.in_use else 2) // 3
        order = np.argsort(np.where(self.varying, -scores, np.inf), kind="stable")
        return np.isin(np.arange(len(scores)), order[:count])

    def _usual(self, among: Flags) -> ErrorRates:
        if self.resting:
            return ErrorRates.flips(self._unless_stated(self.resting[0], self.resting[2]))
        tally = self.tallies[among & self.varying].sum(axis=0)
        fit = mishaps.best_fit(tally, ("one-sided", "lag", "failure"), self.in_use)
        if not fit.mishaps:
            return ErrorRates.flips(self._flips(among))
        # Only a read-out that no other mishap would spoil tells the rate of wrong read-outs.
        clean = tally.sum(axis=0)[:, :, 0 if fit.rates.really_on else slice(None)]
        reads = [clean[value, value if fit.rates.lag else slice(None)].sum() for value in (0, 1)]
        if "one-sided" not in fit.mishaps:
            reads = [sum(reads)] * 2
        on, off = (
            _rounded(upper_limit(rate * count, count), self.stated or LEAST_NOISE, _WORST_RATE)
            for rate, count in zip((fit.rates.false_on, fit.rates.false_off), reads, strict=True)
        )
        due = tally[:, [0, 1], [1, 0]].sum()  # the genes that had to change
        lag = _rounded(upper_limit(fit.rates.lag * due, due), 0, 0.99) if fit.rates.lag else 0.0
        failure = _rounded(fit.rates.really_on, 0, 1)
        return replace(fit.rates, false_on=on, false_off=off, lag=lag, really_on=failure)

    def _flips(self, among: Flags) -> float:
        """Repeats and rules are pooled, a comparison counting as the two read-outs that it is."""
        compared, unequal = (int(counts[among].sum()) for counts in self.repeats)
        reads, errors = (x[among & self.varying].sum() for x in (self.reads, self.errors))
        rate = flip_rate(unequal, compared)
        if reads > compared:
            rate = upper_limit(errors + unequal, reads + 2 * compared)
        return self._unless_stated(rate, compared + reads if compared or self.stated else 0)

    def _unless_stated(self, rate: float, reads: int) -> float:
        if not reads:
            return self.stated or _GUESSED_NOISE
        if self.stated and (reads < _ENOUGH_REPEATS or rate < 1.5 * self.stated + 0.02):
            return self.stated
        return _rounded(rate, LEAST_NOISE, MAX_NOISE)

    def _own(self, gene: int, expected: float, usual: ErrorRates) -> float:
        if not (reads := self.reads[gene]):
            rate = flip_rate(self.repeats.unequal[gene], self.repeats.compared[gene])
            return _rounded(rate, LEAST_NOISE, MAX_NOISE)
        errors = self.errors[gene] - expected + reads * min(usual.false_on, usual.false_off)
        return _rounded(upper_limit(errors, reads), LEAST_NOISE, _WORST_RATE)

    def _are_common(self, among: Flags) -> bool:
        compared, unequal = (int(counts[among].sum()) for counts in self.repeats)
        reads, errors = (x[among & self.varying].sum() for x in (self.reads, self.errors))
        if compared >= _ENOUGH_REPEATS and not unequal:
            return False
        least, share = _COMMON
        return bool(errors + unequal >= max(least, share * (reads + 2 * compared)))


def _rounded(rate: float, least: float, most: float) -> float:
    return min(max(float(f"{rate:.2g}"), least), most)
