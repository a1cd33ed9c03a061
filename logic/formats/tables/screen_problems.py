"""A screen as a problem for the ensemble search."""

from os import PathLike

import numpy as np

from ableloop.logic.clauses.candidates import clause_space
from ableloop.logic.clauses.problem import Experiment, Problem
from ableloop.logic.clauses.tissue import Tissue
from ableloop.logic.errors import InputError
from ableloop.logic.formats.priors import read_prior
from ableloop.logic.formats.tables.screen_groups import Screen
from ableloop.logic.records.knowledge import Knowledge
from ableloop.logic.records.observations import UNKNOWN, Values, values_of
from ableloop.logic.records.report import some
from ableloop.logic.records.results import skipped_lines

_MOST_READ_OUTS = 200
"""A search of the default length gets little further than a few hundred clauses."""
_MOST_REGULATORS = 8
"""With more, the clauses of two signals would be too many to be tried."""


def screen_problem(screen: Screen, prior: str | PathLike[str] | None = None) -> Problem:
    """Every node starts as in the controls. Unless the prior says otherwise, its possible
    regulators are the genes whose perturbation moves it.
    """
    held = values_of(
        [row.held or "?" * len(screen.genes) for row in screen.rows], len(screen.genes)
    )
    read, notes = _read_outs(screen, held)
    nodes = sorted({*read, *np.flatnonzero((held != UNKNOWN).any(axis=0)).tolist()})
    tissue, targets = Tissue(tuple(screen.genes[gene] for gene in nodes)), _calls(screen, read)
    # A gene with no call in the controls is taken to be the opposite of how it is held.
    start = np.where(np.isnan(targets[0]), (held == 0).any(axis=0), targets[0]).astype(np.int8)
    experiments = [
        Experiment(row.place, start[None, nodes], holds[nodes], calls[None, nodes])
        for row, holds, calls in zip(screen.rows, held, targets, strict=True)
    ]
    wiring = _wiring(screen, held, read) | (read_prior(prior, tissue.species) if prior else {})
    inputs = [at for at, name in enumerate(tissue.species) if name not in wiring]
    notes += [*screen.remarks, *skipped_lines(screen.skipped)]
    return Problem(
        tissue,
        experiments,
        **clause_space(tissue, wiring, inputs),
        notes=("Every node starts as in the controls.", *notes),
        units={screen.genes[gene]: _off_and_on(screen, targets, gene) for gene in read},
    )


def _read_outs(screen: Screen, held: Values) -> tuple[list[int], list[str]]:
    """The genes that can be called off and on, those that move most often first; and the rest."""
    called = [gene for gene, threshold in screen.thresholds.items() if threshold.band]
    if not called:
        raise InputError(
            f"{screen.source}: no gene moves twofold in one direction. `fit` reads smaller changes."
        )
    moves = (screen.moved & (held == UNKNOWN)).sum(axis=0)
    called.sort(key=lambda gene: -moves[gene])
    others = sorted(screen.thresholds.keys() - called)
    reasons = {
        "no perturbation moves them twofold": [g for g in others if not screen.moved[:, g].any()],
        "they move both up and down": [g for g in others if screen.moved[:, g].any()],
        f"the search takes the {_MOST_READ_OUTS} that move most often": called[_MOST_READ_OUTS:],
    }
    notes = [
        f"{len(genes):,} of {len(screen.thresholds):,} measured genes are not read-outs, since "
        f"{reason}: {some([screen.genes[gene] for gene in genes])}. `fit` uses every gene."
        for reason, genes in reasons.items()
        if genes
    ]
    return called[:_MOST_READ_OUTS], notes


def _calls(screen: Screen, read: list[int]) -> np.ndarray:
    calls = np.full(screen.levels.shape, np.nan)
    for gene in read:
        low, high = screen.thresholds[gene].band or (np.nan, np.nan)
        calls[screen.levels[:, gene] < low, gene] = 0
        calls[screen.levels[:, gene] > high, gene] = 1
    return calls


def _off_and_on(screen: Screen, calls: np.ndarray, gene: int) -> tuple[float, float]:
    off, on = (float(np.median(screen.levels[calls[:, gene] == x, gene])) for x in (0, 1))
    return off, on


def _wiring(screen: Screen, held: Values, read: list[int]) -> dict[str, Knowledge]:
    wiring = {}
    for gene in read:
        rows = np.flatnonzero(screen.moved[:, gene] & (held[:, gene] == UNKNOWN))
        rows = rows[np.argsort(-abs(screen.levels[rows, gene] - screen.levels[0, gene]))]
        movers = list(dict.fromkeys(np.nonzero(held[rows] != UNKNOWN)[1].tolist()))
        if names := [screen.genes[mover] for mover in movers[:_MOST_REGULATORS]]:
            wiring[screen.genes[gene]] = Knowledge(regulators=dict.fromkeys(names, "?"))
    return wiring
