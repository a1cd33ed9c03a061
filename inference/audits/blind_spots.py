"""The risk that a rule lacks several regulators at once, which no exact audit of one can see.

Such a rival is the rule with an exception: in one table row, while a few other genes all have
certain values, the output flips. There are too many to list, so they are drawn from the prior.
A draw fixes the row and all literals but the last; one pass over the bit columns then tests every
choice of the last. The prior mass of the rivals that no observation refutes is the risk.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.audits.exceptions import MAX_HIDDEN, exception_odds, hiding
from ableloop.inference.evidence.columns import flags_of
from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.kernels import Counts, Floats, Words, count_literals, helper, kernel
from ableloop.inference.search.rule_costs import Widths, activator_chance
from ableloop.logic.monotone import boundary
from ableloop.logic.rule import Rule, cofactors

_TEMPER = (0.0, 0.05), (1.0, 0.6)
"""From a class's error rate to the share of its weight that counts. Plain likelihood ratios have
mean 1, so where errors are common they would keep a sum of them from falling."""
_STEP = 0.25  # bits; leads are counted in whole steps
_LONGEST_DEFICIT = 20
"""Steps by which read-outs may raise a rival's odds. The search for rivals sees to the rest."""
_LIKELIHOODS = np.r_[2 ** (-_STEP * np.arange(-_LONGEST_DEFICIT, 67)), 0]
"""A rival's odds by the lead against it. Below one in 100,000 they add nothing to a risk."""
_OUTRIGHT = np.r_[np.ones(_LONGEST_DEFICIT + 1), 0]
_SCEPTIC = 5
"""One draw in this many takes every gene and sign as equally likely, in case the prior misleads."""


class Blind(NamedTuple):
    """Blind spots: `mass[i, literal]` is unseen where `contexts[i]` (padded with -1) holds."""

    contexts: Counts
    mass: NDArray[np.float32]

    @property
    def risk(self) -> float:
        return float(self.mass.sum())


def blind_spots(
    evidence: Evidence,
    gene: int,
    rule: Rule,
    odds: Floats,
    widths: Widths,
    draws: int,
    rng: np.random.Generator,
) -> Blind:
    """Draw about `draws` contexts, and keep those in which some rival survives.

    `odds` and `widths` are the wiring's.
    """
    suspects = evidence.suspects(gene, rule)
    suspects[evidence.halves(rule.regulators)] = False  # the add-one audit sees to those
    width = rule.width or int(evidence.is_known_constant(gene, rule))  # as sound as a narrow rule
    hidden = min(MAX_HIDDEN, int(suspects.sum()))
    sizes, masses = _strata(width, widths, hidden, draws)
    masses = masses * hiding(evidence, gene, rule)
    uniform = rng.random((len(sizes), MAX_HIDDEN))
    cumulative, outputs = _boundary(rule.table, rule.width)
    odds = np.stack([odds, np.ones_like(odds)]) * suspects
    contexts, mass = _survivors(
        evidence.literals,
        evidence.complete,
        *_tests(evidence, gene, rule),
        np.array(rule.regulators, np.int64),
        np.searchsorted(cumulative, uniform[:, -1], side="right"),
        outputs.astype(np.int64),
        odds,
        odds.cumsum(axis=2),
        (np.arange(len(sizes)) % _SCEPTIC == _SCEPTIC - 1).astype(np.int64),
        sizes,
        masses,
        uniform,
    )
    return Blind(contexts, mass)


def _tests(evidence: Evidence, gene: int, rule: Rule) -> tuple[Words, Counts, Floats]:
    """By output, the read-outs that bear on a rival; by row, their steps; and the rival's odds."""
    planes = evidence.planes(gene)
    if evidence.exact:  # one read-out refutes it, and none goes against a rule that is audited
        return planes.reshape(2, -1), np.ones((1 << rule.width, 1), np.int64), _OUTRIGHT
    weights = evidence.weights(gene, rule)
    bits = np.interp(weights.miss, *_TEMPER) * [weights.agree, -weights.against]
    steps = np.rint(bits / _STEP).astype(np.int64).reshape(-1, 1 << rule.width).T.copy()
    return np.array([planes, planes[::-1]]).reshape(2, -1), steps, _LIKELIHOODS


def refutation(evidence: Evidence, gene: int, rule: Rule) -> float:
    """The factor by which one more well is expected to lower the odds of a rival that it tests."""
    weights = evidence.weights(gene, rule)
    bits = (np.interp(weights.miss, *_TEMPER) * weights.gain).mean()
    return 0.0 if evidence.exact else float(2**-bits)


@lru_cache(maxsize=1024)
def _strata(width: int, widths: Widths, hidden: int, draws: int) -> tuple[Counts, Floats]:
    """For each draw, its number of hidden regulators and its share of their prior odds."""
    sizes = np.arange(1, hidden + 1)
    odds = exception_odds(width, widths, sizes)
    effort = np.sqrt(odds) * np.where(sizes == 1, 0.2, 1)
    counts = np.ceil(draws * effort / 2).astype(np.int64)
    return np.repeat(sizes, counts), np.repeat(odds / counts, counts)


@lru_cache(maxsize=1024)
def _boundary(table: int, width: int) -> tuple[Floats, NDArray[np.uint8]]:
    """The cumulative chance of an exception in each row, and the rows' outputs.

    An exception that keeps every regulator's sign lies in a minimal on-row or a maximal off-row.
    Among those, it favours the rows in which many regulators matter.
    """
    rows = 1 << width
    weights = np.zeros(rows)
    for off, on in (cofactors(table, width, j) for j in range(width)):
        weights += flags_of(off ^ on, rows)
    weights = np.maximum(weights, 1) ** 2 * flags_of(boundary(table, width), rows)
    return weights.cumsum() / weights.sum(), flags_of(table, rows)


@helper
def _draw(cumulative: Floats, uniform: float) -> int:
    low, high = 0, len(cumulative) - 1
    while low < high:
        middle = (low + high) >> 1
        if cumulative[middle] <= uniform * cumulative[-1]:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _survivors(
    literals: Words,
    complete: bool,
    outcomes: Words,
    steps: Counts,
    likelihoods: Floats,
    regulators: Counts,
    rows: Counts,
    outputs: Counts,
    odds: Floats,
    cumulative: Floats,
    sceptics: Counts,
    sizes: Counts,
    masses: Floats,
    uniform: Floats,
) -> tuple[Counts, NDArray[np.float32]]:
    """An exception in an off-row is an AND layer; in an on-row it is an OR layer that fails."""
    genes, width = literals.shape[1] // 2, len(regulators)
    contexts = np.empty((len(sizes), width + MAX_HIDDEN - 1), np.int64)
    mass = np.empty((len(sizes), 2 * genes), np.float32)
    leads = np.empty(2 * genes, np.int64)
    inside = np.empty(outcomes.shape[1], np.uint64)
    kept = 0
    for i in range(len(sizes)):
        context, output, activators = contexts[kept], outputs[rows[i]], 0
        length, sceptic = width + sizes[i] - 1, sceptics[i]
        for j in range(width):
            context[j] = (rows[i] >> j & 1) * genes + regulators[j]
        for j in range(sizes[i] - 1):
            chance = 0.5 if sceptic else activator_chance(output, j - activators, activators)
            u = uniform[i, j]
            sign = int(u < chance)
            gene = _draw(
                cumulative[sceptic, sign], u / chance if sign else (u - chance) / (1 - chance)
            )
            earlier = 0
            while earlier < width + j:  # on meeting a gene twice, take the next suspect
                if context[earlier] % genes == gene or not odds[1, 0, gene]:
                    gene, earlier = (gene + 1) % genes, 0
                else:
                    earlier += 1
            context[width + j] = (sign ^ output) * genes + gene
            activators += sign
        for j in range(length, len(context)):
            context[j] = -1
        for w in range(len(literals)):
            word = ~np.uint64(0)
            for j in range(length):
                word &= literals[w, context[j]]
            for at in range(w, len(inside), len(literals)):
                inside[at] = word & outcomes[output, at]
        count_literals(literals, complete, inside, steps[rows[i]], leads)
        for j in range(width, length):
            leads[(context[j] + genes) % (2 * genes)] = leads[context[j]] = len(likelihoods)
        chance = 0.5 if sceptic else activator_chance(output, sizes[i] - 1 - activators, activators)
        total = 0.0
        for sign in range(2):
            scale = masses[i] * (chance if sign else 1 - chance) / cumulative[sceptic, sign, -1]
            lead, out = leads[(sign ^ output) * genes :], mass[kept, (sign ^ output) * genes :]
            for gene in range(genes):
                at = min(max(lead[gene] + _LONGEST_DEFICIT, 0), len(likelihoods) - 1)
                out[gene] = scale * odds[sceptic, sign, gene] * likelihoods[np.uint64(at)]
                total += out[gene]
        kept += total > 0
    return contexts[:kept], mass[:kept]
