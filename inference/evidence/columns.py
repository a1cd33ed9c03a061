"""Observations as bit columns: one bit for each observation, 64 to a word."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.kernels import Counts, Words, count_literals, helper, kernel
from ableloop.logic.records.observations import UNKNOWN, Observations, Values, numbered
from ableloop.logic.rule import Rule


class Seen(NamedTuple):
    """A tally, with masks of the rows that were read off and on, and the least count of a row."""

    regulators: tuple[int, ...]
    counts: Counts
    off: int
    on: int
    least: int


class Columns:
    """A literal is `value * genes + gene`: it holds where the gene started at that value.

    `literals[word, literal]` has the words outermost, so that one pass counts every literal.
    `outcomes[gene, value]` marks the observations that read the gene at that value.
    """

    def __init__(self, observations: Observations) -> None:
        self.observations, self._last = observations, dict[int, Seen]()
        self.genes = observations.before.shape[1]
        self.complete = bool(observations.before.min(initial=0) != UNKNOWN)
        columns = packed(observations.before).transpose(2, 1, 0)
        self.literals: Words = np.ascontiguousarray(columns.reshape(-1, 2 * self.genes))
        self.outcomes: Words = packed(observations.after)

    def read(self, gene: int) -> Words:
        """The observations in which the gene was read."""
        return np.asarray(self.outcomes[gene, 0] | self.outcomes[gene, 1])

    def cell_counts(self, contexts: Counts, among: Words) -> NDArray[np.int32]:
        """For each context (literals padded with -1), how often each literal held within it."""
        return _cell_counts(self.literals, self.complete, among, contexts)

    def read_outs(self, gene: int) -> tuple[int, int]:
        """How often the gene was read off, and on."""
        off, on = self._read_outs[gene]
        return off, on

    @cached_property
    def _read_outs(self) -> list[list[int]]:
        return list(np.bitwise_count(self.outcomes).sum(axis=2).tolist())

    def rows(self, gene: int, regulators: Sequence[int]) -> Counts:
        """The table row of each observation, or -1 where it or the gene's read-out is unknown."""
        before, after = self.observations.before, self.observations.after
        return _rows(before, after, gene, np.array(regulators, np.int64))

    def support(self, gene: int, rule: Rule) -> Counts:
        """How often each table row was read as the rule says, and otherwise: shape (2, rows)."""
        counts = self.tally(gene, rule.regulators)
        return np.where(flags_of(rule.table, counts.shape[1]), counts[::-1], counts)

    def contradiction(self, gene: int) -> tuple[int, ...]:
        """Two observations of one fully known state in which the gene differs, if there are any."""
        states, outputs = self.states, self.observations.after[:, gene]
        known = (self.observations.before != UNKNOWN).all(axis=1)
        off, on = (np.flatnonzero((outputs == value) & known) for value in (0, 1))
        _, in_off, in_on = np.intersect1d(states[off], states[on], return_indices=True)
        return tuple(sorted([*off[in_off[:1]].tolist(), *on[in_on[:1]].tolist()]))

    @cached_property
    def states(self) -> Counts:
        """For each observation, a number that is the same for equal starting states."""
        seen = self.observations
        return seen.experiments if seen.rest is None else numbered(seen.before)

    @cached_property
    def never_set(self) -> NDArray[np.bool_]:
        """The genes that no experiment has set, held or given."""
        if (rest := self.observations.rest) is None or not rest.settled.all():
            return np.zeros(self.genes, bool)
        return np.asarray(~rest.set_by_lab.any(axis=0))

    def tally(self, gene: int, regulators: Sequence[int]) -> Counts:
        """How often the gene was read off and on in each table row: shape (2, rows)."""
        return self.seen(gene, regulators).counts

    def seen(self, gene: int, regulators: Sequence[int]) -> Seen:
        """The last answer for each gene is kept, since proposing and certifying both ask."""
        last, regulators = self._last.get(gene), tuple(regulators)
        if last is None or last.regulators != regulators:
            counts = np.empty((2, 1 << len(regulators)), np.int64)
            masks = bytearray(2 * (size := len(counts[0]) // 8 + 1))
            before, after = self.observations.before, self.observations.after
            least = _tally(before, after, gene, np.array(regulators, np.int64), counts, masks)
            off, on = int.from_bytes(masks[:size], "little"), int.from_bytes(masks[size:], "little")
            last = self._last[gene] = Seen(regulators, counts, off, on, least)
        return last


def row_contexts(rule: Rule, rows: Counts, genes: int) -> Counts:
    """The literals that put a state in each of these table rows."""
    values = rows[:, None] >> np.arange(rule.width) & 1
    return values * genes + np.array(rule.regulators, np.int64)


def masks_of(flags: NDArray[np.bool_]) -> tuple[int, int]:
    """For each of two rows, the integer whose bit i is its flag i."""
    octets = np.packbits(flags, axis=1, bitorder="little")
    both, size = int.from_bytes(octets.tobytes(), "little"), 8 * octets.shape[1]
    return both & ((1 << size) - 1), both >> size


def flags_of(mask: int, size: int) -> NDArray[np.uint8]:
    """A flag for each bit of the mask."""
    octets = np.frombuffer(mask.to_bytes(size // 8 + 1, "little"), np.uint8)
    return np.unpackbits(octets, count=size, bitorder="little")


def packed(values: Values) -> Words:
    """Shape (genes, value, words)."""
    count, genes = values.shape
    padded = np.full((genes, 1, max(1, -(-count // 64)) * 64), UNKNOWN, np.int8)
    padded[:, 0, :count] = values.T
    flags = padded == np.array([[0], [1]], np.int8)
    return np.packbits(flags, axis=2, bitorder="little").view(np.uint64)


@helper
def _row(before: Values, after: Values, at: int, gene: int, regulators: Counts) -> int:
    row = min(after[at, gene], 0)
    for j in range(len(regulators)):
        row |= before[at, np.uint64(regulators[j])] << j
    return int(max(row, -1))


@kernel
def _rows(before: Values, after: Values, gene: int, regulators: Counts) -> Counts:
    rows = np.empty(len(before), np.int64)
    for at in range(len(before)):
        rows[at] = _row(before, after, at, gene, regulators)
    return rows


@kernel
def _cell_counts(
    literals: Words, complete: bool, among: Words, contexts: Counts
) -> NDArray[np.int32]:
    cells = np.empty((len(contexts), literals.shape[1]), np.int32)
    counts = np.empty(literals.shape[1], np.int64)
    inside, ones = np.empty(len(among), np.uint64), np.ones(1, np.int64)
    for i in range(len(contexts)):
        for w in range(len(among)):
            inside[w] = among[w]
            for literal in contexts[i]:
                if literal >= 0:
                    inside[w] &= literals[w, literal]
        count_literals(literals, complete, inside, ones, counts)
        for literal in range(len(counts)):
            cells[i, literal] = counts[literal]
    return cells


@kernel
def _tally(
    before: Values, after: Values, gene: int, regulators: Counts, counts: Counts, masks: bytearray
) -> int:
    for row in range(counts.shape[1]):
        counts[0, row] = counts[1, row] = 0
    for at in range(len(before)):
        row = _row(before, after, at, gene, regulators)
        if row >= 0:
            counts[after[at, gene], row] += 1
    least = len(before)
    for row in range(counts.shape[1]):
        least = min(least, counts[0, row] + counts[1, row])
        for value in range(2):
            masks[value * (len(masks) // 2) + (row >> 3)] |= (counts[value, row] > 0) << (row & 7)
    return least
