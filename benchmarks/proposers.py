"""Search, neural and hybrid on the same data: few rows, noise, trajectories and wide rules."""

import time
from functools import partial

import numpy as np

from ableloop.inference import fit
from ableloop.logic import compare
from benchmarks.harness import arguments, on_all_cores, print_table
from benchmarks.models import Case, cohort, model
from benchmarks.screens import screen

PROPOSERS = ("search", "neural", "hybrid")
DATA = {
    **{f"{rows} random rows": ("core", rows, "random", 0) for rows in (25, 50, 100, 200, 500)},
    "100 rows, 5% flipped": ("core", 100, "random", 0.05),
    "500 rows, 10% flipped": ("core", 500, "random", 0.1),
    "500 rows of trajectories": ("core", 500, "trajectory", 0),
    "Their neighbourhoods": ("core", 500, "hamming-2", 0),
    "Wide cohort, 500 rows": ("wide", 500, "random", 0),
}


def measure(case: Case, rows: int, mode: str, noise: float, proposer: str) -> tuple[float, float]:
    network, data = model(case[0]), screen(case, rows, mode, noise)
    fit([[0], [1]], [[0], [1]], proposer=proposer)  # load it first
    started = time.perf_counter()
    report = fit(*data, network.genes, proposer, noise=noise)
    return time.perf_counter() - started, compare(report, network).exact / len(network.genes)


def main() -> None:
    options = arguments(__doc__, seeds=3).parse_args()

    def cell(name: str, rows: int, mode: str, noise: float, proposer: str) -> str:
        jobs = [(path, n) for path in cohort(options.folder, name) for n in range(options.seeds)]
        job = partial(measure, rows=rows, mode=mode, noise=noise, proposer=proposer)
        seconds, shares = np.transpose(on_all_cores(job, jobs))
        return f"{shares.mean():.1%} ({1e3 * seconds.mean():.0f}, {1e3 * seconds.max():.0f} ms)"

    print("Genes exact (mean and longest time)\n")
    rows = ((label, *(cell(*data, name) for name in PROPOSERS)) for label, data in DATA.items())
    print_table(("Data", *PROPOSERS), rows)


if __name__ == "__main__":
    main()
