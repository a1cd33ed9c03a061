"""Thousands of genes, two cores against one, and the peers PRIDE and BoolNet."""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from ableloop.inference import fit
from ableloop.logic import compare
from benchmarks.harness import campaign, in_fresh_process, peak_megabytes, print_table, timed
from benchmarks.models import Case, cohort, model, random_cases
from benchmarks.paper import lfit
from benchmarks.screens import screen

PEER_LIMIT = 120
BEST_FIT = """
library(BoolNet)
rows <- as.matrix(read.csv(commandArgs(TRUE)[1], header = FALSE))
genes <- ncol(rows) / 2
steps <- lapply(seq_len(nrow(rows)), function(i) matrix(rows[i, ], genes, 2))
cat(system.time(reconstructNetwork(steps, method = "bestfit", maxK = 6))[["elapsed"]])
"""
Row = tuple[str, str, str]


def whole_campaign(case: Case) -> str:
    run = campaign(case)
    return (
        f"{run.report.counts()['certified']:,} certified, {run.wrong} wrong; "
        f"{run.report.observations} observations, {run.seconds:.0f} s, {peak_megabytes():.0f} MB"
    )


def large_fit(case: Case, workers: int) -> tuple[float, str]:
    network, data, found = model(case[0]), screen(case, 1000), []
    fit(*(part[:, :20] for part in data))
    seconds = timed(lambda: found.append(fit(*data, network.genes, workers=workers)))
    exact = compare(found[0], network).exact / len(network.genes)
    return seconds, f"{exact:.2%} exact, {seconds:.0f} s, {peak_megabytes():.0f} MB"


def genomes(scratch: Path) -> Iterator[Row]:
    small, thousand, genome, most = random_cases(scratch, [120, 1000, 20_000, 5000], 4)
    campaign(small)  # compile
    yield (
        "A campaign on 1,000 genes",
        "500 observations, 60 s, 1 GB",
        in_fresh_process(whole_campaign, thousand),
    )
    yield "A campaign on 5,000 genes", "56 s, 1 GB", in_fresh_process(whole_campaign, most)
    (one, _), (two, outcome) = (in_fresh_process(large_fit, genome, cores) for cores in (1, 2))
    yield "`fit` on 20,000 genes and 1,000 rows", "99.9%, 120 s, 2 GB", outcome
    yield "The same, two cores against one", "1.7 times", f"{one / two:.2f} times"


def peers(folder: Path, scratch: Path) -> Iterator[Row]:
    case = max(cohort(folder), key=lambda path: len(model(path).genes)), 0
    data, label = screen(case, 500), f"500 rows of {case[0].stem[:3]}, the largest core model"
    fit(*data)
    yield f"`fit` on {label}", "", f"{timed(partial(fit, *data)):.3f} s"
    pride = lfit.within(PEER_LIMIT, lfit.learn, case, 500, "pride")
    yield "PRIDE on the same", "", f"{pride[1]:.1f} s" if pride else f"over {PEER_LIMIT} s"
    np.savetxt(scratch / "rows.csv", np.hstack(data), "%d", ",")
    seconds = "not run: put Rscript, with BoolNet, on the PATH"
    if shutil.which("Rscript"):
        words = ["Rscript", "-e", BEST_FIT.replace("\n", ";").strip(";"), scratch / "rows.csv"]
        seconds = f"{float(subprocess.check_output(words)):.1f} s"
    yield "BoolNet's best-fit on the same, up to 6 regulators", "", seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of .bnet models")
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as name:
        parts = genomes(Path(name)), peers(folder, Path(name))
        print_table(("", "Target", "Measured"), (row for part in parts for row in part))


if __name__ == "__main__":
    main()
