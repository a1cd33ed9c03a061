"""What the benchmarks share: choosing models, running campaigns on all cores, printing tables."""

import argparse
import multiprocessing
import os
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
from ableloop.inference.executors import usable_cores, workers_of
from ableloop.logic import Report, compare
from benchmarks.models import HALVES, Case, cohort, model
from benchmarks.screens import write_screen

_Job = TypeVar("_Job")
_Outcome = TypeVar("_Outcome")


def arguments(description: str | None, seeds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="a folder of .bnet models")
    parser.add_argument("--cohort", default="core", help="used if the folder has an index.csv")
    parser.add_argument("--half", choices=HALVES, help="only every second model of the cohort")
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--first-seed", type=int, default=0)
    return parser


def cases(options: argparse.Namespace) -> list[Case]:
    """Every pair of a model and a seed."""
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    paths = cohort(options.folder, options.cohort)[HALVES.get(options.half, slice(None))]
    return [(path, seed) for path in paths for seed in seeds]


@dataclass(frozen=True)
class Run:
    report: Report
    inexact: list[str]
    wrong: int
    issued: int
    revoked: int
    seconds: float
    slowest_round: float
    """Seconds to take a round's results, assess them and plan the next."""
    states: frozenset[str]
    spent: int
    """Wells, with those that were set aside."""

    @property
    def share(self) -> float:
        """The share of genes whose rule is exact."""
        return 1 - len(self.inexact) / len(self.report.genes)


def campaign(case: Case, warm_start: tuple[int, str] | None = None, **settings: Any) -> Run:
    """`warm_start` gives the rows and the mode of a screen to import first."""
    path, seed = case
    network = model(path)
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        with simulated(folder, network, seed=seed, **settings) as running:
            if warm_start:
                running.tell(write_screen(Path(folder, "screen.csv"), case, *warm_start))
            ticks = [time.perf_counter()]
            report = running.run(progress=lambda _: ticks.append(time.perf_counter()))
            seconds = time.perf_counter() - started
            states = frozenset(r.before for r in running.journal.current().requests.values())
            spent = running.journal.current().spent
            kinds = [change.kind for change in running.history()]
    truth = compare(report, network)
    return Run(
        report,
        inexact=truth.inexact,
        wrong=len(truth.wrong_certificates),
        issued=kinds.count("certified"),
        revoked=kinds.count("revoked"),
        seconds=seconds,
        slowest_round=max(later - earlier for earlier, later in pairwise(ticks)),
        states=states,
        spent=spent,
    )


def summary(runs: Sequence[Run]) -> dict[str, str]:
    standing = sum(run.report.counts()["certified"] for run in runs)
    wrong, issued = sum(run.wrong for run in runs), sum(run.issued for run in runs)
    ever = wrong + sum(run.revoked for run in runs)
    whole = [not run.inexact and run.report.stop_reason == "all certified" for run in runs]
    return {
        "whole": f"{mean(whole):.1%}",
        "wrong": f"{wrong / max(standing, 1):.3%} ({wrong} of {standing:,})",
        "ever": f"{ever / max(issued, 1):.3%} ({ever} of {issued:,})",
        "observations": f"{mean(run.report.observations for run in runs):.1f}",
        "rounds": f"{mean(run.report.rounds for run in runs):.1f}",
        "seconds": f"{mean(run.seconds for run in runs):.2f} s",
    }


def on_all_cores(job: Callable[[_Job], _Outcome], jobs: Iterable[_Job]) -> list[_Outcome]:
    """Or on the Dask cluster whose address is in ABLELOOP_CLUSTER."""
    if cluster := os.environ.get("ABLELOOP_CLUSTER"):
        with workers_of(cluster=cluster) as pool:
            return list(pool.executor.map(job, jobs))
    return list((_processes().map if usable_cores() > 1 else map)(job, jobs))


@cache
def _processes() -> ProcessPoolExecutor:
    """One to a core. They outlive a call, so that the next finds its kernels loaded."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    return ProcessPoolExecutor(usable_cores(), multiprocessing.get_context("spawn"))


def in_fresh_process(job: Callable[..., _Outcome], *arguments: Any) -> _Outcome:
    """So that the peak memory is the job's own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def timed(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def peak_megabytes() -> float:
    """On Linux. Unlike `getrusage`, it does not inherit the parent's peak."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in chain([header, ["---"] * len(header)], rows):
        print(f"| {' | '.join(row)} |", flush=True)
    print()
