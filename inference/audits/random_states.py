"""The bound that needs no prior: on what share of random states a rule can be wrong."""

from math import ceil, log

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.audits.strays import strays
from ableloop.inference.evidence.weighted import Evidence
from ableloop.logic.records.observations import UNKNOWN
from ableloop.logic.rule import Rule

_DOUBT = 0.05  # the bound holds at 95%


class Sample:
    """A rule's record on random states that were drawn after it was fixed.

    Where the rule is wrong, a well shows that and is not outvoted with a chance of at least
    `contrast`: the chance to disagree, less Ville's bound on that of being outvoted afterwards.
    """

    def __init__(self, evidence: Evidence, gene: int, rule: Rule, drawn: NDArray[np.bool_]) -> None:
        weights, rows = evidence.weights(gene, rule), evidence.rows(gene, rule.regulators)
        self.size = int((drawn & (rows >= 0)).sum())
        self.misses = [
            s for s in strays(evidence, gene, rule) if drawn[s.observation] and s.lead <= 0
        ]
        self.contrast = float((weights.catch - weights.miss).min())
        self._unseen = _unseen_share(evidence, gene)

    @property
    def bound(self) -> float:
        """Clopper and Pearson's limit, rounded up to two digits."""
        misses, share = len(self.misses), 1.0
        if misses < self.size:
            from scipy.special import betaincinv  # it is slow to load, and few calls get here

            share = float(betaincinv(misses + 1, self.size - misses, 1 - _DOUBT)) / self.contrast
        if not (share := min(share, self._unseen, 1.0)):
            return 0.0
        digits = 1 - int(np.floor(np.log10(share)))
        return float(ceil(share * 10**digits) / 10**digits)

    def wells_short(self, limit: float) -> int:
        """About how many more random states would bring the bound down to the limit."""
        if self.bound <= limit:
            return 0
        return max(1, ceil(log(_DOUBT) / log(1 - 0.97 * limit * self.contrast)) - self.size)


def _unseen_share(evidence: Evidence, gene: int) -> float:
    """In a small system, exact data may have covered most states outright."""
    if not evidence.exact or evidence.genes > 30 or evidence.at_rest:
        return 1.0
    before, after = evidence.observations.before, evidence.observations.after
    whole = (before != UNKNOWN).all(axis=1) & (after[:, gene] != UNKNOWN)
    return float(1 - len(np.unique(evidence.states[whole])) / 2**evidence.genes)
