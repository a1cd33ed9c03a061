"""How a bench errs: the rates that certificates assume, and the faults that are named."""

from dataclasses import asdict, dataclass, replace
from typing import Literal

from pydantic import Field

from ableloop.logic.records.base import Record

NEEDS_ATTENTION = "needs attention"

CONFIRMED_FROM = 0.01
"""From this rate of flips, misread regulators would fill a rare row within a few plates."""

Fault = Literal[
    "dead-reporter",
    "bad-plate",
    "bad-wells",
    "edge-effect",
    "drop-outs",
    "false-positives",
    "noisy-reporter",
    "asynchronous",
    "failed-perturbations",
    "hidden-regulator",
    "unrepeatable",
]


@dataclass(frozen=True, slots=True)
class ErrorRates:
    """The chance of each mishap, for one gene in one well. All are 0 for exact data."""

    false_on: float = 0.0
    """The gene is off, and is read as on."""
    false_off: float = 0.0
    lag: float = 0.0
    """The gene keeps its starting value instead of following its rule."""
    really_on: float = 0.0
    """A regulator that is on record as off is on, as when a knock-down fails."""
    really_off: float = 0.0

    @classmethod
    def flips(cls, rate: float) -> "ErrorRates":
        return cls(rate, rate)

    def named(self) -> dict[str, float]:
        return asdict(self)

    @property
    def noise(self) -> float:
        """The higher of the two rates of wrong read-outs."""
        return max(self.false_on, self.false_off)

    @property
    def only_flips(self) -> bool:
        """Whether one number says it all."""
        return self == self.flips(self.noise)


class ErrorModel(Record):
    """The rates of a whole bench."""

    usual: ErrorRates = ErrorRates()
    own: dict[int, float] = Field(default_factory=dict)
    """By position, the genes that are misread more often than the others, and how often."""
    common: bool = False
    """Whether errors were seen so often that one more needs no explanation."""
    confirmed: bool = False
    """Whether, at rest, a read-out counts as a regulator's value only if a replicate agrees."""

    def of(self, gene: int) -> ErrorRates:
        if (rate := self.own.get(gene)) is None:
            return self.usual
        on, off = (max(rate, usual) for usual in (self.usual.false_on, self.usual.false_off))
        return replace(self.usual, false_on=on, false_off=off)

    def expects_errors(self, gene: int) -> bool:
        return self.common or gene in self.own


class Diagnosis(Record):
    """`wells` are ids, and `message` gives the evidence and the remedy."""

    kind: Fault
    genes: tuple[str, ...] = ()
    wells: tuple[str, ...] = ()
    message: str
    efficacy: dict[str, float] = Field(default_factory=dict)
    """By gene, the share of it that its reagent was measured to remove."""

    @property
    def halts(self) -> bool:
        """Whether it keeps genes from a certificate until somebody acts."""
        return self.kind in ("dead-reporter", "hidden-regulator", "unrepeatable")
