"""The few tests and limits for counts that the estimates and the audits share. Units are nats."""

from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from ableloop.inference.kernels import Floats

_ONE_SIDED_90 = 1.28
_TINY = 1e-12


def surprise(errors: ArrayLike, total: ArrayLike, rate: ArrayLike) -> Floats:
    """Minus the log of Chernoff's bound on the chance of so many errors, or more."""
    total, rate = np.maximum(total, 1), np.clip(rate, _TINY, 1 - 2 * _TINY)
    share = np.clip(np.divide(errors, total), rate, 1 - _TINY)
    kl = share * np.log(share / rate) + (1 - share) * np.log((1 - share) / (1 - rate))
    return np.asarray(total * kl)


def inequality(errors: ArrayLike, totals: ArrayLike) -> float:
    """How much better a rate for each group explains the errors than one rate for all."""
    errors, totals = np.asarray(errors), np.asarray(totals)
    rate = errors.sum() / max(totals.sum(), 1)
    more, fewer = surprise(errors, totals, rate), surprise(totals - errors, totals, 1 - rate)
    return float((more + fewer).sum())


def upper_limit(count: float, total: float) -> float:
    """Wilson's upper 90% limit on a share."""
    z = _ONE_SIDED_90
    spread = z * sqrt(count * (total - count) / max(total, 1) + z * z / 4)
    return (count + z * z / 2 + spread) / (total + z * z)
