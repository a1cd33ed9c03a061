"""The scorecard of Boolean rules: fit again without some conditions, and predict those."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ableloop.agent.jobs.wells import conditions_of
from ableloop.inference.graded.conditions import Floats
from ableloop.inference.graded.holdout import FOLDS, Rows, scorecard_of
from ableloop.logic.errors import InputError
from ableloop.logic.network import Network
from ableloop.logic.records.observations import (
    UNKNOWN,
    Observation,
    Observations,
    Values,
    values_of,
)
from ableloop.logic.records.report import Report
from ableloop.logic.records.scores import Scorecard
from ableloop.logic.rule import Rule

Fit = Callable[[Observations], Report]

_SMALL = 2000
"""Up to this many values, five more fits are too quick to notice."""
_FEW_GENES = 16
_GENE_SHARE = 8
"""A larger table of steps is scored on one gene in 8, but at least 16, to keep `fit` quick."""
_MOST_ROWS = 5000
"""More rows than this hardly change the error."""


def step_scorecard(steps: Observations, fit: Fit) -> Scorecard | None:
    """Each rule predicts one update from a starting state that it had not seen."""
    steps = steps.subset(_sample(len(steps), _MOST_ROWS))
    read = np.flatnonzero((steps.after != UNKNOWN).any(axis=0))
    if steps.after.size > _SMALL:
        read = read[_sample(len(read), max(_FEW_GENES, len(read) // _GENE_SHARE))]
    after = np.full_like(steps.after, UNKNOWN)
    after[:, read] = steps.after[:, read]
    steps = replace(steps, after=after)
    # An unknown starting value is taken to be the gene's usual one.
    usual = (steps.before == 1).sum(axis=0) > (steps.before == 0).sum(axis=0)
    starts = np.where(steps.before == UNKNOWN, usual, steps.before)

    def predict(unseen: Rows) -> Floats:
        rules = _rules(fit, steps.subset(~unseen))
        return np.column_stack([_outputs(rules[gene], starts[unseen]) for gene in read])

    return scorecard_of(steps.before, _results(after[:, read]), predict, _folds(after))


def endpoint_scorecard(
    records: Sequence[Observation],
    genes: Sequence[str],
    evidence: Callable[[Sequence[Observation]], Observations],
    fit: Fit,
) -> Scorecard | None:
    """The rules together predict where a well settles, from its start and its holds alone."""
    records = list(compress(records, _sample(len(records), _MOST_ROWS)))
    held = conditions_of(records, len(genes))
    before = values_of([seen.before for seen in records], len(genes))
    results = _results(values_of([seen.after for seen in records], len(genes)))
    results[held != UNKNOWN] = np.nan

    def predict(unseen: Rows) -> Floats:
        rules = _rules(fit, evidence(list(compress(records, ~unseen))))
        network = Network.from_rules(genes, [r or Rule((g,), 0b10) for g, r in enumerate(rules)])
        return network.settle(before[unseen].clip(0), held[unseen])

    return scorecard_of(np.hstack([held, before]), results, predict, _folds(held))


def _rules(fit: Fit, seen: Observations) -> list[Rule | None]:
    """What is left may be too little to fit at all, as when no state is repeated any more."""
    try:
        return fit(seen).rules()
    except InputError:
        return [None] * seen.after.shape[1]


def _outputs(rule: Rule | None, states: Values) -> Floats:
    if rule is None:
        return np.full(len(states), np.nan)
    rows = states[:, list(rule.regulators)] @ (1 << np.arange(rule.width))
    outputs: Floats = np.array(list(rule.outputs), float)[rows]
    return outputs


def _results(values: Values) -> Floats:
    return np.where(values == UNKNOWN, np.nan, values)


def _folds(values: Values) -> int:
    return FOLDS if values.size <= _SMALL else 1


def _sample(count: int, most: int) -> Rows:
    return np.random.default_rng(0).permutation(count) < most
