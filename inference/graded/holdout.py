"""A model's error on conditions that it had not seen, beside two plain predictors."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.graded.conditions import ByGene, Floats, grouped
from ableloop.logic.records.observations import Values
from ableloop.logic.records.scores import Baselines, Scorecard

Rows = NDArray[np.bool_]
Predictor = Callable[[Rows], Floats]
"""Given the rows to hold out, it learns from the rest and predicts them. NaN is no prediction."""

FOLDS = 5
"""A fifth is held out at a time, so that the model is nearly the one that all the data give."""
_FEWEST_CONDITIONS = 3
"""With fewer, nothing is left to learn an effect from."""
_PENALTIES = np.logspace(-2, 3, 11)
"""For the additive model, in wells: from next to none, to all but the column mean."""
_KNOTS = 6
"""The additive model's response to a dose bends at no more than this many doses."""
_REFILLS = 8
"""Missing values are filled from the additive model, and it is fitted again, this many times."""


def folds_of(conditions: Values, most: int = FOLDS, doses: ByGene | None = None) -> Iterator[Rows]:
    """Replicates are held out together. The same table always has the same folds."""
    distinct, group = grouped(conditions, doses or {})
    if len(distinct) >= _FEWEST_CONDITIONS:
        fold = np.random.default_rng(0).permutation(len(distinct))[group] % FOLDS
        yield from (fold == number for number in range(min(most, len(distinct))))


def scorecard_of(
    conditions: Values,
    results: Floats,
    predict: Predictor,
    folds: int = FOLDS,
    doses: ByGene | None = None,
) -> Scorecard | None:
    """`conditions` has what was set in each row, and `results` NaN where nothing is to be scored.

    If all results are 0 or 1, every prediction is rounded. Where the model has no prediction, it
    is given the column mean.
    """
    boolean, values, errors = is_boolean(results), 0, np.zeros(3)
    for unseen in folds_of(conditions, folds, doses):
        truth, seen = results[unseen], results[~unseen]
        scored = ~np.isnan(truth) & ~np.isnan(seen).all(axis=0)
        if not scored.any():
            continue
        mean, additive = _baselines(*_designs(conditions, doses or {}, unseen), seen)
        model = predict(unseen)
        for at, guess in enumerate([np.where(np.isnan(model), mean, model), mean, additive]):
            errors[at] += (((guess > 0.5 if boolean else guess) - truth)[scored] ** 2).sum()
        values += int(scored.sum())
    if not values:
        return None
    error, by_mean, by_sum = (float(f"{total / values:.6g}") for total in errors)
    return Scorecard(values=values, error=error, baselines=Baselines(mean=by_mean, additive=by_sum))


def is_boolean(results: Floats) -> bool:
    return bool(((results == 0) | (results == 1) | np.isnan(results)).all())


def _baselines(design: Floats, asked: Floats, results: Floats) -> tuple[Floats, Floats]:
    """Each column's mean, and ridge regression with its penalty from cross-validation (GCV)."""
    missing = np.isnan(results)
    mean = np.nansum(results, axis=0) / np.maximum((~missing).sum(axis=0), 1)
    axes, strengths = _principal_axes(design)
    filled = np.where(missing, mean, results)
    for _ in range(1 + _REFILLS * missing.any()):
        base = filled.mean(axis=0)
        along = axes.T @ (filled - base)
        penalty = _best_penalty(strengths, along, filled - base)
        weighted = axes @ (along / (strengths + penalty)[:, None])
        effects = design.T @ weighted
        filled = np.where(missing, base + design @ effects, results)
    return mean, base + asked @ effects


def _designs(conditions: Values, doses: ByGene, unseen: Rows) -> tuple[Floats, Floats]:
    """Centred columns for each gene being on and, if it is sometimes not set, being off."""
    seen = conditions[~unseen]
    on, off = ((seen == value).any(axis=0) & (seen != value).any(axis=0) for value in (1, 0))
    off &= (seen < 0).any(axis=0)
    ramps = (_ramps(given, given[~unseen]) for given in doses.values())
    columns = np.hstack([conditions[:, on] == 1, conditions[:, off] == 0, *ramps])
    centre = columns[~unseen].mean(axis=0)
    return columns[~unseen] - centre, columns[unseen] - centre


def _ramps(doses: Floats, tried: Floats) -> Floats:
    """Columns that each rise between two of the doses tried, and so add up to any curve."""
    knots = np.log(np.unique(tried[tried > 0]))
    if len(knots) > _KNOTS:
        knots = np.quantile(knots, np.linspace(0, 1, _KNOTS))
    logs = np.log(doses, out=np.full(len(doses), -np.inf), where=doses > 0)
    ramps: Floats = ((logs[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1)
    return ramps


def _principal_axes(design: Floats) -> tuple[Floats, Floats]:
    """Left singular vectors and squared singular values, from the smaller of the two squares."""
    wide = design.shape[1] > len(design)
    strengths, vectors = np.linalg.eigh(design @ design.T if wide else design.T @ design)
    real = strengths > _PENALTIES[0] ** 2
    strengths, vectors = strengths[real], vectors[:, real]
    return vectors if wide else design @ vectors / np.sqrt(strengths), strengths


def _best_penalty(strengths: Floats, along: Floats, centred: Floats) -> float:
    kept = strengths / (strengths + _PENALTIES[:, None])
    squares = (centred**2).sum() - (2 * kept - kept**2) @ (along**2).sum(axis=1)
    spare = np.maximum(len(centred) - 1 - kept.sum(axis=1), 1)
    return float(_PENALTIES[(squares / spare**2).argmin()])
