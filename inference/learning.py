"""Finding the rules and the bench's error rates together, each in the light of the other."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from ableloop.inference.evidence.estimation import LEAST_NOISE, estimated, first_guess
from ableloop.inference.evidence.mishaps import mishaps_in, tally_of
from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.search.rule_costs import width_costs
from ableloop.logic.records.faults import ErrorModel, ErrorRates
from ableloop.logic.records.observations import UNKNOWN
from ableloop.logic.rule import Rule

Rules = Sequence[Rule | None]
Search = Callable[[Evidence, Rules], Rules]
"""From the evidence and earlier guesses to the best rules."""

_PASSES = 6  # of searching and estimating; most need one, and a poor start settles within five
_CLEARLY_SHORTER = 10.0  # bits, or odds of a thousand to one
_STICKY = 0.4  # of genes change in a well; without a lag, about half do
_PROMPT = 0.1  # of the changes that are due may be missed, which misreading explains
_MISLEADING = 0.03
"""A change of rate by this much can change which rule fits best."""


class Learned(NamedTuple):
    evidence: Evidence
    rules: Rules


def learned(
    evidence: Evidence, noise: float | str, search: Search, earlier: Rules, series: bool = False
) -> Learned:
    """`evidence` carries the last estimate, if any. `noise` is the setting of that name.

    Consecutive points of a time `series` may be closer than one update, even where `noise` is 0.
    """
    stated = None if isinstance(noise, str) else noise
    if stated == 0:
        exact = evidence.under(ErrorModel())
        best = Learned(exact, search(exact, earlier))
    else:
        if evidence.exact:
            evidence = evidence.under(first_guess(evidence, stated))
        best = _alternated(evidence, stated, search, earlier)
    copies = _erring_copies(best)
    widespread = copies >= max(1, evidence.genes / 4) and _share_changed(evidence) < _STICKY
    widespread = widespread and not _are_prompt(best)
    if not (best.evidence.model.usual.lag or evidence.at_rest) and (series or widespread):
        rival = _lagging(evidence, stated, search)
        # In a series, a gene that copies itself but for a few changes has the burden of proof.
        if _length(rival) < _length(best) + _CLEARLY_SHORTER * (1 if series and copies else -1):
            return rival
    return best


def _alternated(evidence: Evidence, stated: float | None, search: Search, rules: Rules) -> Learned:
    for _ in range(_PASSES):
        rules, used = search(evidence, rules), evidence.model
        evidence = evidence.under(estimated(evidence, rules, stated))
        if not _differ(used, evidence.model):
            break
    return Learned(evidence, rules)


def _differ(old: ErrorModel, new: ErrorModel) -> bool:
    return (
        mishaps_in(old.usual) != mishaps_in(new.usual)
        or old.own.keys() != new.own.keys()
        or np.abs(np.subtract(astuple(old.usual), astuple(new.usual))).max() > _MISLEADING
    )


def _erring_copies(found: Learned) -> int:
    """Where genes lag, `G = G` fits each of them well, and hides the lag from the estimate."""
    evidence, rules = found
    return sum(
        gene in rule.regulators and bool(evidence.support(gene, rule)[1].sum() > (rule.width > 1))
        for gene, rule in enumerate(rules)
        if rule and not evidence.exact
    )


def _are_prompt(found: Learned) -> bool:
    """Whether many genes follow other genes alone, and change nearly whenever they are due to."""
    evidence, rules = found
    led = [(g, r) for g, r in enumerate(rules) if r and r.width and g not in r.regulators]
    if len(led) < evidence.genes / 4:
        return False
    tally = np.sum([tally_of(evidence, *pair) for pair in led], axis=(0, 4))
    stayed, changed = tally[0, 1, 0] + tally[1, 0, 1], tally[1, 1, 0] + tally[0, 0, 1]
    return bool(stayed < _PROMPT * (stayed + changed))


def _lagging(evidence: Evidence, stated: float | None, search: Search) -> Learned:
    """Start afresh, as if half of the genes were due to change in each well."""
    lag = float(np.clip(1 - 2 * _share_changed(evidence), 0.3, 0.95).round(2))
    noise = 10 * LEAST_NOISE if stated is None else max(stated, LEAST_NOISE)
    guess = evidence.under(ErrorModel(usual=ErrorRates(noise, noise, lag)))
    rules = search(guess, [None] * evidence.genes)
    if not (model := estimated(guess, rules, stated or None)).usual.lag:
        return Learned(guess, rules)  # too few read-outs to improve on the guess
    return _alternated(evidence.under(model), stated or None, search, rules)


def _share_changed(evidence: Evidence) -> float:
    before, after = evidence.observations.before, evidence.observations.after
    known = (before != UNKNOWN) & (after != UNKNOWN)
    return float((known & (before != after)).sum() / max(known.sum(), 1))


def _length(found: Learned) -> float:
    """The bits that describe the rules, and the read-outs given the rules."""
    evidence, costs = found.evidence, width_costs(found.evidence.genes)
    return sum(
        float(costs[rule.width]) + rule.width + evidence.improbability(gene, rule)
        if rule
        else sum(evidence.read_outs(gene))
        for gene, rule in enumerate(found.rules)
    )
