"""Which kinds of mishap explain the read-outs that go against the rules, and at what rates."""

from collections.abc import Collection
from functools import cache, partial
from typing import Literal, NamedTuple

import numpy as np

from ableloop.inference.evidence.columns import flags_of
from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.evidence.weights import blurred
from ableloop.inference.kernels import Floats
from ableloop.logic.records.faults import ErrorRates
from ableloop.logic.rule import Rule

Mishap = Literal["one-sided", "lag", "failure"]

_EXPOSURES = np.array([0, 0.1, 0.2, 0.5, 1, 1.5, 2, 3, 4, 6])
"""A row's exposure is the number of knock-downs that would each change its output by failing.
One that takes two failures at once counts a tenth."""
_ADOPT, _KEEP = 9.0, 4.0
"""The nats that a kind of mishap must explain. By chance, 9 happens once in 40,000 tests. One that
is in use needs less, so that the model does not waver."""
_READS = np.geomspace(5e-4, 0.6, 72)
_LAGS = np.r_[np.geomspace(0.02, 0.3, 20), np.linspace(0.32, 0.98, 34)]
_FAILURES = np.geomspace(0.02, 0.4, 32)
"""A rarer lag or failure is left to the flips: it would only soak up one gene's odd errors."""
_SWEEPS = 3  # each rate rests mostly on its own cells, so they settle at once


def tally_of(evidence: Evidence, gene: int, rule: Rule) -> Floats:
    """Shape (read, output, own start, exposure): all that the rates' likelihood depends on."""
    outputs = flags_of(rule.table, 1 << rule.width).astype(np.int64)
    exposure = np.log1p(-abs(blurred(outputs.astype(float), 0.1, 0) - outputs)) / np.log(0.9)
    nearest = abs(exposure[:, None] - _EXPOSURES).argmin(axis=1)
    tally = np.zeros((2, len(_EXPOSURES), 2, 2))
    counts = evidence.tally_by_start(gene, rule.regulators)
    np.add.at(tally, (outputs, nearest), counts.transpose(2, 0, 1))
    return tally.transpose(2, 0, 3, 1)


def errors_in(tallies: Floats) -> Floats:
    return np.asarray((tallies[..., 0, 1, :, :] + tallies[..., 1, 0, :, :]).sum(axis=(-1, -2)))


def expected_errors(tallies: Floats, rates: ErrorRates) -> Floats:
    (on,) = _reads_on(np.array([[rates.false_on, rates.false_off, rates.lag, rates.really_on]]))
    return np.asarray((tallies.sum(axis=1) * [on[0], 1 - on[1]]).sum(axis=(1, 2, 3)))


def mishaps_in(rates: ErrorRates) -> set[Mishap]:
    present: dict[Mishap, bool] = {
        "one-sided": rates.false_on != rates.false_off,
        "lag": bool(rates.lag),
        "failure": rates.really_on > rates.really_off,
    }
    return {mishap for mishap, found in present.items() if found}


class Fit(NamedTuple):
    likelihood: float
    mishaps: frozenset[Mishap]
    rates: ErrorRates


def best_fit(tally: Floats, possible: Collection[Mishap], in_use: Collection[Mishap]) -> Fit:
    """From plain flips, add or drop one kind of mishap at a time while that is clearly better."""

    def merit(fit: Fit) -> float:
        return fit.likelihood - sum(_KEEP if m in in_use else _ADOPT for m in fit.mishaps)

    fitted = cache(partial(_fitted, tally))
    best = fitted(frozenset())
    while errors_in(tally) > _KEEP:
        other = max((fitted(best.mishaps ^ {mishap}) for mishap in possible), key=merit)
        if merit(other) <= merit(best):
            break
        best = other
    return best


def _fitted(tally: Floats, mishaps: frozenset[Mishap]) -> Fit:
    """The likeliest rates, found for one after the other on a grid."""
    free = [([2], _LAGS)] * ("lag" in mishaps) + [([3], _FAILURES)] * ("failure" in mishaps)
    free += [([0], _READS), ([1], _READS)] if "one-sided" in mishaps else [([0, 1], _READS)]
    best = np.array([_READS[0], _READS[0], 0, 0])
    for places, grid in free * (_SWEEPS if mishaps else 1):
        trials = np.tile(best, (len(grid), 1))
        trials[:, places] = grid[:, None]
        on = _reads_on(trials)
        likelihoods = (tally[0] * np.log1p(-on) + tally[1] * np.log(on)).sum(axis=(1, 2, 3))
        best = trials[likelihoods.argmax()]
    return Fit(float(likelihoods.max()), mishaps, ErrorRates(*best.tolist()))


def _reads_on(trials: Floats) -> Floats:
    """Shape (trials, output, own start, exposure). A trial holds the first four error rates."""
    false_on, false_off, lag, failure = trials.T[:, :, None, None, None]
    changed = 1 - (1 - failure) ** _EXPOSURES
    target = abs(np.arange(2)[:, None, None] - changed)
    on = lag * np.arange(2)[:, None] + (1 - lag) * target
    return np.asarray(false_on + on * (1 - false_on - false_off))
