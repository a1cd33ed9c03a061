"""Tables 4 and 7: which kinds of observation are informative."""

from functools import partial

import numpy as np

from benchmarks.harness import on_all_cores, print_table
from benchmarks.models import Case, model
from benchmarks.paper.study import PROPOSERS, Study, passive_fit, percent, rows_seen, true_rules
from benchmarks.screens import states

TABLE_4 = {
    "random": "99.2 / 80.6 / 100.0 / 0.0",
    "trajectory": "36.2 / 0.0 / 6.0 / 65.4",
    "hamming-2": "51.0 / 0.6 / 94.8 / 0.0",
}
TABLE_7 = {
    "random": "100.0 / 100.0 / 100.0",
    "hamming-2": "100.0 / 100.0 / 100.0",
    "hamming-1": "97.6 / 77.4 / 99.8",
    "trajectory": "85.1 / 12.9 / 95.0",
}


def recovery(case: Case, mode: str, proposer: str) -> tuple[float, ...]:
    """The metrics, the rows named as missing, and those of them that the dynamics never reach."""
    report, metrics = passive_fit(case, 500, proposer, mode)
    reached = model(case[0]).step(states(case, 20_000)) if mode == "trajectory" else None
    wanted = [
        (rule, set(gene.missing_rows))
        for rule, gene in zip(report.rules(), report.genes.values(), strict=True)
        if rule and gene.missing_rows
    ]
    beyond = sum(
        len(rows - rows_seen(rule, reached)) for rule, rows in wanted if reached is not None
    )
    return *metrics, sum(len(rows) for _, rows in wanted), beyond


def census(case: Case, mode: str) -> tuple[float, ...]:
    before = states(case, 500, mode)
    seen = np.array([len(rows_seen(rule, before)) / 2**rule.width for rule in true_rules(case[0])])
    return (seen == 1).mean(), (seen == 1).all(), seen.mean()


def observation_modes(study: Study) -> None:
    def recovered(mode: str, proposer: str) -> str:
        runs = on_all_cores(partial(recovery, mode=mode, proposer=proposer), study.cases)
        *metrics, coverage, wanted, beyond = np.mean(runs, axis=0)
        return f"{percent(*metrics, beyond / max(wanted, 1e-9))} ({percent(coverage)})"

    print(
        "Table 4, at 500 rows. % per-gene exact / whole-model exact / best-in-class / "
        "follow-up queries unreachable (per-gene coverage).\n"
    )
    print_table(
        ("Mode", "Paper", *PROPOSERS),
        ((m, paper, *(recovered(m, name) for name in PROPOSERS)) for m, paper in TABLE_4.items()),
    )
    print("Table 7. % genes certifiable / models certifiable / rows of a table observed.\n")
    print_table(
        ("Mode", "Paper", "Here"),
        (
            (mode, paper, percent(*np.mean([census(case, mode) for case in study.cases], axis=0)))
            for mode, paper in TABLE_7.items()
        ),
    )
