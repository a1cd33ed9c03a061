"""Tables 2 and 11: the four curated networks."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ableloop.inference import fit
from ableloop.logic import compare
from benchmarks.closed_loop import exact_share
from benchmarks.harness import campaign, on_all_cores, print_table
from benchmarks.models import Case, model
from benchmarks.paper import lfit
from benchmarks.paper.study import Study
from benchmarks.screens import screen

NETWORKS = {
    "RAF": "raf",
    "Wnt5a": "xiao_wnt5a",
    "Circadian": "faure_cellcycle",
    "Gene reg.": "tournier_apoptosis",
}
TABLE_2 = {
    (50, "gula"): ("1 1", "0 0", "0 0", "timeout"),
    (50, "pride"): ("1 1", ".33 0", ".20 0", ".17 0"),
    (50, "neural"): ("1 1", ".90 .33", ".50 0", ".94 .33"),
    (50, "loop"): ("1 1 +0", "1 1 +149", "1 1 +194", "1 1 +210"),
    (200, "gula"): ("1 1", "0 0", "0 0", "timeout"),
    (200, "pride"): ("1 1", ".81 .33", ".27 0", ".33 0"),
    (200, "neural"): ("1 1", "1 1", ".93 .33", "1 1"),
    (200, "loop"): ("1 1 +0", "1 1 +64", "1 1 +118", "1 1 +131"),
    (500, "gula"): ("1 1", "0 0", "0 0", "timeout"),
    (500, "pride"): ("1 1", "1 1", ".27 0", ".39 0"),
    (500, "neural"): ("1 1", "1 1", "1 1", "1 1"),
    (500, "loop"): ("1 1 +0", "1 1 +0", "1 1 +48", "1 1 +55"),
}
POST_D4 = {
    50: (0.933, 0.971, 0.42, 0.983),
    100: (1, 1, 0.64, 1),
    200: (1, 1, 1, 1),
    500: (1, 1, 1, 1),
}


def _paths(study: Study) -> list[Path]:
    return [study.data / "curated" / f"{name}.bnet" for name in NETWORKS.values()]


def _scores(shares: Sequence[float]) -> str:
    return f"{np.mean(shares):.2f} {np.mean(np.equal(shares, 1)):.2f}"


def _cell(study: Study, path: Path, rows: int, method: str) -> str:
    cases = [(path, seed) for seed in range(3)]
    if method == "neural":
        return _scores(on_all_cores(partial(exact_share, rows=rows, proposer="neural"), cases))
    if method == "loop":
        job = partial(campaign, warm_start=(rows, "random"), protocol="paper", proposer="neural")
        runs = on_all_cores(job, cases)
        extra = np.mean([run.report.observations - rows for run in runs])
        return f"{_scores([run.share for run in runs])} +{extra:.0f}"
    shares = []
    for case in cases:
        shares.append(lfit.within(study.time_limit, lfit.exact_share, case, rows, method))
        if shares[-1] is None:
            return "timeout"
    return _scores(shares)


def capability_ladder(study: Study) -> None:
    print(
        "Table 2, over 3 seeds: per-gene exact, whole-model exact and the loop's extra "
        f"observations. The paper's are in brackets. The time limit is {study.time_limit:g} s.\n"
    )
    rows = []
    for (size, method), published in TABLE_2.items():
        cells = [_cell(study, path, size, method) for path in _paths(study)]
        rows.append([str(size), method, *map("{} ({})".format, cells, published)])
    print_table(("Rows", "Method", *NETWORKS), rows)


def _with_and_without(case: Case, rows: int) -> list[float]:
    network, data = model(case[0]), screen(case, rows)
    reports = (fit(*data, network.genes, "neural", rescue=rescue) for rescue in (False, True))
    return [compare(report, network).exact / len(network.genes) for report in reports]


def rescue(study: Study) -> None:
    def cell(path: Path, rows: int, published: float, seeds: int) -> str:
        cases = [(path, seed) for seed in range(seeds)]
        runs = on_all_cores(partial(_with_and_without, rows=rows), cases)
        return "{:.3f} → {:.3f} ({:.3f})".format(*np.mean(runs, axis=0), published)

    print("Table 11: per-gene exact, neural → after D4 (the paper's after D4, over 5 seeds).\n")
    print_table(
        ("Seeds", "Rows", *NETWORKS),
        (
            (
                str(seeds),
                str(rows),
                *map(partial(cell, seeds=seeds), _paths(study), [rows] * 4, paper),
            )
            for seeds in (5, 40)
            for rows, paper in POST_D4.items()
        ),
    )
