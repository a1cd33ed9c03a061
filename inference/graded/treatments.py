"""What was done to wells, as columns from 0 to 1: single holds, and pairs that were tried."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, triu

from ableloop.inference.graded.conditions import ByGene
from ableloop.logic.records.observations import UNKNOWN, Values

Hold = tuple[int, int]
"""A gene, and the value at which it is held."""
Strengths = Mapping[Hold, "np.ndarray | float"]
"""The share of a full hold that some reagents give, in each well or in all. The others give 1."""

_MOST_PAIRS = 20_000
"""Each read-out tries every treatment, so beyond this only the commonest pairs are kept."""


@dataclass(frozen=True)
class Treatments:
    singles: Sequence[Hold]
    pairs: Sequence[tuple[int, int]] = ()
    """Places among the singles."""

    @classmethod
    def of(cls, held: Values, doses: ByGene) -> "Treatments":
        counts = np.array([(held == value).sum(axis=0) for value in (0, 1)])
        used = counts > 0
        # Of a gene that is held in every well, the commoner value is the background.
        always = np.flatnonzero((held != UNKNOWN).all(axis=0))
        used[counts.argmax(axis=0)[always], always] = False
        for gene, given in doses.items():
            if given.any() and (held[:, gene] != UNKNOWN).all():
                used[:, gene] = np.isin((0, 1), held[given > 0, gene])
        singles = [(gene, value) for gene, value in np.argwhere(used.T).tolist()]
        given = cls(singles).given(held, {})
        both, alone = triu(given @ given.T, 1).tocoo(), given.sum(axis=1)
        new = np.flatnonzero(both.data < np.minimum(alone[both.row], alone[both.col]))
        new = new[np.argsort(-both.data[new], kind="stable")[:_MOST_PAIRS]]
        return cls(singles, list(zip(both.row[new].tolist(), both.col[new].tolist(), strict=True)))

    def __len__(self) -> int:
        return len(self.singles) + len(self.pairs)

    def given(self, held: Values, strengths: Strengths) -> csr_array:
        """Shape (treatments, wells), with the singles first."""
        genes, values = self._singles
        single = (held[:, genes] == values).T
        if strengths:
            single = single.astype(float)
            for row, hold in zip(single, self.singles, strict=True):
                row *= strengths.get(hold, 1)
        first, second = np.array(self.pairs, np.intp).reshape(-1, 2).T
        return csr_array(np.vstack([single, single[first] * single[second]]), dtype=float)

    def holds(self, treatment: int) -> list[Hold]:
        if treatment < len(self.singles):
            return [self.singles[treatment]]
        return [self.singles[at] for at in self.pairs[treatment - len(self.singles)]]

    @cached_property
    def _singles(self) -> np.ndarray:
        return np.array(self.singles, np.intp).reshape(-1, 2).T
