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

from ableloop.inference.evidence.columns import Evidence, flags_of
from ableloop.inference.evidence.noise import odds_of_flip
from ableloop.inference.kernels import Counts, Floats, Words, count_literals, helper, kernel
from ableloop.inference.search.rule_costs import NEW_LAYER, activator_chance, width_odds
from ableloop.logic.monotone import boundary
from ableloop.logic.rule import Rule, cofactors

MAX_HIDDEN = 7
_TEMPER = 0.6
"""Plain likelihood ratios have mean 1, so stray flips would keep a sum of them from falling."""
_LONGEST_DEFICIT = 2
"""Read-outs that favour a rival raise its odds up to this lead. `close_rivals` sees to the rest."""
_NEGLIGIBLE = 1e-5
_USUAL_WIDEST = 5
"""Rules this wide are expected in any network, even if none has been seen yet."""
_SCEPTIC = 5
"""One draw in this many takes every gene and sign as equally likely, in case the prior misleads."""
_BEYOND_WIDEST = (0.4, 0.5)
"""Each regulator beyond the network's widest rule so far makes a rival this much less likely. The
second is for a rule that is wide already, or in a network that has an unusually wide one."""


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
    widest: int,
    draws: int,
    rng: np.random.Generator,
) -> Blind:
    """Draw about `draws` contexts, and keep those in which some rival survives.

    `odds` and `widest` are the wiring's.
    """
    suspects = evidence.suspects(gene, rule)
    hidden = min(MAX_HIDDEN, int(suspects.sum()))
    sizes, masses = _strata(rule.width, max(widest, rule.width, _USUAL_WIDEST), hidden, draws)
    uniform = rng.random((len(sizes), MAX_HIDDEN))
    cumulative, outputs = _boundary(rule.table, rule.width)
    odds = np.stack([odds, np.ones_like(odds)]) * suspects
    contexts, mass = _survivors(
        evidence.literals,
        evidence.complete,
        evidence.outcomes[gene],
        _likelihoods(evidence.noise),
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


@lru_cache(maxsize=64)
def _likelihoods(noise: float) -> Floats:
    """A rival's odds by the lead of the read-outs against it, from `-_LONGEST_DEFICIT` up."""
    leads = np.arange(-_LONGEST_DEFICIT, 128.0)
    ratios = refutation(noise) ** leads if noise else leads <= 0
    return np.where(ratios > _NEGLIGIBLE, ratios, 0.0)


def refutation(noise: float) -> float:
    """The factor by which a read-out that agrees with the rule lowers the odds of a rival there."""
    return float(odds_of_flip(noise) ** _TEMPER)


@lru_cache(maxsize=1024)
def _strata(width: int, widest: int, hidden: int, draws: int) -> tuple[Counts, Floats]:
    """For each draw, its number of hidden regulators and its share of their prior odds."""
    sizes = np.arange(1, hidden + 1)
    odds = width_odds(width + sizes * 1.0) / width_odds(np.array([width * 1.0]))
    odds *= np.minimum(1, 2 * NEW_LAYER * (1 - NEW_LAYER) ** (sizes - 2.0))
    decay = _BEYOND_WIDEST[widest > _USUAL_WIDEST or width >= _USUAL_WIDEST]
    odds *= decay ** np.maximum(0, width + sizes - widest)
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
    counts = np.empty((2, 2 * genes), np.int64)
    inside = np.empty((2, len(literals)), np.uint64)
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
            inside[0, w], inside[1, w] = word & outcomes[output, w], word & outcomes[1 - output, w]
        leads = counts[0]
        count_literals(literals, complete, inside[0], leads)
        if likelihoods[_LONGEST_DEFICIT + 1]:
            count_literals(literals, complete, inside[1], counts[1])
            for literal in range(2 * genes):
                leads[literal] -= counts[1, literal]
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
