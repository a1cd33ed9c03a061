"""Whole campaigns and passive fits on a folder of models, beside the paper and the targets."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from ableloop.inference import fit
from ableloop.logic import compare
from benchmarks.harness import (
    Run,
    arguments,
    campaign,
    cases,
    in_fresh_process,
    on_all_cores,
    peak_megabytes,
    print_table,
    summary,
    timed,
)
from benchmarks.models import HALVES, Case, model
from benchmarks.screens import screen

ROWS = (50, 100, 200, 500)


def exact_share(
    case: Case, rows: int, mode: str = "random", noise: float = 0.0, proposer: str = "search"
) -> float:
    """The share of genes whose rule `fit` gets exactly."""
    network = model(case[0])
    report = fit(*screen(case, rows, mode, noise), network.genes, proposer, noise=noise)
    return compare(report, network).exact / len(network.genes)


def passive(case: Case) -> list[float]:
    return [exact_share(case, rows) for rows in ROWS]


def fit_seconds(case: Case) -> tuple[float, float]:
    """Ours and one decision tree for each gene, on the same 500 rows."""
    from sklearn.tree import DecisionTreeClassifier  # here, so that it is not in `large`'s memory

    before, after = screen(case, 500)
    return (
        timed(lambda: fit(before, after, model(case[0]).genes)),
        timed(lambda: [DecisionTreeClassifier().fit(before, column) for column in after.T]),
    )


def large(path: Path) -> tuple[float, float]:
    """The median seconds of a warm campaign, and the process's peak megabytes."""
    seconds = [campaign((path, seed)).seconds for seed in range(6)][1:]
    return median(seconds), peak_megabytes()


def by_half(jobs: Sequence[Case], runs: Sequence[Run]) -> Iterator[tuple[str, ...]]:
    """Each half as it ran, and then with one full plate of 96 wells a round."""
    paths = list(dict.fromkeys(path for path, _ in jobs))
    plates = on_all_cores(partial(campaign, full_plates=True, round_size=96), jobs)
    for label, every in ("", runs), (", full plates", plates):
        for name, half in HALVES.items():
            some = [run for job, run in zip(jobs, every, strict=True) if job[0] in paths[half]]
            figures, quick = summary(some), np.mean([run.report.rounds <= 3 for run in some])
            columns = (figures[key] for key in ("whole", "wrong", "observations", "rounds"))
            yield name + label, *columns, f"{quick:.0%}"


def main() -> None:
    jobs = cases(arguments(__doc__, seeds=10).parse_args())
    campaign(jobs[0])  # compile once, before any timing
    runs = on_all_cores(campaign, jobs)
    ours, paper = summary(runs), summary(on_all_cores(partial(campaign, protocol="paper"), jobs))
    shares = " / ".join(
        f"{100 * share:.2f}" for share in np.mean(on_all_cores(passive, jobs), axis=0)
    )
    fit_seconds(jobs[0])
    fitting, trees = np.mean([fit_seconds(case) for case in jobs], axis=0)
    largest = max((path for path, _ in jobs), key=lambda path: len(model(path).genes))
    seconds, megabytes = in_fresh_process(large, largest)
    print(f"{len(jobs)} campaigns for each protocol\n")
    print_table(
        ("", "Published", "Target", "ableloop", '`protocol="paper"`'),
        [
            *(
                (label, published, target, ours[key], paper[key])
                for key, label, published, target in (
                    ("whole", "Whole model exact and certified", "68.1% exact", "≥ 99.5%"),
                    ("wrong", "Certificates that are wrong", "1.81%", "≤ 0.02%"),
                    ("ever", "The same, counting those revoked on the way", "", ""),
                    ("observations", "Mean observations", "456", "≤ 125"),
                    ("rounds", "Mean rounds", "", "≤ 10"),
                    ("seconds", "Mean time with the durable log", "", ""),
                )
            ),
            (
                "`fit`, % of genes exact at 50 / 100 / 200 / 500 rows",
                "77.6 / 86.3 / 92.0 / 95.7",
                "87 / 95 / 99 / 99.9",
                shares,
                "",
            ),
            (
                "`fit` at 500 rows, against one decision tree a gene",
                "under 1 s",
                "10 times faster",
                f"{trees / fitting:.1f} times ({1e3 * fitting:.1f} and {1e3 * trees:.1f} ms)",
                "",
            ),
            (
                f"The largest model's campaign ({len(model(largest).genes)} genes)",
                "",
                "≤ 1 s, 400 MB",
                f"{seconds:.2f} s, {megabytes:.0f} MB",
                "",
            ),
        ],
    )
    print_table(
        ("Models", "Whole", "Wrong", "Wells", "Rounds", "In three rounds"), by_half(jobs, runs)
    )


if __name__ == "__main__":
    main()
