"""A certificate's table, with the read-outs of each row and what they weigh."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import log, log2
from typing import NamedTuple

from ableloop.logic.records.claims import Certificate
from ableloop.logic.records.faults import ErrorRates
from ableloop.store.checker.sets import Sets, members_of

_TABLE_ERROR = 0.003
_CELL_MARGIN = 3.5  # bits
_NEVER = 2.0**-100  # stands for a chance of 0
_ROUNDING = 1e-6


class Class(NamedTuple):
    """A row's read-outs of equal weight, and their chance to disagree if it is right, or wrong."""

    agreeing: int
    against: int
    miss: float
    catch: float

    def bits(self, among: int) -> float:
        gain = log2(max(1 - self.miss, _NEVER) / max(1 - self.catch, _NEVER))
        loss = log2(max(self.catch, _NEVER) / max(self.miss, _NEVER))
        return (
            gain * (self.agreeing & among).bit_count() - loss * (self.against & among).bit_count()
        )


class Table:
    def __init__(self, sets: Sets, claim: Certificate, rates: ErrorRates) -> None:
        self.sets, self.claim, self.rates = sets, claim, rates
        self.rows = sets.rows(claim.gene, claim.regulators)
        self.agreeing = [
            row & sets.after[claim.gene, value]
            for row, value in zip(self.rows, claim.table, strict=True)
        ]
        self.against = sum(self.rows) & ~sum(self.agreeing)
        self.margin = len(claim.regulators) - log2(_TABLE_ERROR)

    @property
    def claimed(self) -> Sequence[int]:
        rows = self.claim.monotone_rows
        return range(len(self.rows)) if rows is None else rows

    def leads_by(self, row: int, bits: float, among: int = -1) -> bool:
        if not self.rates.noise:
            return bool(self.agreeing[row] & among)
        return sum(one.bits(among) for one in self.classes[row]) >= bits - _ROUNDING

    def is_seen(self, row: int, gene: str, value: str) -> bool:
        """Whether the row was observed with another gene at that value."""
        return self.leads_by(row, _CELL_MARGIN, self.sets.before[gene, value])

    def unseen(self, gene: str, value: str) -> list[int]:
        """The claimed rows that were not. A large campaign asks this of millions of rows."""
        if self.rates.noise:
            return [row for row in self.claimed if not self.is_seen(row, gene, value)]
        wells, agreeing = self.sets.before[gene, value], self.agreeing
        return [row for row in self.claimed if not agreeing[row] & wells]

    def standing_strays(self, among: int = -1) -> Iterator[int]:
        """The read-outs against the table that repeats of their state have not outvoted."""
        for row, members in enumerate(self.rows):
            for at in members_of(members & self.against & among):
                if not self.leads_by(row, 1e-7 + _ROUNDING, self.sets.like(at)):
                    yield at

    def errors(self, row: int, among: int = -1) -> tuple[int, int, float]:
        """The row's read-outs against it, all its read-outs, and the errors to be expected."""
        sizes = [((c.agreeing | c.against) & among).bit_count() for c in self.classes[row]]
        expected = sum(size * c.miss for size, c in zip(sizes, self.classes[row], strict=True))
        return (self.rows[row] & self.against & among).bit_count(), sum(sizes), expected

    @cached_property
    def classes(self) -> list[list[Class]]:
        """Where genes lag, a read-out weighs by the gene's own start, or if unknown by itself."""
        rates, gene, before, after = self.rates, self.claim.gene, self.sets.before, self.sets.after
        started_on = before[gene, "1"] | after[gene, "1"] & ~before[gene, "0"]
        starts = [~started_on, started_on] if rates.lag else [-1]
        found = []
        for row, (right, wrong) in enumerate(self._outputs()):
            classes = []
            for start, wells in enumerate(starts):
                states = (rates.lag * start + (1 - rates.lag) * on for on in (right, wrong))
                reads = (on * (1 - rates.false_off) + (1 - on) * rates.false_on for on in states)
                miss, catch = (abs(int(self.claim.table[row]) - on) for on in reads)
                members = self.rows[row] & wells
                classes.append(Class(members & ~self.against, members & self.against, miss, catch))
            found.append(classes)
        return found

    def _outputs(self) -> Iterator[tuple[float, float]]:
        """For each row on record, the chance that the rule says on; and were that row flipped."""
        slips, width = (self.rates.really_on, self.rates.really_off), len(self.claim.regulators)
        chances = list(map(float, self.claim.table))
        for j in range(width if any(slips) else 0):
            chances = [
                on + slips[row >> j & 1] * (chances[row ^ 1 << j] - on)
                for row, on in enumerate(chances)
            ]
        for row, on in enumerate(chances):
            ones = row.bit_count()
            intact = (1 - slips[0]) ** (width - ones) * (1 - slips[1]) ** ones * (1 - max(slips))
            yield on, on + (-intact if self.claim.table[row] == "1" else intact)


def surprise(count: float, total: float, expected: float) -> float:
    """Chernoff's bound, in nats, on a count this far from what is expected, on either side."""
    pairs = (count, expected), (total - count, total - expected)
    return sum(seen * log(seen / max(due, _NEVER)) for seen, due in pairs if seen > 0)
