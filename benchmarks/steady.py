"""Endpoint campaigns: a lab that holds a few genes, waits and reads. The truth is asynchronous."""

import tempfile
import time
from statistics import mean
from typing import Any, NamedTuple

import numpy as np

from ableloop.agent import simulated
from ableloop.logic import Network, Report, Rule, settle_asynchronously
from ableloop.logic.comparison import compare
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
    """Of the free genes at rest in unseen experiments. The model gives its commonest ending."""
    starts, held = random_experiments(network, holds, UNSEEN, rng)
    truth = settle_asynchronously(network, starts, held, rng.spawn(UNSEEN))
    rules = [rule or Rule((), 0) for rule in report.rules()]
    found = Network.from_rules(network.genes, rules)
    runs = [settle_asynchronously(found, starts, held, rng.spawn(UNSEEN)).states for _ in range(5)]
    scored = (held < 0) & ~truth.oscillating & ~np.isin(network.genes, inputs_of(network))
    return float(((np.mean(runs, axis=0) > 0.5) == truth.states)[scored].mean())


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
        f"{mean(one.right for one in outcomes):.1%}",
        f"{mean(one.wells for one in outcomes):.0f}",
        f"{mean(one.rounds for one in outcomes):.1f}",
        f"{max(one.slowest for one in outcomes):.1f} s",
    )
