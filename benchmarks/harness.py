"""What the benchmarks share: choosing models, running campaigns on all cores, printing tables."""

import argparse
import csv
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from statistics import mean
from typing import Any, TypeVar

from ableloop.agent import simulated
from ableloop.logic import Network, Report, compare, read_bnet

Case = tuple[Path, int]
"""A model and a seed."""

_Job = TypeVar("_Job")
_Outcome = TypeVar("_Outcome")


def arguments(description: str | None, seeds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="a folder of .bnet models")
    parser.add_argument("--cohort", default="core", help="used if the folder has an index.csv")
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--first-seed", type=int, default=0)
    return parser


def cases(options: argparse.Namespace) -> list[Case]:
    """Every pair of a model and a seed."""
    index = options.folder / "index.csv"
    paths = sorted(options.folder.glob("*.bnet"))
    if index.exists():
        rows = csv.DictReader(index.read_text().splitlines())
        paths = [options.folder / row["file"] for row in rows if row["cohort"] == options.cohort]
    if not paths:
        raise SystemExit(f"{options.folder} has no models of that cohort.")
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    return [(path, seed) for path in paths for seed in seeds]


@cache
def model(path: Path) -> Network:
    return read_bnet(path)


@dataclass(frozen=True)
class Run:
    report: Report
    exact: bool
    wrong: int
    issued: int
    revoked: int
    seconds: float
    slowest_round: float
    """Seconds to take a round's results, assess them and plan the next."""
    states: frozenset[str]


def campaign(case: Case, **settings: Any) -> Run:
    path, seed = case
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        with simulated(folder, model(path), seed=seed, **settings) as running:
            ticks = [time.perf_counter()]
            report = running.run(progress=lambda _: ticks.append(time.perf_counter()))
            seconds = time.perf_counter() - started
            states = frozenset(r.before for r in running.journal.current().requests.values())
            kinds = [change.kind for change in running.history()]
    truth = compare(report, model(path))
    return Run(
        report,
        exact=not truth.inexact,
        wrong=len(truth.wrong_certificates),
        issued=kinds.count("certified"),
        revoked=kinds.count("revoked"),
        seconds=seconds,
        slowest_round=max(later - earlier for earlier, later in pairwise(ticks)),
        states=states,
    )


def summary(runs: Sequence[Run]) -> dict[str, str]:
    standing = sum(run.report.counts()["certified"] for run in runs)
    wrong, issued = sum(run.wrong for run in runs), sum(run.issued for run in runs)
    ever = wrong + sum(run.revoked for run in runs)
    whole = [run.exact and run.report.stop_reason == "all certified" for run in runs]
    return {
        "whole": f"{mean(whole):.1%}",
        "wrong": f"{wrong / max(standing, 1):.3%} ({wrong} of {standing:,})",
        "ever": f"{ever / max(issued, 1):.3%} ({ever} of {issued:,})",
        "observations": f"{mean(run.report.observations for run in runs):.1f}",
        "rounds": f"{mean(run.report.rounds for run in runs):.1f}",
        "seconds": f"{mean(run.seconds for run in runs):.2f} s",
    }


def on_all_cores(job: Callable[[_Job], _Outcome], jobs: Iterable[_Job]) -> list[_Outcome]:
    with ProcessPoolExecutor() as pool:
        return list(pool.map(job, jobs))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in chain([header, ["---"] * len(header)], rows):
        print(f"| {' | '.join(row)} |", flush=True)
    print()
