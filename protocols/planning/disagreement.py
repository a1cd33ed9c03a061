"""Endpoint experiments on which the models of an ensemble disagree most."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ableloop.logic.records.observations import UNKNOWN
from ableloop.protocols.benches.base import Planned
from ableloop.protocols.benches.settled import SettledBench

_CANDIDATES, _SHORTLIST = 2000, 400
_SETTLED = 0.1
"""What a difference between two models is still worth once the round has one test of it."""


def disputed_holds(bench: SettledBench) -> Iterator[Planned]:
    """None if there is no ensemble. Its models are whole, so they also dispute what is unread."""
    situation = bench.situation
    if situation.endings is None or not (found := bench.fresh(_CANDIDATES)).names:
        return
    ends = situation.endings(found.starts.clip(0), np.where(found.held, found.starts, UNKNOWN))
    read = (situation.evidence.observations.after != UNKNOWN).any(axis=0)
    for at, genes in _most_telling(ends * read):
        names = " and ".join(situation.design.genes[gene] for gene in genes)
        yield Planned(bench.choice(found, at), f"The models disagree on {names}")


def _most_telling(ends: NDArray[np.float32]) -> Iterator[tuple[int, list[int]]]:
    """Each experiment tells apart the most pairs of models that those before it do not."""
    shortlist = np.argsort(-ends.var(axis=0).sum(axis=1), kind="stable")[:_SHORTLIST]
    first, second = np.triu_indices(len(ends), 1)
    ends = ends[:, shortlist].transpose(1, 0, 2)
    gaps = abs(ends[:, first] - ends[:, second])
    gaps[gaps < 0.5] = 0
    worth = np.ones(gaps.shape[1:], np.float32)
    while (values := np.tensordot(gaps, worth, 2)).max() > 0:
        best = int(values.argmax())
        by_gene = (gaps[best] * worth).sum(axis=0)
        genes = np.argsort(-by_gene, kind="stable")[:2].tolist()
        yield int(shortlist[best]), [gene for gene in genes if by_gene[gene]]
        worth[gaps[best] > 0] *= _SETTLED
        gaps[best] = 0
