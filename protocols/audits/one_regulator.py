"""The exact audits: no other function fits with one regulator added, or with one exchanged."""

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.audits.cells import Swap, shortfalls, swap_one_rivals
from ableloop.inference.evidence.columns import flags_of
from ableloop.protocols.audits.base import Audit, Wants, remembered


class AddOne(Audit):
    name = "add-one"

    @remembered
    def shortfalls(self) -> NDArray[np.int32]:
        return shortfalls(self.evidence, self.gene, self.rule)

    @property
    def passed(self) -> bool:
        return not self.shortfalls().any()

    def wants(self) -> Wants:
        """Where genes lag, a well says most if the gene has to change in it."""
        cells = self.shortfalls()
        if self.evidence.rates(self.gene).lag and self.gene not in self.rule.regulators:
            rows, cells = np.arange(len(cells)), cells.copy()
            others = np.delete(cells, self.gene, axis=2).max(axis=(1, 2), initial=0)
            cells[rows, 1 - flags_of(self.rule.table, len(rows)), self.gene] += 2 * others
        return Wants(cells=cells)


class SwapOne(Audit):
    name = "swap-one"

    @remembered
    def rivals(self) -> list[Swap]:
        """Where no regulator can be added, every cell of every swap has been read as well."""
        wider = self.review.audit(AddOne)
        return [] if wider.passed else swap_one_rivals(self.rule, wider.shortfalls())

    @property
    def passed(self) -> bool:
        return not self.rivals()

    def wants(self) -> Wants:
        """Nothing of its own: the cells that add-one wants refute every swap."""
        return Wants()
