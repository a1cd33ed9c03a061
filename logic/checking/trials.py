"""Observations as trials of one gene's rule. A set of rows is an integer, with bit i for row i."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from ableloop.logic.algebras import evaluated
from ableloop.logic.expression import Expression
from ableloop.logic.records.observations import UNKNOWN, Observation, Values, values_of

FALSE_ALARMS = 0.01
"""The chance that noise alone refutes some rule of a true model."""


def _rows(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


@dataclass(frozen=True, slots=True)
class Column:
    """The rows in which a value is known to be on, and off. Its logic is Kleene's."""

    on: int
    off: int

    @classmethod
    def of(cls, values: Values) -> "Column":
        return cls(_rows(values == 1), _rows(values == 0))

    def __and__(self, other: "Column") -> "Column":
        return Column(self.on & other.on, self.off | other.off)

    def __or__(self, other: "Column") -> "Column":
        return Column(self.on | other.on, self.off & other.off)

    def __xor__(self, other: "Column") -> "Column":
        return Column(
            self.on & other.off | self.off & other.on, self.on & other.on | self.off & other.off
        )


class Score(NamedTuple):
    right: int
    wrong: int

    @property
    def tested(self) -> int:
        return self.right | self.wrong


class Trials:
    """In each row, the rule applied to `causes` should give `effects`.

    For a step those are the start and the read-outs. For an endpoint both are the read-outs,
    and one of the `inputs` that was not read is still as it started.
    """

    def __init__(
        self, records: Sequence[Observation], genes: int, inputs: Collection[int], noise: float
    ) -> None:
        before = values_of([seen.before for seen in records], genes)
        after = values_of([seen.after for seen in records], genes)
        held = values_of([seen.held or "?" * genes for seen in records], genes)
        self.at_rest = np.array([seen.kind == "endpoint" for seen in records], bool)
        kept = np.isin(np.arange(genes), list(inputs)) & (after == UNKNOWN)
        free = np.where(self.at_rest[:, None] & ~kept, after, before)
        self.causes: Values = np.where(held == UNKNOWN, free, held)
        self.effects: Values = np.where(held == UNKNOWN, after, np.int8(UNKNOWN))
        self.noise, self.columns = noise, list(map(Column.of, self.causes.T))
        self._effects = list(map(Column.of, self.effects.T))
        self._read = [_rows(self.at_rest & free) for free in ((held == UNKNOWN) & ~kept).T]
        self._true = Column((1 << len(records)) - 1, 0)

    def score(self, gene: int, rule: Expression) -> Score:
        differs = evaluated(rule, self.columns, self._true) ^ self._effects[gene]
        return Score(differs.off, differs.on)

    def refute(self, gene: int, rule: Expression, score: Score) -> bool:
        """Whether it fails more often than noise explains, overall or in one row of its table."""
        if not (score.wrong and self.noise):
            return bool(score.wrong)
        tested, limit = score.tested.bit_count(), FALSE_ALARMS / 2 / len(self.columns)
        chance = min(self.noise * (1 + self._exposure(rule, score.tested) / tested), 0.5)
        if bdtrc(score.wrong.bit_count() - 1, tested, chance) < limit:
            return True
        # At an endpoint, a rare state of the regulators may itself be a misreading.
        parts = [score.tested & ~_rows(self.at_rest)]
        for column in (self.columns[regulator] for regulator in rule.genes):
            halves = (half for part in parts for half in (part & column.on, part & ~column.on))
            parts = list(filter(None, halves))
        return any(
            bdtrc((part & score.wrong).bit_count() - 1, part.bit_count(), self.noise)
            < limit / len(parts)
            for part in parts
        )

    def _exposure(self, rule: Expression, rows: int) -> int:
        """How many read-outs of regulators would, if misread, change the rule's output."""
        output, count = evaluated(rule, self.columns, self._true), 0
        for regulator in rule.genes:
            columns = [*self.columns]
            columns[regulator] ^= self._true
            changed = output ^ evaluated(rule, columns, self._true)
            count += (rows & self._read[regulator] & ~changed.off).bit_count()
        return count
