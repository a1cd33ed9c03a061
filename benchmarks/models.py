"""The models to measure on: cohorts of published ones, and random ones."""

import csv
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ableloop.logic import Network, random_network, read_bnet, write_bnet

Case = tuple[Path, int]
"""A model and a seed."""
HALVES = {"fitted": slice(0, None, 2), "held-out": slice(1, None, 2)}
"""Of each cohort. The prior behind `risk` and the planner's constants are set on the first."""


@cache
def model(path: Path) -> Network:
    return read_bnet(path)


def cohort(folder: Path, name: str = "core") -> list[Path]:
    """All of a folder's models, unless its `index.csv` puts them in cohorts."""
    index, paths = folder / "index.csv", sorted(folder.glob("*.bnet"))
    if index.exists():
        rows = csv.DictReader(index.read_text().splitlines())
        paths = [folder / row["file"] for row in rows if row["cohort"] == name]
    if not paths:
        raise SystemExit(f"{folder} has no models of that cohort.")
    return paths


def random_cases(folder: str | Path, sizes: Iterable[int], max_regulators: int) -> list[Case]:
    """Write a random network of each size."""
    found = []
    for seed, genes in enumerate(sizes):
        path = Path(folder, f"random-{genes}-{max_regulators}-{seed}.bnet")
        write_bnet(random_network(genes, max_regulators, seed), path)
        found.append((path, seed))
    return found
