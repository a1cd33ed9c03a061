"""Knock-downs that leave much of a gene. Calls of off and on would then skip links of a chain.

So each gene is fitted to the measured levels of its regulators, through Hill-like responses.
"""

from collections.abc import Collection, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ableloop.inference.graded.conditions import Conditions, Floats
from ableloop.inference.graded.model import Allowed
from ableloop.logic.records.observations import UNKNOWN, Values
from ableloop.logic.rule import Rule

_PARTIAL = 0.5, 0.88
"""Of the way from off to on. A full knock-down reads lower, and an inhibitor's target higher."""
_LEAST_WELLS = 6
_MIDPOINTS, _STEEPNESS = (0.5, 0.6, 0.7, 0.8), (6.0, 12.0)  # of responses, on that same way
_WIDEST, _BEAM = 4, 8
_STRICT = 6  # thrice the BIC, since any gene that goes with a regulator makes up for its noise
_NEVER_HELD = 3.0
"""A gene's targets copy it. So a regulator that was never held costs this many times as much."""


def partly_held(held: Values, levels: Floats, genes: Collection[int]) -> list[int]:
    """Those of the genes that, held off, stay well above off and yet below on."""
    found = []
    for gene in genes:
        read = ~np.isnan(levels[:, gene])
        down, free = (levels[read & (held[:, gene] == how), gene] for how in (0, UNKNOWN))
        if min(len(down), len(free)) >= _LEAST_WELLS:
            off, on = np.quantile(np.r_[down, free], 0.05), np.quantile(free, 0.85)
            share = (np.quantile(down, 0.75) - off) / max(on - off, 1e-9)
            often_on = 2 * on > off + free.max()  # or `on` is only the top of the off peak
            found += [gene] * bool(often_on and _PARTIAL[0] < share < _PARTIAL[1])
    return found


class _Chain(NamedTuple):
    """Literals, each joined to those before by AND or by OR, and the response to them all."""

    cost: float
    links: tuple[tuple[int, bool], ...]
    response: Floats


class Doses:
    def __init__(self, data: Conditions, measured: Collection[int], allowed: Allowed) -> None:
        """`measured` are the genes whose levels count even where they are held."""
        self._data, self._allowed, self._genes = data, allowed, data.held.shape[1]
        means = np.where(data.weights > 0, data.means, np.nan)
        off, on = np.nanquantile(np.where(data.weights.any(axis=0), means, 0), [0.05, 0.9], axis=0)
        shares = (means - off) / np.maximum(on - off, 1e-9)
        given = (data.held != UNKNOWN) & (
            ~np.isin(range(self._genes), [*measured]) | np.isnan(shares)
        )
        shapes = np.array(list(product(_MIDPOINTS, _STEEPNESS)))[:, :, None, None]
        rising = 1 / (1 + np.exp(-shapes[:, 1] * (shares.clip(-1, 2) - shapes[:, 0])))
        rising = np.nan_to_num(np.where(given, data.held, rising), nan=0.5)
        self._literals = np.concatenate([1 - rising, rising], axis=2).transpose(2, 0, 1)
        tested = (data.held != UNKNOWN).any(axis=0)
        self._costs = (
            np.tile(np.where(tested, 1, _NEVER_HELD), 2) * _STRICT * np.log(4 * self._genes)
        )

    def rule(self, gene: int) -> Rule | None:
        """None if no regulator explains enough to pay for itself."""
        weights = self._data.weights[:, gene] * (self._data.held[:, gene] == UNKNOWN)
        if (weights > 0).sum() < _LEAST_WELLS:
            return None
        best = _Chain(0.0, (), np.ones(self._literals.shape[1:]))
        beam = [best]
        for _ in range(_WIDEST):
            longer = (new for chain in beam for new in self._longer(gene, chain, weights))
            beam = sorted(longer, key=lambda chain: chain.cost)[:_BEAM]
            best = min([best, *beam], key=lambda chain: chain.cost)
        return self._rule_of(best) if best.links else None

    def _longer(self, gene: int, chain: _Chain, weights: Floats) -> Iterator[_Chain]:
        """The best few with one more literal. A cost is in nats, twice over, as in the BIC."""
        genes, share = self._genes, weights / weights.sum()
        allowed = self._allowed.get(gene, product(range(genes), (False, True)))
        used = {gene, *(literal % genes for literal, _ in chain.links)}
        literals = np.array([on * genes + g for g, on in allowed if g not in used], np.int64)
        paid = sum(self._costs[literal] for literal, _ in chain.links) + self._costs[literals]
        levels = self._data.means[:, gene] - self._data.means[:, gene] @ share
        for either in (False, True)[: 1 + bool(chain.links)]:
            new, old = self._literals[literals], chain.response
            responses = new + old - new * old if either else new * old
            variances = responses**2 @ share - (responses @ share) ** 2
            explained = (responses @ (levels * share)).clip(0) ** 2 / np.maximum(variances, 1e-9)
            left = 1 - explained.max(axis=1, initial=0) / max(levels**2 @ share, 1e-12)
            costs = (weights > 0).sum() * np.log(left.clip(1e-3)) + paid
            for at in np.argsort(costs)[:_BEAM].tolist():
                yield _Chain(costs[at], (*chain.links, (int(literals[at]), either)), responses[at])

    def _rule_of(self, chain: _Chain) -> Rule:
        regulators = sorted(literal % self._genes for literal, _ in chain.links)
        rows = np.arange(1 << len(regulators))
        outputs = np.ones(len(rows), bool)
        for literal, either in chain.links:
            value, gene = divmod(literal, self._genes)
            holds = (rows >> regulators.index(gene) & 1) == value
            outputs = outputs | holds if either else outputs & holds
        return Rule.from_outputs(tuple(regulators), "".join(map(str, outputs.astype(int))))
