"""A Boolean network and its synchronous update."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ableloop.logic.errors import InputError
from ableloop.logic.expression import Expression
from ableloop.logic.formula import expression_of
from ableloop.logic.genes import checked_genes
from ableloop.logic.records.observations import UNKNOWN, checked_values
from ableloop.logic.rule import Rule

MAX_SETTLING_STEPS = 2000
"""A run that has not come round by then is averaged over its second half."""


@dataclass(frozen=True)
class Network:
    """One expression for each gene. An input gene's expression is the gene itself."""

    genes: tuple[str, ...]
    expressions: tuple[Expression, ...]

    def __post_init__(self) -> None:
        if len(checked_genes(self.genes)) != len(self.expressions):
            raise InputError("A network needs one rule for each gene.")

    @classmethod
    def from_rules(cls, genes: Sequence[str], rules: Sequence[Rule]) -> "Network":
        return cls(tuple(genes), tuple(map(expression_of, rules)))

    def step(self, states: ArrayLike, held: ArrayLike | None = None) -> NDArray[np.int8]:
        """Update each row of `states` once. `held` is 0 or 1 where a gene is clamped, else -1."""
        before = checked_values(states, "states", self.genes)
        if held is not None:
            holds = checked_values(held, "held", self.genes)
            after = self.step(np.where(holds == UNKNOWN, before, holds))
            return np.where(holds == UNKNOWN, after, holds)
        if (before == UNKNOWN).any():
            raise InputError("A simulation needs the value of every gene.")
        packed = np.packbits(before.T, axis=1, bitorder="little")
        columns = [int.from_bytes(column.tobytes(), "little") for column in packed]
        size = packed.shape[1]
        everywhere = (1 << 8 * size) - 1
        updated = b"".join(
            expression.evaluate(columns, everywhere).to_bytes(size, "little")
            for expression in self.expressions
        )
        packed = np.frombuffer(updated, np.uint8).reshape(packed.shape)
        return np.unpackbits(packed, axis=1, count=len(before), bitorder="little").T.astype(np.int8)

    def settle(self, starts: ArrayLike, held: ArrayLike | None = None) -> NDArray[np.float64]:
        """For each start, every gene's mean over the fixed point or cycle that it ends in."""
        states = checked_values(starts, "starts", self.genes)
        history, visits = [states], [dict[bytes, int]() for _ in states]
        cycles: dict[int, slice] = {}
        while len(cycles) < len(states) and len(history) <= MAX_SETTLING_STEPS:
            history.append(self.step(history[-1], held))
            for run, (state, seen) in enumerate(zip(history[-1], visits, strict=True)):
                if (first := seen.setdefault(state.tobytes(), len(history))) < len(history):
                    cycles.setdefault(run, slice(first, len(history)))
        course, late = np.array(history), slice(len(history) // 2, None)
        means = [course[cycles.get(run, late), run].mean(axis=0) for run in range(len(states))]
        return np.array(means).reshape(states.shape)
