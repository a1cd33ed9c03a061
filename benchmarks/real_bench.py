"""Campaigns with noise, missing read-outs and few forced genes, and fits on correlated rows."""

from collections.abc import Sequence
from functools import partial
from statistics import mean
from typing import Any

import numpy as np

from ableloop.logic.accuracy import values_right
from benchmarks.closed_loop import exact_share
from benchmarks.harness import Run, arguments, campaign, cases, on_all_cores, print_table, summary
from benchmarks.models import Case, model
from benchmarks.screens import rng_of

CONDITIONS, SETTLING_STEPS, UNSEEN = 8, 20, 2000


def noisy(true: float, stated: float | str) -> dict[str, Any]:
    return {"noise": stated, "oracle_options": {"noise": true}}


def missing(share: float) -> dict[str, Any]:
    return {"oracle_options": {"missing": share}}


BENCHES = {
    "Clean": ({}, ""),
    "5% flipped, rate stated": (noisy(0.05, 0.05), "250 wells, 10 rounds"),
    "5% flipped, rate estimated": (noisy(0.05, "estimate"), "the same"),
    "20% missing": (missing(0.2), "99%, ≤ 1.6 times clean"),
    "5% flipped, declared as 0": (noisy(0.05, 0), "no certificate wrong"),
}
CURVE = {
    "5% flipped, rate estimated, `risk = 0.01`": (noisy(0.05, "estimate") | {"risk": 0.01}, ""),
    **{f"{rate:.0%} flipped, rate stated": (noisy(rate, rate), "") for rate in (0.01, 0.1)},
    **{f"{share:.0%} missing": (missing(share), "") for share in (0.1, 0.4)},
}


def limited(case: Case, max_forced: int, budget: int) -> tuple[Run, float]:
    """A campaign in a limited lab, and its accuracy on feasible experiments that it did not run."""
    network, rng = model(case[0]), rng_of(case)
    starts = rng.integers(0, 2, (CONDITIONS, len(network.genes)))
    for _ in range(SETTLING_STEPS):
        starts = network.step(starts)
    conditions = {
        f"c{number}": dict(zip(network.genes, state, strict=True))
        for number, state in enumerate(starts.astype(bool).tolist())
    }
    run = campaign(case, conditions=conditions, max_forced=max_forced, budget=budget)
    states = starts[rng.integers(CONDITIONS, size=UNSEEN)]
    states ^= rng.random(states.shape).argsort(axis=1) < max_forced
    # A small model may have had every feasible experiment; then all of them are scored.
    fresh = ["".join(map(str, state)) not in run.states for state in states.tolist()]
    states = states[fresh] if any(fresh) else states
    return run, values_right(run.report, network, states, None, rng)


def costs(runs: Sequence[Run]) -> tuple[str, ...]:
    figures = summary(runs)
    slowest = f"{max(run.slowest_round for run in runs):.2f} s"
    return figures["observations"], figures["rounds"], figures["wrong"], figures["seconds"], slowest


def main() -> None:
    parser = arguments(__doc__, seeds=3)
    parser.add_argument("--curve", action="store_true", help="other rates and limits instead")
    options = parser.parse_args()
    jobs, header = (
        cases(options),
        ("Wells", "Rounds", "Wrong certificates", "Time", "Slowest round"),
    )
    for settings in noisy(0.05, 0.05), {}:  # compile once, before any timing
        campaign(jobs[0], **settings)
    limited(jobs[0], 3, 100)
    print(f"{len(jobs)} campaigns a row\n")

    def benches():
        for label, (settings, target) in (CURVE if options.curve else BENCHES).items():
            runs = on_all_cores(partial(campaign, **settings), jobs)
            yield label, target, summary(runs)["whole"], *costs(runs)

    def labs():
        for limits in [(1, 1500), (5, 1500), (3, 200)] if options.curve else [(3, 1500)]:
            job = partial(limited, max_forced=limits[0], budget=limits[1])
            runs, accuracies = zip(*on_all_cores(job, jobs), strict=True)
            ended = mean(run.report.stop_reason != "budget exhausted" for run in runs)
            certified = mean(r.report.counts()["certified"] / len(r.report.genes) for r in runs)
            shares = f"{ended:.1%}", f"{mean(accuracies):.3%}", f"{certified:.1%}"
            yield *map(str, limits), *shares, *costs(runs)

    def fits():
        for mode, paper, target in ("trajectory", "36.2%", "95%"), ("hamming-2", "51.0%", "98%"):
            shares = on_all_cores(partial(exact_share, rows=500, mode=mode), jobs)
            yield mode, paper, target, f"{np.mean(shares):.1%}"

    print_table(("Bench", "Target", "Whole model exact and certified", *header), benches())
    outcomes = "Ends by itself", "Values right, unseen experiments", "Genes certified"
    print_table(("`max_forced`", "`budget`", *outcomes, *header), labs())
    if not options.curve:
        print_table(("`fit` on 500 rows", "Published", "Target", "Genes exact"), fits())


if __name__ == "__main__":
    main()
