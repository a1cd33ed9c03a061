"""The noise model: each read-out is flipped with one probability, independently of all others."""

from math import ceil, log, sqrt

import numpy as np
from numpy.typing import ArrayLike

from ableloop.inference.kernels import Floats
from ableloop.logic.records.observations import UNKNOWN, Observations

ROW_ERROR = 0.003
"""The most that noise may add to the chance that a table is wrong."""

EXACT = 1e6
"""The cost in bits of an error where there is no noise."""

NOISY_LEAD = 2
"""With noise, a regulator must explain this many read-outs: one stray never adds one."""

_DEAREST_ERROR = 5.0  # so that a low estimate of the noise does not make rules fit strays
_LEAST, _MOST = 0.002, 0.3
_CONFIDENCE = 1.28  # one-sided 90%
_OUTLIER = 6.0


def odds_of_flip(noise: float) -> float:
    """The factor by which one read-out against a hypothesis lowers its odds."""
    return noise / (1 - noise)


def error_cost(noise: float) -> float:
    return min(_DEAREST_ERROR, -log(odds_of_flip(noise), 2)) if noise else EXACT


def row_margin(noise: float, width: int) -> int:
    """The lead that one value needs in a row: Wald's sequential test, shared among 2^k rows."""
    return max(1, ceil(log(ROW_ERROR / 2**width) / log(odds_of_flip(noise)))) if noise else 1


def cell_margin(noise: float, width: int) -> int:
    """The lead needed in each half of a row, as another gene splits it."""
    return (row_margin(noise, width) + 1) // 2


def error_bound(noise: float, width: int) -> float:
    """A bound on the chance that some row reached its margin with the wrong value."""
    return float(2**width * odds_of_flip(noise) ** row_margin(noise, width))


def surprise(errors: ArrayLike, total: ArrayLike, noise: float) -> Floats:
    """Minus the log of Chernoff's bound on the chance of so many errors, or more."""
    total = np.maximum(total, 1)
    share = np.clip(np.divide(errors, total), noise, 1 - 1e-12)
    kl = share * np.log(share / noise) + (1 - share) * np.log((1 - share) / (1 - noise))
    return np.asarray(total * kl)


def estimate_noise(observations: Observations) -> tuple[float, int]:
    """An upper confidence limit on the flip rate, and the number of comparisons behind it.

    Each observation is compared with the last one of the same state. A gene that disagrees with
    itself far more often than the others is left out: its variation is not noise.
    """
    latest: dict[bytes, int] = {}
    pairs = []
    for at in np.flatnonzero((observations.before != UNKNOWN).all(axis=1)).tolist():
        state = observations.before[at].tobytes()
        pairs += [(latest[state], at)] if state in latest else []
        latest[state] = at
    first, second = observations.after[np.array(pairs, np.int64).reshape(-1, 2).T]
    compared = (first != UNKNOWN) & (second != UNKNOWN)
    totals, unequal = compared.sum(axis=0), (compared & (first != second)).sum(axis=0)
    usual = np.ones(len(totals), bool)
    for gene in np.argsort(-unequal, kind="stable")[: len(totals) // 3]:
        usual[gene] = False
        rate = (unequal[usual].sum() + 1) / (totals[usual].sum() + 2)
        if surprise(unequal[gene], totals[gene], rate) < _OUTLIER:
            usual[gene] = True
            break
    total, count, z = int(totals[usual].sum()), int(unequal[usual].sum()), _CONFIDENCE
    spread = z * sqrt(count * (total - count) / max(total, 1) + z * z / 4)
    discordance = min(0.5, (count + z * z / 2 + spread) / (total + z * z))  # Wilson's limit
    noise = (1 - sqrt(1 - 2 * discordance)) / 2
    return float(f"{min(max(noise, _LEAST), _MOST):.2g}"), total
