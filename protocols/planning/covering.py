"""Choosing, among many candidate experiments, those that together meet the most demands."""

import numpy as np

from ableloop.inference.evidence.columns import Columns
from ableloop.inference.kernels import Counts, Floats, Words, helper, kernel, popcount
from ableloop.protocols.planning.demands import Wants
from ableloop.protocols.planning.packing import Ledger


class Cover:
    """Keeps each candidate's worth up to date as others are chosen."""

    def __init__(self, candidates: Columns, ledger: Ledger, weights: Floats) -> None:
        free = candidates.outcomes[:, 0] | candidates.outcomes[:, 1]
        self._columns = np.ascontiguousarray(candidates.literals.T), free
        self._demands = ledger.contexts, ledger.owner, ledger.want, weights
        self._rates: tuple[Wants, Wants] = ledger.keep, ledger.step
        self.worths = np.zeros(free.shape[1] * 64)
        self._update(-1)

    def take(self, candidate: int) -> Floats:
        """Count it as read. Returns what it was worth to each demand."""
        gains = self._update(candidate)
        self.worths[candidate] = -np.inf
        return gains

    def _update(self, taken: int) -> Floats:
        (literals, free), (contexts, owner, want, weights) = self._columns, self._demands
        keep, step = self._rates
        return _update(
            taken, self.worths, literals, free, contexts, owner, want, weights, keep, step
        )


@helper
def _gain(want: float, keep: float, step: float) -> float:
    return want - max(want * keep - step, 0.0)


@helper
def _has(words: Words, candidate: int) -> bool:
    return bool(words[candidate >> 6] >> np.uint64(candidate & 63) & np.uint64(1))


@kernel
def _update(
    taken: int,
    worths: Floats,
    literals: Words,
    free: Words,
    contexts: Counts,
    owner: Counts,
    want: Wants,
    weights: Floats,
    keep: Wants,
    step: Wants,
) -> Floats:
    """Strike off what candidate `taken` meets; or with -1, add every demand for the first time."""
    gains, inside = np.zeros(len(want)), np.empty(free.shape[1], np.uint64)
    for i in range(len(want)):
        met = weights[i] > 0 and (taken < 0 or _has(free[owner[i]], taken))
        for literal in contexts[i]:
            met = met and (taken < 0 or literal < 0 or _has(literals[literal], taken))
        if not met:
            continue
        inside[:] = free[owner[i]]
        for literal in contexts[i]:
            if literal >= 0:
                inside &= literals[literal]
        for literal in range(want.shape[1]):
            if not want[i, literal] or (taken >= 0 and not _has(literals[literal], taken)):
                continue
            change = _gain(want[i, literal], keep[i], step[i])
            if taken >= 0:
                gains[i] += weights[i] * change
                want[i, literal] -= change
                change = _gain(want[i, literal], keep[i], step[i]) - change
            for w in range(len(inside)):
                word = inside[w] & literals[literal, w]
                while word:
                    lowest = word & (~word + np.uint64(1))
                    worths[64 * w + popcount(lowest - np.uint64(1))] += weights[i] * change
                    word ^= lowest
    return gains
