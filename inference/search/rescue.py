"""D4, the query-free rescue: a search around the neural shortlist. Its rules are heuristic.

Phua and Ten name four phases and do not spell them out. These four are ableloop's own.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.search.decision_lists import find_lists
from ableloop.inference.search.default import extend
from ableloop.inference.search.pool import Pool
from ableloop.logic.rule import Rule

_LIST_BEAM = 64  # twice the search's, which the few shortlisted genes make cheap
_BARRED = -1000.0  # bits, more than any rule costs

_Supports = Sequence[tuple[int, ...]]


@dataclass(frozen=True)
class Rescue:
    """A source of candidates. `shortlist` gives a gene's rules, whether or not they fit."""

    shortlist: Callable[[Evidence, int, int], list[Rule]]

    def __call__(self, pool: Pool) -> None:
        rules = self.shortlist(pool.evidence, pool.gene, pool.limit)
        supports = list(dict.fromkeys(rule.regulators for rule in rules if rule.regulators))
        for phase in _refit, _recombine, _swap, _grow:
            phase(pool, supports or [()])


def _refit(pool: Pool, supports: _Supports) -> None:
    """A rule of any kind on each shortlisted set of regulators."""
    for support in supports:
        pool.offer_support(support)


def _recombine(pool: Pool, supports: _Supports) -> None:
    """Nested canalizing rules on the genes that any shortlisted rule names."""
    named = np.isin(np.arange(pool.evidence.genes), [gene for group in supports for gene in group])
    refunds = np.where(named, pool.refunds, _BARRED)
    found = find_lists(pool.scoring, refunds, pool.limit, _LIST_BEAM, 1, 0.0)
    pool.found += [candidate for candidate in found if named[[*candidate.rule.regulators]].all()]


def _swap(pool: Pool, supports: _Supports) -> None:
    """Each set with one regulator exchanged for any other gene."""
    for start in {s[:j] + s[j + 1 :]: None for s in supports for j in range(len(s))}:
        extend(replace(pool, limit=len(start) + 1), start)


def _grow(pool: Pool, supports: _Supports) -> None:
    """Each set with regulators added, the most telling first, until it fits."""
    for support in supports:
        extend(pool, support)
