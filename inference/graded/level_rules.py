"""Rules where knock-downs leave much of a gene. Calls of off and on would skip links of a chain.

So each gene is fitted to the measured levels of its regulators, through Hill responses. These act
on amounts, while noise is even in logarithms. On one scale for both, false regulators fill the gap.
"""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from ableloop.inference.graded.conditions import Conditions, Floats
from ableloop.inference.graded.effects import TINY
from ableloop.inference.graded.model import Allowed
from ableloop.inference.graded.ranges import Range
from ableloop.logic.records.observations import UNKNOWN
from ableloop.logic.rule import Rule

_HALVES, _STEEPNESS = (0.2, 0.35, 0.5), (2, 4)
"""Of responses: the share of a regulator that gives half of one, and Hill's coefficient."""
LEAST_CONDITIONS = 10
"""With fewer, too many sets of regulators fit the levels alike."""
_WIDEST, _BEAM = 4, 8
_MANY, _SHORTLIST, _TYPICAL = 80, 24, 2
"""Among more literals than this, only so many are fitted: the best at this one shape."""
_LEAST_MISFIT = 1e-3  # of a gene's variance, so that exact values favour no longer rule
_STRICT = 4.0
"""A regulator's price, over the log of the number of choices. The BIC would have 2."""
_NEVER_HELD = 3.0
"""A gene's targets copy it. So a regulator that was never held costs this many times as much."""


class _Chain(NamedTuple):
    """Literals, each joined to those before by AND or by OR, and the response to them all."""

    cost: float
    links: tuple[tuple[int, bool], ...]
    responses: Floats
    """For each shape of response, from 0 to 1 in each condition."""


class Reporter(NamedTuple):
    """How a gene's level stands for its activity."""

    span: Range
    doublings: bool
    """Whether levels are log2 amounts. If not, they rise evenly from off to on."""
    left: float | None
    """The share that is left when it is held off. None if it then reads as though it were free."""

    def shares(self, levels: Floats) -> Floats:
        above, width = levels - self.span.off, max(self.span.on - self.span.off, TINY)
        shares: Floats = (2**above - 1) / (2**width - 1) if self.doublings else above / width
        return shares.clip(0, 1)

    def levels(self, shares: Floats) -> Floats:
        """But for their origin and unit."""
        fold = 2 ** (self.span.on - self.span.off) if self.doublings else None
        return np.log1p((fold - 1) * shares) if fold else shares


class _Target:
    """One gene's levels. Wells that hold it partly off count, for what is left follows its rule."""

    def __init__(self, data: Conditions, gene: int, reporter: Reporter) -> None:
        held, self._reporter = data.held[:, gene], reporter
        self._left = np.select([held == UNKNOWN, held == 0], [1, reporter.left or 0], 0.0)
        weights = data.weights[:, gene] * (self._left > 0)
        self._conditions, self._shares = np.count_nonzero(weights), weights / weights.sum()
        self._levels = data.means[:, gene] - data.means[:, gene] @ self._shares

    def misfits(self, responses: Floats) -> Floats:
        """In nats twice over, as in the BIC, at the best shape of each response."""
        given, shares = self._reporter.levels(responses * self._left), self._shares
        return self._misfits(given @ shares, given**2 @ shares, given @ (self._levels * shares))

    def rough_misfits(self, old: Floats, new: Floats, squares: Floats, either: bool) -> Floats:
        """Of `old` joined to each of `new`, as if levels rose evenly: three matrix products."""
        fixed, slope = np.array([old, 1 - old] if either else [0 * old, old]) * self._left
        shares, weighted = self._shares, self._levels * self._shares
        means = fixed @ shares + new @ (slope * shares)
        powers = (
            fixed**2 @ shares + new @ (2 * fixed * slope * shares) + squares @ (slope**2 * shares)
        )
        products = fixed @ weighted + new @ (slope * weighted)
        return self._misfits(means[:, None], powers[:, None], products[:, None])

    def _misfits(self, means: Floats, powers: Floats, products: Floats) -> Floats:
        """From the means of responses, of their squares, and of their products with the levels."""
        levels, shares = self._levels, self._shares
        explained = products.clip(0) ** 2 / np.maximum(powers - means**2, TINY)
        left = 1 - explained.max(axis=-1, initial=0) / max(levels**2 @ shares, TINY)
        misfits: Floats = self._conditions * np.log(left.clip(_LEAST_MISFIT))
        return misfits


class LevelRules:
    def __init__(
        self, data: Conditions, reporters: Mapping[int, Reporter], allowed: Allowed
    ) -> None:
        self._data, self._reporters, self._allowed = data, reporters, allowed
        self._genes = data.held.shape[1]
        rising = np.array([self._responses(gene) for gene in range(self._genes)])
        self._literals = np.concatenate([1 - rising, rising])
        self._typical = self._literals[:, _TYPICAL].copy(), self._literals[:, _TYPICAL] ** 2
        prices = np.where((data.held != UNKNOWN).any(axis=0), 1, _NEVER_HELD)
        self._prices = np.tile(prices, 2) * _STRICT * np.log(4 * self._genes)

    def rule(self, gene: int) -> Rule | None:
        """None if no regulator explains enough to pay for itself."""
        if not self._data.free_weights(gene).any():
            return None
        best = self._best(gene)
        return _rule_of(best, self._genes) if best.links else None

    def cost(self, gene: int) -> float:
        """Of its best rule: the misfit, and the price of the regulators."""
        return self._best(gene).cost

    def _best(self, gene: int) -> _Chain:
        target, always = (
            _Target(self._data, gene, self._reporters[gene]),
            np.ones_like(self._literals[0]),
        )
        beam = [best := _Chain(float(target.misfits(always)), (), always)]
        likely = list[int]()
        for _ in range(_WIDEST):
            longer = [new for chain in beam for new in self._longer(gene, target, chain)]
            longer += (new for chain in beam for new in self._deeper(target, chain, likely))
            beam = sorted(longer, key=lambda chain: chain.cost)[:_BEAM]
            likely = likely or [chain.links[0][0] for chain in beam]
            best = min([best, *beam], key=lambda chain: chain.cost)
        return best

    def _responses(self, gene: int) -> Floats:
        """For each shape. A level that was not read is as it was held, or else halfway."""
        held = self._data.held[:, gene]
        halves, steepness = np.array(list(product(_HALVES, _STEEPNESS))).T[:, :, None]
        rising = np.tile(np.where(held == UNKNOWN, 0.5, held), (len(halves), 1))
        if (reporter := self._reporters.get(gene)) is None:
            return rising
        powers, middles = reporter.shares(self._data.means[:, gene]) ** steepness, halves**steepness
        read = (self._data.weights[:, gene] > 0) & ((held != 0) | (reporter.left is not None))
        return np.where(read, powers * (1 + middles) / (powers + middles), rising)

    def _longer(self, gene: int, target: _Target, chain: _Chain) -> Iterator[_Chain]:
        """The best few with one more literal."""
        genes = self._genes
        allowed = self._allowed.get(gene, product(range(genes), (False, True)))
        used = {gene, *(literal % genes for literal, _ in chain.links)}
        literals = np.array([on * genes + g for g, on in allowed if g not in used], np.int64)
        paid = sum(self._prices[literal] for literal, _ in chain.links) + self._prices[literals]
        for either in (False, True)[: 1 + bool(chain.links)]:
            tried = np.arange(len(literals))
            if len(literals) > _MANY:
                rough = target.rough_misfits(chain.responses[_TYPICAL], *self._typical, either)
                tried = np.argsort(rough[literals] + paid)[:_SHORTLIST]
            responses = _joined(chain.responses, self._literals[literals[tried]], either)
            costs = target.misfits(responses) + paid[tried]
            for at in np.argsort(costs)[:_BEAM].tolist():
                link = int(literals[tried[at]]), either
                yield _Chain(costs[at], (*chain.links, link), responses[at])

    def _deeper(self, target: _Target, chain: _Chain, literals: list[int]) -> Iterator[_Chain]:
        """With one more literal joined to its first, as `A & C` gives `(A | B) & C`."""
        used = {literal % self._genes for literal, _ in chain.links}
        if len(used) < 2 or not (new := [x for x in literals if x % self._genes not in used]):
            return
        links = (chain.links[0][0], not chain.links[1][1]), *chain.links[1:]
        responses = self._literals[new]
        for literal, either in links:
            responses = _joined(responses, self._literals[literal], either)
        costs = target.misfits(responses) + self._prices[new]
        costs += sum(self._prices[literal] for literal, _ in links)
        for literal, cost, response in zip(new, costs, responses, strict=True):
            yield _Chain(cost, ((literal, False), *links), response)


def _joined(old: Floats, new: Floats, either: bool) -> Floats:
    return new + old - new * old if either else new * old


def _rule_of(chain: _Chain, genes: int) -> Rule:
    regulators = sorted(literal % genes for literal, _ in chain.links)
    rows = np.arange(1 << len(regulators))
    outputs = np.ones(len(rows))
    for literal, either in chain.links:
        value, gene = divmod(literal, genes)
        outputs = _joined(outputs, (rows >> regulators.index(gene) & 1) == value, either)
    return Rule.from_outputs(tuple(regulators), "".join(map(str, outputs.astype(int))))
