"""How likely it is, before any well is read, that a rule hides an exception of a given size."""

import numpy as np

from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.kernels import Counts, Floats
from ableloop.inference.search.rule_costs import NEW_LAYER, USUAL_MEAN, Widths
from ableloop.logic.rule import Rule

MAX_HIDDEN = 7  # wider exceptions matter only in networks of very wide rules: see `unsampled_risk`
_MOST_HIDDEN = 24  # beyond this, the prior leaves nothing that counts
_HIDING, _HIDING_INPUTS, _HIDING_IN_NOISE = 0.28, 0.07, 25.0
"""Fitted so that the risks add up to the wrong rules: see `benchmarks.priors`. A gene that seems
to keep its value is mostly just an input, and with noise a rival's exceptions pass for errors."""
_MOST_HIDING = 0.7  # also where a claim rests on few rows, or on the few states that holds allow
_USUAL_WIDEST = 5
"""Rules this wide are expected in any network, even if none has been seen yet."""


def unsampled_risk(evidence: Evidence, gene: int, rule: Rule, widths: Widths) -> float:
    """That of exceptions too narrow to aim at, which only many wells can show."""
    sizes = np.arange(MAX_HIDDEN + 1, min(_MOST_HIDDEN, evidence.suspects(gene, rule).sum()) + 1)
    odds = exception_odds(max(rule.width, 1), widths, sizes)
    missed = np.exp(-sum(evidence.read_outs(gene)) / np.exp2(rule.width + sizes))
    return float(odds @ missed) * hiding(evidence, gene, rule)


def exception_odds(width: int, widths: Widths, sizes: Counts) -> Floats:
    """Of a rule that has so many more regulators, all in its last layer."""
    widths = Widths(max(widths.mean, USUAL_MEAN), max(widths.widest, width, _USUAL_WIDEST))
    odds = widths.odds(width + sizes * 1.0) / widths.odds(np.array([width * 1.0]))
    return np.asarray(odds * np.minimum(1, 2 * NEW_LAYER * (1 - NEW_LAYER) ** (sizes - 2.0)))


def hiding(evidence: Evidence, gene: int, rule: Rule) -> float:
    """The share of wider rules that pass for this one."""
    if evidence.monotone or evidence.at_rest:
        return _MOST_HIDING
    share = _HIDING_INPUTS if rule == Rule((gene,), 0b10) else _HIDING
    return min(share * (1 + _HIDING_IN_NOISE * evidence.rates(gene).noise), _MOST_HIDING)
