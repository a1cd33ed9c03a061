"""What repeated states say about errors, whatever the rules are."""

from math import sqrt
from typing import NamedTuple

from ableloop.inference.evidence.statistics import surprise, upper_limit
from ableloop.inference.kernels import Counts, Floats

_ERRATIC = 3.0  # nats; low, since it only confirms that errors which stand out are random


class Repeats(NamedTuple):
    """For each gene, the read-outs that were compared with an earlier one, and how many differ."""

    compared: Counts
    unequal: Counts

    def excess(self) -> Floats:
        """How surprising each gene's differences are, at the rate of all the other genes."""
        compared, unequal = self
        usual = (unequal.sum() - unequal + 1) / (compared.sum() - compared + 2)
        return surprise(unequal, compared, usual)

    def is_erratic(self, gene: int) -> bool:
        """Whether the gene differs from itself more than the others do. No rule explains that."""
        return bool(self.unequal[gene] > 1 and self.excess()[gene] > _ERRATIC)


def flip_rate(unequal: float, compared: float) -> float:
    """An upper limit on the rate of flips. Two read-outs differ if just one of them is flipped."""
    return (1 - sqrt(1 - 2 * min(0.5, upper_limit(unequal, compared)))) / 2
