"""Table 12: the paper's loop with enumeration for the network (A), and a truth-table head (B)."""

from functools import partial
from itertools import combinations

import numpy as np

from ableloop.inference import PROPOSERS, Pool
from ableloop.inference.search.default import search
from benchmarks.harness import campaign, on_all_cores, print_table, summary
from benchmarks.paper.study import Study, percent

TABLE_12 = {
    "neural": ("Main", "98.3 / 68.1 / 99.4 / 456"),
    "enumeration": ("A: enumeration", "99.1 / 85.5 / 99.6 / 448"),
    "neural-table": ("B: truth-table head", "98.4 / 67.7 / 99.4 / 477"),
}


def enumeration(pool: Pool) -> None:
    """Every set of up to 4 of the 12 genes with the most mutual information, smallest first.

    Where none fits, the search stands in for the rescue that follows in the paper.
    """
    evidence = pool.evidence
    counts = np.array([evidence.tally(pool.gene, [gene]) for gene in range(evidence.genes)]) + 1e-9
    left = -(counts * np.log(counts / counts.sum(axis=1, keepdims=True))).sum(axis=(1, 2))
    informative = sorted(np.argsort(left, kind="stable")[:12].tolist())
    for width in 1, 2, 3, 4:
        for support in combinations(informative, width):
            pool.offer_support(support)
        if pool.found:
            return
    search(pool)


PROPOSERS["enumeration"] = lambda checkpoint: [enumeration]


def run_with(case, **settings):
    """Defined here, so that a worker imports this module and so knows the proposer."""
    return campaign(case, budget=500, **settings)


def ablations(study: Study) -> None:
    def outcome(proposer: str, protocol: str) -> tuple[str, str]:
        runs = on_all_cores(partial(run_with, proposer=proposer, protocol=protocol), study.cases)
        certified = [run.report.counts()["certified"] / len(run.report.genes) for run in runs]
        shares = np.mean([(run.share, run.share == 1) for run in runs], axis=0)
        figures = summary(runs)
        return f"{percent(*shares, np.mean(certified))} / {figures['observations']}", figures[
            "wrong"
        ]

    print("Table 12, budget 500. % genes exact / models exact / genes certified / observations.\n")
    rows = [(*published, *outcome(name, "paper")) for name, published in TABLE_12.items()]
    rows.append(("Main, with ableloop's protocol", "", *outcome("neural", "default")))
    print_table(("", "Paper", "Here", "Wrong certificates"), rows)
