"""A Boolean rule as a truth table, held in one integer."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

MAX_REGULATORS = 16
DEFAULT_MAX_REGULATORS = 12


@cache
def input_columns(width: int) -> tuple[int, ...]:
    """The truth table of each of `width` inputs: bit i of column j is bit j of i."""
    everywhere = all_rows(width)
    return tuple(everywhere // ((1 << (1 << j)) + 1) << (1 << j) for j in range(width))


@cache
def all_rows(width: int) -> int:
    """The table that is true on every row."""
    return (1 << (1 << width)) - 1


def cofactors(table: int, width: int, position: int) -> tuple[int, int]:
    """The table with one input fixed off, then on. Both keep their width."""
    shift = 1 << position
    on = table & input_columns(width)[position]
    off = table ^ on
    return off | off << shift, on | on >> shift


def set_bits(mask: int) -> Iterator[int]:
    """The positions of the ones in `mask`, lowest first."""
    return (position for position, bit in enumerate(bin(mask)[:1:-1]) if bit == "1")


class Rule(NamedTuple):
    """Bit i of `table` is the output on the row in which regulator j has bit j of i.

    Regulators are gene positions in ascending order.
    """

    regulators: tuple[int, ...]
    table: int

    @property
    def width(self) -> int:
        return len(self.regulators)

    @property
    def outputs(self) -> str:
        """The table as text, row 0 first."""
        return format(self.table, f"0{1 << len(self.regulators)}b")[::-1]

    def table_over(self, inputs: Sequence[int]) -> int:
        """The same function as a table over `inputs`, which include its regulators."""
        outputs = np.frombuffer(self.outputs.encode(), np.uint8) & 1
        places = [inputs.index(regulator) for regulator in self.regulators]
        cube = outputs.reshape([2] * self.width, order="F").transpose(
            sorted(range(self.width), key=places.__getitem__)
        )
        whole = np.empty([2] * len(inputs), np.uint8, order="F")
        whole[...] = cube.reshape([1 + (j in places) for j in range(len(inputs))])
        return int.from_bytes(np.packbits(whole.ravel("F"), bitorder="little").tobytes(), "little")

    def essential(self) -> "Rule":
        """The same function without the regulators that have no effect."""
        for j in range(self.width):
            off, on = cofactors(self.table, self.width, j)
            if off == on:
                outputs = "".join(x for row, x in enumerate(self.outputs) if not row >> j & 1)
                kept = self.regulators[:j] + self.regulators[j + 1 :]
                return Rule.from_outputs(kept, outputs).essential()
        return self

    @classmethod
    def from_outputs(cls, regulators: tuple[int, ...], outputs: str) -> "Rule":
        return cls(regulators, int(outputs[::-1], 2))
