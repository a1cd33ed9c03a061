"""Experiments and their read-outs, one at a time and as arrays."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ableloop.logic.errors import InputError

UNKNOWN = -1
MAX_NOISE = 0.3
Values = NDArray[np.int8]
Kind = Literal["step", "endpoint"]
Side = Literal["above", "below"]

_SYMBOLS = np.frombuffer(b"01?", np.uint8)


@dataclass(frozen=True, slots=True)
class Observation:
    """One experiment. Each state is text with one of `0`, `1` or `?` for each gene.

    `held` is empty when nothing is held; otherwise `?` marks the genes left free.
    """

    id: str
    before: str
    after: str
    held: str = ""
    kind: Kind = "step"
    raw_before: dict[int, float] | None = None
    raw_after: dict[int, float] | None = None
    """Continuous values by gene position. Thresholds decide those genes' characters."""
    bounds_before: dict[int, Side] | None = None
    bounds_after: dict[int, Side] | None = None
    """Values beyond the instrument's range, by gene position. They have no raw value.

    The side is on the scale of the numbers: `Undetermined` is above every Ct value.
    """
    ct: tuple[int, ...] = ()
    """The genes whose values were stated to be Ct values, which fall as a gene rises."""


@dataclass(frozen=True)
class Observations:
    """The steps that rules can be learned from, as (observations, genes) arrays."""

    ids: Sequence[str | int]
    before: Values
    after: Values

    def __len__(self) -> int:
        return len(self.before)

    def named(self, which: NDArray[np.bool_]) -> tuple[str, ...]:
        return tuple(map(str, compress(self.ids, which)))

    def subset(self, keep: NDArray[np.bool_]) -> "Observations":
        return Observations(list(compress(self.ids, keep)), self.before[keep], self.after[keep])

    @classmethod
    def of(cls, records: Sequence[Observation], genes: int) -> "Observations":
        """Keep what each record says about one update.

        A held gene starts at its held value and says nothing of its own rule. An endpoint says
        nothing of any single update.
        """
        before = values_of([record.before for record in records], genes)
        after = values_of([record.after for record in records], genes)
        for row, record in enumerate(records):
            if record.kind == "endpoint":
                after[row] = UNKNOWN
            elif record.held:
                (held,) = values_of([record.held], genes)
                before[row] = np.where(held == UNKNOWN, before[row], held)
                after[row, held != UNKNOWN] = UNKNOWN
        return cls([record.id for record in records], before, after)


def values_of(states: Sequence[str], genes: int) -> Values:
    """States written as text, as an array of 0, 1 and UNKNOWN."""
    symbols = np.frombuffer("".join(states).encode(), np.int8).reshape(len(states), genes)
    values: Values = symbols - np.int8(ord("0"))
    values[values > 1] = UNKNOWN
    return values


def texts_of(values: Values) -> list[str]:
    """The inverse of `values_of`."""
    return [row.tobytes().decode() for row in _SYMBOLS[values]]


def checked_values(values: ArrayLike, label: str, genes: Sequence[str]) -> Values:
    """Accept a table of 0 and 1 in which NaN, None or -1 means unknown."""
    try:
        array = np.asarray(values)
        array = array if array.dtype.kind in "biuf" else array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"`{label}` must be a table of 0 and 1: {error}.") from None
    if array.ndim != 2 or array.shape[1] != len(genes):
        raise InputError(
            f"`{label}` has shape {array.shape}. Give one row for each observation "
            f"and one column for each of the {len(genes)} genes."
        )
    if array.dtype.kind == "f":
        array = np.where(np.isnan(array), UNKNOWN, array)
    elif not array.size or (array.min() >= UNKNOWN and array.max() <= 1):
        return array.astype(np.int8, order="C")
    for row, gene in np.argwhere(~np.isin(array, (UNKNOWN, 0, 1)))[:1]:
        raise InputError(
            f"`{label}` has {array[row, gene]} for {genes[gene]} in row {row}. "
            "Use 0, 1, or NaN for unknown."
        )
    return array.astype(np.int8, order="C")


def checked_noise(noise: object) -> float | Literal["estimate"]:
    """A flip rate, or the wish to have it estimated."""
    if isinstance(noise, str) and noise.strip().lower() in ("estimate", "estimated", "auto"):
        return "estimate"
    with suppress(TypeError, ValueError):
        if 0 <= (rate := float(noise)) <= MAX_NOISE:  # type: ignore[arg-type]
            return rate
    raise InputError(f'Give `noise` as a flip rate from 0 to {MAX_NOISE}, or as "estimate".')
