"""The ensemble search on segment polarity, liver signalling and stem cells, beside its anchors."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from ableloop.agent import ensemble
from ableloop.agent.jobs.examples import write_example
from ableloop.logic import Problem, read_problem
from benchmarks.harness import peak_megabytes, print_table

BIN = Path(sys.executable).parent
LIVERS = {"LiverDREAM": 0.0395, "ExtLiver": 0.0499}
Row = tuple[str, str, str, str]


def seconds_to_perfect(problem: Problem, seed: int, strategy: str, limit: float) -> float:
    class FoundError(Exception):
        pass

    def progress(_: int, best: float) -> None:
        if best == 1:
            raise FoundError

    started = time.perf_counter()
    try:
        ensemble(problem, seconds=limit, seed=seed, strategy=strategy, keep=1, progress=progress)
    except FoundError:
        return time.perf_counter() - started
    return np.inf


def perfect(problem: Problem, strategy: str, limit: float) -> str:
    ensemble(problem, searches=1, iterations=1, strategy=strategy)  # compile
    times = [seconds_to_perfect(problem, seed, strategy, limit) for seed in range(20)]
    found = [seconds for seconds in times if seconds <= limit]
    spread = f"; median {median(found):.2f} s, longest {max(found):.2f} s" if found else ""
    return f"{len(found)} of 20 seeds{spread}"


def segment_polarity(scratch: Path) -> Iterator[Row]:
    problem = read_problem(*write_example("segment-polarity", scratch))
    for strategy in "annealing", "mcts":
        label = f"Segment polarity, a perfect model within 2 s, {strategy}"
        yield label, "", "20 of 20" * (strategy == "annealing"), perfect(problem, strategy, 2)
    started = time.perf_counter()
    done = ensemble(problem, searches=4, workers=1, strategy="mcts").tally.iterations
    rate = sum(done.values()) / (time.perf_counter() - started)
    yield "MCTS iterations a second, one core", "43", "20,000", f"{rate:,.0f}"
    started = time.perf_counter()
    report = ensemble(problem, searches=400, keep=1000, threshold=1, out=scratch / "models").report
    megabytes = peak_megabytes()
    yield (
        "Distinct perfect models, stored",
        "202,586 from 1,500 searches",
        "as many in 10 min, 2 GB",
        f"{report.models:,} ({report.pruned_models:,} after pruning) from {report.members} of "
        f"{report.searches} searches, in {time.perf_counter() - started:.0f} s "
        f"and {megabytes:.0f} MB",
    )


def whole_process(*words: str | Path) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run([BIN / words[0], *words[1:]], check=True, capture_output=True, text=True)
    return time.perf_counter() - started, done.stdout


def livers(data: Path, scratch: Path) -> Iterator[Row]:
    for name, optimum in LIVERS.items():
        table, prior = (data / "midas" / f"{name}.{kind}" for kind in ("csv", "sif"))
        peer, _ = whole_process(
            "caspo",
            "--quiet",
            "--out",
            scratch / name,
            "learn",
            prior,
            table,
            "30",
            "--threads",
            "2",
        )
        words = "ableloop", "ensemble", table, "--prior", prior, "--time", "30", "--json"
        runs = [whole_process(*words, "--seed", str(seed)) for seed in range(10)]
        errors = [round(json.loads(text)["best"]["mean_squared_error"], 4) for _, text in runs]
        ours = median(seconds for seconds, _ in runs)
        searches = median(json.loads(text)["searches"] for _, text in runs)
        yield (
            f"{name}, mean squared error and whole process",
            f"caspo: {optimum} in {peer:.1f} s",
            "as low, in a third of the time",
            f"{min(errors)} in {errors.count(min(errors))} of 10 seeds, in {ours:.2f} s "
            f"and {searches:g} searches",
        )


def stem_cells(data: Path) -> Iterator[Row]:
    problem = read_problem(data / "stem_cells/experiments.csv", data / "stem_cells/prior.csv")
    yield "Stem cells, all 268 read-outs within 5 s", "", "fitted", perfect(problem, "annealing", 5)
    right, majority, names = [], [], problem.tissue.nodes
    for left_out in problem.experiments:
        rest = [one for one in problem.experiments if one is not left_out]
        held = {node: bool(x) for node, x in zip(names, left_out.held, strict=True) if x >= 0}
        start = dict(zip(names, left_out.starts[0].astype(bool), strict=True))
        forecasts = ensemble(replace(problem, experiments=rest)).predict(held, start)
        usual = np.nansum([one.targets[0] - 0.5 for one in rest], axis=0) > 0
        for at in np.flatnonzero(~np.isnan(left_out.targets[0]) & (left_out.held < 0)):
            right.append(forecasts[names[at]].value == left_out.targets[0, at])
            majority.append(usual[at] == left_out.targets[0, at])
    baseline = f"each gene's majority: {np.mean(majority):.1%}"
    yield "Stem cells, leave one experiment out", baseline, "", f"{np.mean(right):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with `midas` and `stem_cells`")
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        parts = segment_polarity(Path(folder)), livers(data, Path(folder)), stem_cells(data)
        print_table(("", "Anchor", "Target", "ableloop"), (row for part in parts for row in part))


if __name__ == "__main__":
    main()
