"""Edges from graded levels: how far a hold moves a gene, less what another gene passes on."""

from collections.abc import Sequence

import numpy as np
from scipy.special import polygamma

from ableloop.inference.graded.conditions import ByGene, Conditions, Floats, grouped
from ableloop.inference.graded.effects import TINY
from ableloop.inference.graded.model import Allowed, GradedModel, Responses
from ableloop.logic.monotone import signs_of_rule
from ableloop.logic.records.observations import UNKNOWN, Values
from ableloop.logic.records.scores import Edge, ranked

_CLEAR = 3.0
"""An effect of this many standard errors, and of this many wells' noise, scores about half."""
_INDIRECT = 0.25
"""What is left of an effect that another gene could pass on: a few such are direct as well."""
_UNTESTED = 0.1
"""The score of a source that was never held: about the share of pairs that are edges."""
_MOST_WEAK = 20_000
"""In a large screen millions of pairs differ by chance, and only this many of them are listed."""
_MOST_COVARYING = 1000
"""Partial correlations take a matrix inverse, whose cost grows with the cube of the genes."""


def ranked_edges(
    model: GradedModel, genes: Sequence[str], allowed: Allowed, covariation: Floats | None = None
) -> list[Edge]:
    """`covariation` is from `partial_correlations`, where there are replicates."""
    sources, scores, signs = _hold_scores(model.responses)
    if covariation is not None:
        scores, signs = _with_covariation(sources, scores, signs, covariation)
        sources = list(range(len(genes)))
    row_of, sure = {gene: row for row, gene in enumerate(sources)}, np.zeros(scores.shape, bool)
    for target, literals in allowed.items():
        scores[~np.isin(sources, [gene for gene, _ in literals]), target] = 0
    edges = []
    for target, switch in model.switches.items():
        rule = switch.rule()
        for gene, sign in zip(rule.regulators, signs_of_rule(rule), strict=True):
            if gene in row_of and scores[row_of[gene], target]:
                sure[row_of[gene], target] = True
                signs[row_of[gene], target] = 1 if sign == "+" else -1
            else:
                edges.append((genes[gene], genes[target], sign, _UNTESTED))
    weak = np.partition(scores, -min(_MOST_WEAK, scores.size), None)[-_MOST_WEAK:]
    least = max(weak.min(initial=1), TINY)
    for row, target in np.argwhere(sure | (scores >= least)).tolist():
        sign = "+" if signs[row, target] > 0 else "-"
        edges.append((genes[sources[row]], genes[target], sign, scores[row, target]))
    return ranked(edges)


def partial_correlations(
    held: Values, doses: ByGene, levels: Floats, data: Conditions
) -> Floats | None:
    """How genes vary together among replicates, given all the others. None with too few."""
    wells, genes = len(held) - len(data.held), int(data.repeats.astype(bool).sum())
    if not 1 < genes <= min(wells, _MOST_COVARYING):
        return None
    read = np.flatnonzero(data.repeats)
    left = np.nan_to_num((levels - data.means[grouped(held, doses)[1]]) * (held == UNKNOWN))[
        :, read
    ]
    left /= np.maximum(np.linalg.norm(left, axis=0), TINY)
    inverse = np.linalg.inv(left.T @ left + np.eye(genes) * genes / wells)
    partial = -inverse / np.sqrt(np.outer(inverse.diagonal(), inverse.diagonal()))
    found = np.zeros((held.shape[1],) * 2)
    found[np.ix_(read, read)] = partial * _clarity(partial * np.sqrt(wells))
    np.fill_diagonal(found, 0)
    return found


def _clarity(errors: Floats) -> Floats:
    return errors**2 / (errors**2 + _CLEAR**2)


def _hold_scores(responses: Responses) -> tuple[list[int], Floats, Floats]:
    """The held genes and, for each on every gene, a score and the direction of its effect."""
    treatments, effects = responses.treatments, responses.effects
    sources = sorted({gene for gene, _ in treatments.singles})
    row_of = {gene: row for row, gene in enumerate(sources)}
    scores, signs = np.zeros((2, len(sources), responses.data.held.shape[1]))
    noise, read = _moderated_noise(responses), list(effects)
    sizes = np.array([found.estimates for found in effects.values()]).T / noise
    wells = np.array([found.precisions for found in effects.values()]).T
    chosen = {treatment for found in effects.values() for treatment in found.chosen}
    for treatment in sorted(chosen.union(range(len(treatments.singles)))):
        size = sizes[treatment]
        score = _clarity(size * np.sqrt(wells[treatment])) * abs(size) / (abs(size) + _CLEAR)
        if treatment >= len(treatments.singles):
            score *= [treatment in found.chosen for found in effects.values()]
        for gene, value in treatments.holds(treatment):
            better = score > scores[row_of[gene], read]
            places = row_of[gene], np.compress(better, read)
            scores[places], signs[places] = score[better], size[better] * (2 * value - 1)
    scores[range(len(sources)), sources] = 0
    # Of the holds that move a gene, its own regulators move it furthest.
    shares = abs(signs) * (scores > 0)
    shares /= np.maximum(shares.max(axis=0, initial=0), TINY)
    scores *= _directness(sources, scores, signs) * np.sqrt(shares)
    return sources, scores * (1 + _following(responses, sources) * np.sign(signs)) / 2, signs


def _following(responses: Responses, sources: list[int]) -> Floats:
    """The correlation of each source with each gene, over the conditions that leave it free."""
    data = responses.data
    free = (data.weights > 0) & (data.held == UNKNOWN)
    shifts = np.where(free, data.means - np.nan_to_num(responses.bases), 0)
    shifts /= np.maximum(np.linalg.norm(shifts, axis=0), TINY)
    correlations: Floats = shifts[:, sources].T @ shifts
    return correlations


def _moderated_noise(responses: Responses) -> Floats:
    """Each read-out's noise, drawn towards the others' as far as chance explains their spread."""
    logs = np.log([found.variance for found in responses.effects.values()])
    chance = polygamma(1, np.array([found.freedom for found in responses.effects.values()]) / 2)
    real = max(logs.var() - chance.mean(), 0)
    noise: Floats = np.exp((logs + (np.median(logs) - logs) * chance / (chance + real)) / 2)
    return noise


def _directness(sources: list[int], scores: Floats, signs: Floats) -> Floats:
    """An effect fades along a chain, so one that is weaker than both links may be passed on."""
    passed = np.zeros_like(scores)
    clear = scores[:, sources] > _UNTESTED
    for row, middle in np.argwhere(clear).tolist():
        first = row, sources[middle]
        agrees = signs[first] * signs[middle] * signs[row] > 0
        chain = np.minimum(scores[first], scores[middle]) * agrees
        passed[row] = np.maximum(passed[row], chain)
    explained: Floats = (passed / np.maximum(scores, TINY)).clip(0, 1)
    return 1 - (1 - _INDIRECT) * explained**2


def _with_covariation(
    sources: list[int], scores: Floats, signs: Floats, covariation: Floats
) -> tuple[Floats, Floats]:
    """Either kind of evidence supports an edge. Holds give covariation its direction."""
    moved, directions = np.zeros_like(covariation), covariation.copy()
    moved[sources] = scores
    lean = np.full_like(covariation, _UNTESTED)
    lean[sources] = scores
    together = abs(covariation) * (lean + _UNTESTED) / (lean + lean.T + 2 * _UNTESTED)
    directions[sources] = np.where(scores > together[sources], signs, directions[sources])
    return 1 - (1 - moved) * (1 - together), directions
