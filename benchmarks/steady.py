"""Endpoint campaigns: a lab that holds a few genes, waits and reads. The truth is asynchronous."""

import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import numpy as np

from ableloop import agent
from ableloop.agent import fit_table, simulated
from ableloop.logic import Network, Report, Rule, read_problem, read_table, settle_asynchronously
from ableloop.logic.accuracy import values_right
from ableloop.logic.comparison import compare
from ableloop.logic.formats.tables.grids import write_grid
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.report import gene_reports
from benchmarks.harness import arguments, cases, on_all_cores, print_table
from benchmarks.models import Case, model
from benchmarks.screens import rng_of

UNSEEN = 200


class Outcome(NamedTuple):
    exact: float
    certified: float
    issued: int
    wrong: int
    right: float
    wells: int
    rounds: int
    slowest: float
    report: Report


def inputs_of(network: Network) -> list[str]:
    pairs = enumerate(zip(network.genes, network.expressions, strict=True))
    return [gene for at, (gene, one) in pairs if one.rule() == Rule((at,), 0b10)]


def random_experiments(network: Network, holds: int, count: int, rng: np.random.Generator):
    """Starts and holds: all off but for random inputs, with other genes held either way."""
    given = np.isin(network.genes, inputs_of(network))
    starts = rng.integers(0, 2, (count, len(given))) * given
    ranks = np.where(given, 2, rng.random(starts.shape)).argsort(axis=1).argsort(axis=1)
    held = (ranks < holds) & ~given
    return starts, np.where(held, rng.integers(0, 2, starts.shape), -1)


def share_right(network: Network, report: Report, holds: int, rng: np.random.Generator) -> float:
    starts, held = random_experiments(network, holds, UNSEEN, rng)
    held = np.where(np.isin(network.genes, inputs_of(network)), starts, held)
    return values_right(report, network, starts, held, rng)


def scored(network: Network, report: Report, holds: int, case: Case, seconds=(0.0,)) -> Outcome:
    """Genes that regulate themselves are left out of `exact`, as no steady state shows that."""
    truth = compare(report, network)
    rules = dict(zip(network.genes, (one.rule() for one in network.expressions), strict=True))
    plain = [g for at, g in enumerate(network.genes) if at not in rules[g].regulators]
    issued = report.counts()["certified"]
    return Outcome(
        exact=mean(gene not in truth.inexact for gene in plain) if plain else np.nan,
        certified=issued / (len(network.genes) - len(inputs_of(network))),
        issued=issued,
        wrong=len(truth.wrong_certificates),
        right=share_right(network, report, holds, rng_of(case)),
        wells=report.observations,
        rounds=report.rounds,
        slowest=max(seconds),
        report=report,
    )


def planned(case: Case, holds: int, wells: int, **settings: Any) -> Outcome:
    network, ticks = model(case[0]), []
    settings |= {"kind": "endpoint", "inputs": inputs_of(network), "max_forced": holds}
    with (
        tempfile.TemporaryDirectory() as folder,
        simulated(folder, network, seed=case[1], budget=wells, **settings) as campaign,
    ):
        ticks.append(time.process_time())
        report = campaign.run(progress=lambda _: ticks.append(time.process_time()))
    return scored(network, report, holds, case, np.diff(ticks))


def row(outcomes: list[Outcome]) -> tuple[str, ...]:
    issued, wrong = (sum(getattr(one, name) for one in outcomes) for name in ("issued", "wrong"))
    return (
        f"{np.nanmean([one.exact for one in outcomes]):.1%}",
        f"{mean(one.certified for one in outcomes):.1%}",
        f"{wrong} of {issued:,}",
        f"{np.nanmean([one.right for one in outcomes]):.1%}",
        f"{mean(one.wells for one in outcomes):.0f}",
        f"{mean(one.rounds for one in outcomes):.1f}",
        f"{max(one.slowest for one in outcomes):.1f} s",
    )


def random_wells(case: Case, holds: int, wells: int, ensemble: bool = False) -> Outcome:
    """Random experiments, fitted gene by gene; or by the search for whole models."""
    network, rng = model(case[0]), np.random.default_rng([case[1], 1])
    starts, held = random_experiments(network, holds, wells, rng)
    found = settle_asynchronously(network, starts, held, rng.spawn(wells))
    parts = np.hstack([starts, held, np.where(found.oscillating, -1, found.states)])
    header = [f"{part}:{gene}" for part in ("before", "hold", "after") for gene in network.genes]
    rows = [["endpoint", *("" if x < 0 else x for x in row)] for row in parts.tolist()]
    with tempfile.TemporaryDirectory() as folder:
        write_grid(table := Path(folder, "table.csv"), [["kind", *header], *rows])
        report = fit_table(read_table(table), inputs=inputs_of(network))
        if ensemble:
            best = agent.ensemble(read_problem(table), searches=2, seconds=4, workers=1)
            rules = (one.rule() for one in best.expressions(best.members[0]))
            findings = [Finding(regulators=r.regulators, table=r.outputs) for r in rules]
            report = report.model_copy(update={"genes": gene_reports(findings, network.genes)})
    return scored(network, report, holds, case)


def knock_downs(case: Case) -> Outcome:
    network = model(case[0])
    return planned(case, 3, 384, only_off=sorted({*network.genes} - {*inputs_of(network)}))


def partly_read(case: Case) -> Outcome:
    """The ensemble beside such a campaign changes no rule, so it is kept small here."""
    network = model(case[0])
    free = [gene for gene in network.genes if gene not in inputs_of(network)]
    unread = rng_of(case).choice(free, len(free) // 5, replace=False).tolist()
    small = {"searches": 2, "search": {"iterations": 10}}
    return planned(case, 3, 384, oracle_options={"unread": unread}, **small)


LABS = {
    "2 holds": partial(planned, holds=2, wells=384),
    "3 holds": partial(planned, holds=3, wells=384),
    "6 holds": partial(planned, holds=6, wells=384),
    "3 holds, 5% noise, snapshots": partial(
        planned, holds=3, wells=768, noise=0.05, oracle_options={"snapshots": True}
    ),
    "3 holds, risk 0.01": partial(planned, holds=3, wells=384, risk=0.01),
    "3 holds, half the wells": partial(planned, holds=3, wells=192),
    "3 knock-downs": knock_downs,
    "3 holds, a fifth unread": partly_read,
    "3 random holds": partial(random_wells, holds=3, wells=384),
    "3 random holds, twice the wells": partial(random_wells, holds=3, wells=768),
    "3 random holds, ensemble": partial(random_wells, holds=3, wells=384, ensemble=True),
}


def main() -> None:
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("--only", choices=LABS, action="append")
    options = parser.parse_args()
    header = "Lab", "Exact", "Certified", "Wrong", "Values", "Wells", "Rounds", "Slowest round"
    jobs = cases(options)
    print_table(
        header, ((name, *row(on_all_cores(LABS[name], jobs))) for name in options.only or LABS)
    )


if __name__ == "__main__":
    main()
