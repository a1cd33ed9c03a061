"""Tables 5 and 6 and Figure 5: recovery from random rows, by budget, by width and by model."""

from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ableloop.logic import Rule
from benchmarks.harness import on_all_cores, print_table
from benchmarks.models import Case
from benchmarks.paper.study import PROPOSERS, Study, passive_fit, percent, true_rules, widest

TABLE_5 = {
    50: "77.6 / 3.2 / 23.1",
    100: "86.3 / 19.4 / 48.1",
    200: "92.0 / 32.3 / 77.5",
    500: "95.7 / 51.0 / 94.2",
}
TABLE_6 = (
    "99.5 / 0.0 / 100.0",
    "99.6 / 0.0 / 100.0",
    "97.4 / 0.0 / 100.0",
    "87.9 / 7.6 / 92.4",
    "46.7 / 48.6 / 50.9",
    "18.6 / 81.4 / 17.9",
)


def budget_sweep(study: Study) -> None:
    cases = study.cases
    fits = {
        (name, rows): on_all_cores(partial(passive_fit, rows=rows, proposer=name), cases)
        for name in PROPOSERS
        for rows in TABLE_5
    }
    metrics = {key: np.array([found for _, found in runs]) for key, runs in fits.items()}
    print("Table 5. % per-gene exact / whole-model exact / best-in-class.\n")
    print_table(
        ("Rows", "Paper", *PROPOSERS),
        (
            (str(rows), paper, *(percent(*metrics[name, rows].mean(0)[:3]) for name in PROPOSERS))
            for rows, paper in TABLE_5.items()
        ),
    )
    found = {name: [report.rules() for report, _ in fits[name, 500]] for name in PROPOSERS}
    print("Table 6, at 500 rows. % exact regulators / a regulator omitted / exact function.\n")
    print_table(
        ("Regulators", "Paper", *PROPOSERS),
        (
            (str(width), paper, *(_audit(cases, found[name], width) for name in PROPOSERS))
            for width, paper in enumerate(TABLE_6, 1)
        ),
    )
    shares = np.array([m[:, 0].reshape(-1, study.seeds).mean(1) for m in metrics.values()]).T
    paths = [path for path, _ in cases[:: study.seeds]]
    _heat_map(shares, paths, [f"{name} {rows}" for name, rows in fits], study.out / "figure-5.png")


def _audit(cases: list[Case], found: list[list[Rule | None]], width: int) -> str:
    pairs = [
        (true, guess or Rule((), 0))
        for (path, _), guesses in zip(cases, found, strict=True)
        for true, guess in zip(true_rules(path), guesses, strict=True)
        if true.width == width
    ]
    flags = [
        (t.regulators == g.regulators, bool({*t.regulators} - {*g.regulators}), t == g)
        for t, g in pairs
    ]
    return percent(*np.mean(flags, axis=0)) if flags else ""


def _heat_map(shares: np.ndarray, paths: list[Path], columns: list[str], out: Path) -> None:
    order = sorted(range(len(paths)), key=lambda at: (widest(paths[at]), -shares[at].sum()))
    figure = Figure((9, 2 + len(paths) / 5), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(100 * shares[order], cmap="viridis", aspect="auto", vmin=50, vmax=100)
    axes.set_xticks(range(len(columns)), columns, rotation=45, ha="right")
    labels = [f"{paths[at].stem[:36]} (k = {widest(paths[at])})" for at in order]
    axes.set_yticks(range(len(paths)), labels, fontsize=7)
    axes.set_title(
        "Per-gene exact, by proposer and rows\n(the paper's means: 77.6, 86.3, 92.0, 95.7)"
    )
    figure.colorbar(image, label="%", shrink=0.3)
    figure.savefig(out, dpi=130)
