"""A round of endpoint experiments: aim many at what the audits want, and take the best of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ableloop.inference.audits.blind_spots import refutation
from ableloop.inference.evidence.columns import Columns, flags_of
from ableloop.inference.kernels import Counts, Floats
from ableloop.logic.monotone import boundary
from ableloop.protocols.audits.base import Review, Wants
from ableloop.protocols.benches.base import Planned
from ableloop.protocols.benches.settled import SettledBench
from ableloop.protocols.planning.covering import Cover
from ableloop.protocols.planning.demands import Demands, coverage, disputes
from ableloop.protocols.planning.packing import Ledger
from ableloop.protocols.planning.priorities import purpose

_CANDIDATES = 3000  # three times as many did no better on published models
_MOST_WANTS, _FEWEST_SPOTS = 6_000_000, 32  # for all genes, which bounds the time; and for each
_WIDEST = 6  # a wider table is asked for along its boundary only
_CELL, _DISPUTE, _SPOT = 1.0, 2.0, 4.0
"""What it is worth to meet a gene's last cells, to refute a rival, and to halve its risk."""
_FEW_CELLS, _NEARNESS, _FLOOR = 8, 0.7, 0.02
"""The less a gene still lacks, the more each part is worth; these keep that worth finite."""
_HOPELESS = 0.3  # a gene that wants a cell which no candidate shows will get no certificate
_NEGLIGIBLE = 1e-3  # as a risk, and as the worth of an experiment


class Aims(NamedTuple):
    """What one gene wants to see."""

    wants: Wants
    cells: Demands
    disputes: Demands
    spots: Demands
    keep: float


def aims_of(review: Review) -> Aims:
    situation, gene, rule = review.case
    wants, genes = review.wants(), situation.genes
    rows, cells = wants.rows, wants.cells
    if rule.width > _WIDEST and cells is not None:
        edge = flags_of(boundary(rule.table, rule.width), 1 << rule.width).astype(np.int64)
        rows, cells = rows * edge, (cells * edge[:, None, None]).astype(np.int32)
    needed = Demands.joined([coverage(gene, rule, genes, rows, cells), *wants.tests], 2 * genes)
    rivals = disputes(situation, gene, rule, situation.rng("disputes", gene, situation.rounds))
    assert wants.blind_spots is not None
    _, spots = wants.blind_spots()
    keep = refutation(situation.evidence, gene, rule)
    return Aims(wants, needed, rivals, _sampled(spots, genes), keep)


def _sampled(spots: Demands, genes: int) -> Demands:
    """Evenly spaced blind spots, each standing for those passed over, if there are too many."""
    most = max(_FEWEST_SPOTS, _MOST_WANTS // (genes * spots.want.shape[1]))
    every = 1 + len(spots.owner) // most
    return Demands(spots.contexts[::every], spots.want[::every] * every, spots.owner[::every])


def covering_round(bench: SettledBench, aims: list[Aims], size: int) -> Iterator[Planned]:
    """Up to so many experiments, for as long as any is expected to show something new."""
    genes, names = bench.situation.genes, bench.situation.design.genes
    kinds = [[a.cells for a in aims], [a.disputes for a in aims], [a.spots for a in aims]]
    sizes = [sum(len(part.owner) for part in kind) for kind in kinds]
    if not sum(sizes):
        return
    keeps = np.repeat(
        np.array([one.keep for one in aims] * 2), [len(p.owner) for p in kinds[1] + kinds[2]]
    )
    ledger = Ledger(
        [part for kind in kinds for part in kind],
        genes,
        keep=np.r_[np.ones(sizes[0]), keeps],
        step=np.repeat([1.0, 0.0, 0.0], sizes),
    )
    kind = np.repeat([0, 1, 2], sizes)
    found = bench.candidates(*_targets(ledger, _weights(ledger, kind, None), bench.rng))
    both = bench.waiting.followed_by(found)
    columns = bench.columns(both)
    cover = Cover(columns, ledger, _weights(ledger, kind, _unreachable(columns, aims, genes)))
    for at in range(len(bench.waiting.names)):
        cover.take(at)
    for _ in range(size):
        if cover.worths[best := int(cover.worths.argmax())] < _NEGLIGIBLE:
            return
        gains = cover.take(best)
        served = [np.bincount(ledger.owner[kind == k], gains[kind == k], genes) for k in (1, 0, 2)]
        yield Planned(bench.choice(both, best), purpose(served, names))


def _unreachable(columns: Columns, aims: list[Aims], genes: int) -> Floats:
    """For each gene, the cells that it wants and no candidate would show."""
    missing = np.zeros(genes)
    for cells in (one.cells for one in aims if len(one.cells.owner)):
        offered = columns.cell_counts(cells.contexts, columns.read(cells.owner[0]))
        missing[cells.owner[0]] = ((cells.want > 0) & (offered == 0)).sum()
    return missing


def _weights(ledger: Ledger, kind: Counts, unreachable: Floats | None) -> Floats:
    owner = ledger.owner
    cells, _, risks = (
        np.bincount(owner[kind == k], ledger.left[kind == k], ledger.genes) for k in range(3)
    )
    hope = np.ones(ledger.genes) if unreachable is None else np.where(unreachable > 0, _HOPELESS, 1)
    by_kind = np.array(
        [
            _CELL * hope / (cells + _FEW_CELLS) ** _NEARNESS,
            np.full(ledger.genes, _DISPUTE),
            _SPOT * (risks > _NEGLIGIBLE) * hope / (risks + _FLOOR),
        ]
    )
    return np.asarray(by_kind[kind, owner])


def _targets(ledger: Ledger, weights: Floats, rng: np.random.Generator) -> tuple[Counts, Counts]:
    """Contexts with one wanted literal each, drawn in proportion to their worth."""
    demands, literals = np.nonzero(ledger.want)
    worth = weights[demands] * ledger.want[demands, literals].clip(0, 1)
    if not worth.any():
        return np.zeros((0, 1), np.int64), np.zeros(0, np.int64)
    drawn = rng.choice(len(worth), _CANDIDATES, p=worth / worth.sum())
    return np.c_[ledger.contexts[demands[drawn]], literals[drawn]], ledger.owner[demands[drawn]]
