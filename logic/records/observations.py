"""Experiments and their read-outs, one at a time and as arrays."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Literal, NamedTuple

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

    def widened(self, genes: int) -> "Observation":
        """With genes that were added later unknown."""
        before, after, held = (
            x and x.ljust(genes, "?") for x in (self.before, self.after, self.held)
        )
        return replace(self, before=before, after=after, held=held)

    def tied(self, highs: Mapping[int, int]) -> "Observation":
        """With each gene's high level held when the gene is. `highs` are the `high_bits`.

        A gene that is held on counts as high, unless it was read no higher than its controls.
        """
        held = list(self.held)
        for gene, high in highs.items() if held else ():
            held[high] = "0" if held[gene] == "1" and self.after[high] == "0" else held[gene]
        return replace(self, held="".join(held)) if highs else self


class Rest(NamedTuple):
    """What was done in each well and what was read, for observations that include endpoints."""

    settled: NDArray[np.bool_]
    """Which of them are endpoints."""
    starts: Values
    held: NDArray[np.bool_]
    set_by_lab: NDArray[np.bool_]
    """The genes of an endpoint whose values are known without a read-out: holds and inputs."""
    reads: Values


@dataclass(frozen=True)
class Observations:
    """As (observations, genes) arrays. Each gene's rule, applied to `before`, gives `after`."""

    ids: Sequence[str | int]
    before: Values
    after: Values
    rest: Rest | None = None

    def __len__(self) -> int:
        return len(self.before)

    def named(self, which: NDArray[np.bool_]) -> tuple[str, ...]:
        return tuple(map(str, compress(self.ids, which)))

    def subset(self, keep: NDArray[np.bool_]) -> "Observations":
        rest = self.rest and Rest._make(part[keep] for part in self.rest)
        return Observations(
            list(compress(self.ids, keep)), self.before[keep], self.after[keep], rest
        )

    def blinded(self) -> "Observations":
        """What was done, and 1 where a gene was read, with no trace of what it read."""
        after = np.where(self.after == UNKNOWN, UNKNOWN, 1).astype(np.int8)
        if (rest := self.rest) is None:
            return Observations(self.ids, self.before, after)
        before = np.where(rest.settled[:, None] & ~rest.set_by_lab, np.int8(UNKNOWN), self.before)
        return Observations(self.ids, before, after, rest._replace(reads=after))

    @cached_property
    def experiments(self) -> NDArray[np.int64]:
        """For each observation, a number that is the same where the same was done."""
        if self.rest is None:
            return numbered(self.before)
        return numbered(np.c_[self.rest.starts, self.rest.held, self.rest.settled])

    @cached_property
    def repeatable(self) -> NDArray[np.bool_]:
        """Which of them are known well enough to be done again."""
        whole = np.asarray((self.before != UNKNOWN).all(axis=1))
        return whole if self.rest is None else whole | self.rest.settled

    def discord(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each gene, the read-outs that repeat an earlier one, and how many of them differ."""
        whole = np.flatnonzero(self.repeatable)
        order = whole[np.argsort(self.experiments[whole], kind="stable")]
        same = np.flatnonzero(np.diff(self.experiments[order]) == 0)
        first, second = self.after[order[same]], self.after[order[same + 1]]
        compared = (first != UNKNOWN) & (second != UNKNOWN)
        return compared.sum(axis=0), (compared & (first != second)).sum(axis=0)

    @classmethod
    def of(
        cls, records: Sequence[Observation], genes: int, inputs: Sequence[int] = ()
    ) -> "Observations":
        """A gene that is held, or is one of the `inputs`, says nothing of its own rule.

        At an endpoint every free gene equals its rule, so the state at rest stands for `before`.
        """
        before = values_of([record.before for record in records], genes)
        reads = values_of([record.after for record in records], genes)
        held, ids = np.zeros(before.shape, bool), [record.id for record in records]
        if rows := [row for row, record in enumerate(records) if record.held]:
            holds = values_of([records[row].held for row in rows], genes)
            held[rows], before[rows] = (
                holds != UNKNOWN,
                np.where(holds == UNKNOWN, before[rows], holds),
            )
        given = np.isin(np.arange(genes), inputs)
        after = np.where(held | given, np.int8(UNKNOWN), reads) if rows or inputs else reads
        settled = np.array([record.kind == "endpoint" for record in records], bool)
        if not settled.any():
            return cls(ids, before, after)
        known = (held | given & (before != UNKNOWN)) & settled[:, None]
        state = np.where(settled[:, None] & ~known, reads, before)
        return cls(ids, state, after, Rest(settled, before, held, known, reads))


def is_at_rest(records: Sequence[Observation]) -> bool:
    """Whether a table is mostly of endpoints, and so supports the claim about steady states."""
    return 2 * sum(record.kind == "endpoint" for record in records) > len(records)


def numbered(rows: NDArray[np.number]) -> NDArray[np.int64]:
    """For each row, a number that is the same for equal rows."""
    numbers = dict[bytes, int]()
    return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows], np.int64)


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
