"""Invented graded data with a known wiring."""

from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import ndtr

from ableloop.logic.formats.tables.grids import write_grid

SHAPES = {
    "hill": lambda x: x**2 / (1 + x**2),
    "exponential": lambda x: 1 - 2**-x,
    "probit": lambda x: ndtr(np.log(x + 1e-12) / 0.8),
    "straight": lambda x: min(x / 2, 1),
}
"""Dose-response curves from 0 to 1, by the dose over that of half effect."""
HALF_EFFECTS = {"MEKi": 0.4, "AKTi": 1.5}


def write_titration(path: Path, shape: str, seed: int = 0) -> Path:
    """Two drugs at all pairs of seven doses, and a third that does nothing."""
    rng, doses = np.random.default_rng(seed), (0, 0.03, 0.1, 0.3, 1, 3, 10)
    rows = [["kind", "dose:MEKi", "dose:AKTi", "dose:dud", *(f"after:{gene}" for gene in "EFGH")]]
    for pair in product(doses, doses):
        a, b = (1 - SHAPES[shape](x / y) for x, y in zip(pair, HALF_EFFECTS.values(), strict=True))
        dud, levels = int(rng.choice(4)), rng.normal(np.array([a, b, a * b, 1 - a]) * 2 - 1, 0.06)
        rows.append(["endpoint", pair[0], pair[1] or "", dud, *(f"{x:.4f}" for x in levels)])
    write_grid(path, rows)
    return path


def knock_outs(genes: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The edges, by source and target, and the levels of a control and of each knock-out.

    Genes have up to three regulators, hubs more often, which act through Hill functions joined by
    AND or OR. There are loops, and noise is both in proportion to a level and added to it.
    """
    rng = np.random.default_rng([genes, seed])
    edges, popularity = np.zeros((genes, genes), bool), 1 / np.arange(1, genes + 1) ** 0.7
    for target in range(genes):
        chances = popularity * (np.arange(genes) != target)
        count = rng.choice(4, p=[0.1, 0.4, 0.3, 0.2])
        edges[rng.choice(genes, count, replace=False, p=chances / chances.sum()), target] = True
    halves, slopes = rng.uniform(0.2, 0.6, edges.shape), rng.uniform(1, 4, edges.shape)
    activates, by_and = rng.random(edges.shape) < 0.65, rng.random(genes) < 0.5
    by_and |= ~edges.any(axis=0)
    leaks, free = rng.uniform(0.02, 0.25, genes), 1 - np.eye(genes + 1, genes, -1)
    levels, (sources, targets) = free / 2, np.nonzero(edges.T)[::-1]
    for _ in range(200):
        bound = 1 - 1 / (
            1 + (levels[:, sources] / halves[sources, targets]) ** slopes[sources, targets]
        )
        signals = np.where(activates[sources, targets] == by_and[targets], bound, 1 - bound)
        joined = np.ones_like(levels)
        np.multiply.at(joined.T, targets, signals.T)
        output = np.where(by_and, joined, 1 - joined)
        levels += 0.3 * (free * (leaks + (1 - leaks) * output) - levels)
    noisy = levels * rng.lognormal(0, 0.1, levels.shape) + rng.normal(0, 0.025, levels.shape)
    return edges, noisy.clip(0)


def write_large_screen(
    path: Path, cells: int = 200_000, genes: int = 5000, perturbations: int = 1000
) -> set[tuple[str, str]]:
    """Counts in which each knock-down moves five other genes fourfold. Returns those edges."""
    import anndata
    import h5py
    import pandas as pd
    from scipy.sparse import csr_matrix

    rng, names = np.random.default_rng(0), [f"GENE{at}" for at in range(genes)]
    rates, edges = np.tile(rng.lognormal(-1.5, 1, genes), (perturbations + 1, 1)), set()
    for gene in range(perturbations):
        targets = perturbations + rng.choice(genes - perturbations, 5, replace=False)
        rates[gene, gene] /= 10
        rates[gene, targets] *= rng.choice([0.25, 4], 5)
        edges |= {(names[gene], names[target]) for target in targets}
    group = rng.integers(0, perturbations * 1.05, cells).clip(max=perturbations)
    labels = pd.Categorical.from_codes(group, [*names[:perturbations], "control"])
    obs = pd.DataFrame({"perturbation": labels}, index=np.arange(cells).astype(str))
    anndata.AnnData(obs=obs, var=pd.DataFrame(index=names)).write_h5ad(path)
    depths = rng.lognormal(0, 0.2, perturbations + 1)[group] * rng.lognormal(0, 0.3, cells)
    with h5py.File(path, "a") as file:
        for part in np.array_split(np.arange(cells), 1 + cells // 2000):
            counts = csr_matrix(rng.poisson(rates[group[part]] * depths[part, None]), dtype="f4")
            if "X" in file:
                anndata.io.sparse_dataset(file["X"]).append(counts)
            else:
                anndata.io.write_elem(file, "X", counts)
    return edges
