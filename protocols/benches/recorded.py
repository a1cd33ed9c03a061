"""Choosing among the unused rows of a recorded table."""

import numpy as np

from ableloop.inference.evidence.columns import Columns
from ableloop.inference.kernels import Counts, Floats
from ableloop.protocols.benches.base import Bench, Choice
from ableloop.protocols.planning.demands import Demands
from ableloop.protocols.planning.packing import Ledger
from ableloop.protocols.situation import Situation

_SHORTLIST = 512  # rows; scoring more found no better ones, and took longer than the search


class RecordedBench(Bench):
    def __init__(self, situation: Situation, rng: np.random.Generator) -> None:
        super().__init__(situation, rng)
        assert situation.recorded is not None
        self._table = situation.recorded
        self._evidence = Columns(self._table)
        self._unused = np.ones(len(self._table), bool)

    def attainable(self, demands: Demands) -> Demands:
        if not len(demands.owner):
            return demands
        offered = self._evidence.cell_counts(
            demands.contexts, self._evidence.read(demands.owner[0])
        )
        return demands._replace(want=demands.want * (offered > 0))

    def best(self, ledger: Ledger, weights: Floats) -> Choice | None:
        """Scores a sample of a large table, with rows that meet a weighty demand added to it."""
        rows = np.flatnonzero(self._unused)
        if len(rows) > _SHORTLIST and (weights * ledger.left).any():
            inside = self._rows_within(ledger.weighty_context(weights, self.rng))
            rows = np.r_[self.rng.choice(rows, _SHORTLIST // 2), self.rng.permutation(inside)]
            rows = rows[:_SHORTLIST]
        worth = ledger.worth(weights, self._table.before[rows])
        return self._take(rows[worth.argmax()]) if worth.any() else None

    def within(self, context: Counts) -> Choice | None:
        rows = self._rows_within(context)
        return self._take(self.rng.choice(rows)) if len(rows) else None

    def _rows_within(self, context: Counts) -> Counts:
        values, genes = np.divmod(context, self.situation.genes)
        return np.flatnonzero(self._unused & (self._table.before[:, genes] == values).all(axis=1))

    def _take(self, row: int) -> Choice:
        self._unused[row] = False
        return Choice(self._table.before[row], str(self._table.ids[row]))
