"""A round of endpoint experiments: aim many at what the audits want, and take the best of them."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ableloop.inference.audits.blind_spots import refutation
from ableloop.inference.evidence.columns import Columns, flags_of
from ableloop.inference.kernels import Counts, Floats
from ableloop.logic.monotone import boundary
from ableloop.protocols.audits.base import Review, Wants
from ableloop.protocols.benches.base import Planned
from ableloop.protocols.benches.settled import Experiments, SettledBench
from ableloop.protocols.planning.covering import Cover
from ableloop.protocols.planning.demands import Demands, coverage, disputes
from ableloop.protocols.planning.packing import Ledger
from ableloop.protocols.planning.priorities import purpose


def E(name, x):
    return float(os.environ.get(name, x))


_CANDIDATES = int(E("CAND", 3000))
_WIDEST = 6
_CELL, _HOPELESS, _POWER = E("CELL", 1), E("HOPE", 0.3), E("POW", 0.7)
_SPOT, _FLOOR = E("SPOT", 1), E("FLOOR", 0.02)
_DISPUTE = E("DISP", 2)
_NEGLIGIBLE = 1e-3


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
    return Aims(wants, needed, rivals, spots, refutation(situation.evidence, gene, rule))


def covering_round(bench: SettledBench, aims: list[Aims], size: int) -> Iterator[Planned]:
    """Up to so many experiments, for as long as any is expected to show something new."""
    genes, names = bench.situation.genes, bench.situation.design.genes
    kinds = [[one[kind] for one in aims] for kind in (1, 2, 3)]
    sizes = [sum(len(part.owner) for part in kind) for kind in kinds]
    if not sum(sizes):
        return
    keeps = np.repeat([one.keep for one in aims] * 2, [len(p.owner) for p in kinds[1] + kinds[2]])
    ledger = Ledger(
        [part for kind in kinds for part in kind],
        genes,
        keep=np.r_[np.ones(sizes[0]), keeps],
        step=np.repeat([1.0, 0.0, 0.0], sizes),
    )
    kind = np.repeat([0, 1, 2], sizes)
    found = bench.candidates(*_targets(ledger, _weights(ledger, kind, None), bench.rng))
    both = Experiments(
        [*bench.waiting.names, *found.names],
        *map(np.concatenate, zip(bench.waiting[1:], found[1:], strict=True)),
    )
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
    limit = E("LIM", 0.001)
    by_kind = np.array(
        [
            _CELL * hope / (cells + 8) ** _POWER,
            np.full(ledger.genes, _DISPUTE),
            _SPOT * (risks > limit) * hope / (risks + _FLOOR),
        ]
    )
    return np.asarray(by_kind[kind, owner])


def _targets(ledger: Ledger, weights: Floats, rng: np.random.Generator) -> tuple[Counts, Counts]:
    """Contexts with one wanted literal each, drawn in proportion to the root of their worth."""
    demands, literals = np.nonzero(ledger.want)
    worth = (weights[demands] * ledger.want[demands, literals].clip(0, 1)) ** E("ROOT", 1)
    if not worth.any():
        return np.zeros((0, 1), np.int64), np.zeros(0, np.int64)
    drawn = rng.choice(len(worth), _CANDIDATES, p=worth / worth.sum())
    return np.c_[ledger.contexts[demands[drawn]], literals[drawn]], ledger.owner[demands[drawn]]
