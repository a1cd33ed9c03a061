"""Rehearsing a campaign in silico, to learn its likely cost and accuracy at no expense."""

import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import isnan
from statistics import fmean, median_high
from typing import Any, NamedTuple

from ableloop.agent.pacing import Pacing
from ableloop.agent.settings import Settings
from ableloop.agent.starts import simulated
from ableloop.logic.accuracy import edge_counts
from ableloop.logic.comparison import Comparison, compare
from ableloop.logic.errors import InputError
from ableloop.logic.network import Network
from ableloop.logic.random_networks import random_network
from ableloop.logic.records.base import Record
from ableloop.logic.records.reagents import Supplies
from ableloop.logic.records.report import Report

_NOT_REHEARSED = {
    *Pacing.model_fields,
    *Supplies.model_fields,
    "oracle",
    "oracle_options",
    "database",
    "log_name",
}


class Spread(Record):
    least: int
    median: int
    most: int


class Rehearsal(Record):
    runs: int
    wells: Spread
    plates: Spread
    rounds: Spread
    certified_genes: Spread
    exact_genes: Spread
    true_edges: Spread
    false_edges: Spread
    missed_edges: Spread
    values_right: float | None
    """The mean share of values that the rules foretell, in feasible experiments not run."""
    exact_runs: int
    wrong_certificates: int
    stop_reasons: dict[str, int]
    diagnoses: dict[str, int]
    """For each kind of fault, the runs that named it."""


class _Run(NamedTuple):
    report: Report
    truth: Comparison
    counts: dict[str, int]
    right: float


def rehearse(
    model: Network | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    flaws: Mapping[str, Any] | None = None,
    runs: int = 10,
    regulators: int = 4,
    progress: Callable[[int], None] | None = None,
) -> Rehearsal:
    """Run a campaign's settings several times against a simulator with these flaws.

    With no model, each run draws a random one on the settings' genes, with up to `regulators` each.
    """
    design = {key: value for key, value in (settings or {}).items() if key not in _NOT_REHEARSED}
    if runs < 1 or not (model or design.get("genes")):
        raise InputError("A rehearsal needs at least one run, and a model or the genes.")
    if settings and settings.get("oracle_options"):
        Settings.of({"genes": model.genes if model else (), **settings}).check_oracle_options(
            "settings"
        )
    done = []
    for run in range(runs):
        seed = int(design.get("seed", 0)) + run
        genes = tuple(design.get("genes", ()))
        network = model or replace(random_network(len(genes), regulators, seed), genes=genes)
        done.append(_run(network, design | {"seed": seed, "oracle_options": dict(flaws or {})}))
        if progress:
            progress(run + 1)
    return _summary(done)


def _run(network: Network, settings: dict[str, Any]) -> _Run:
    from ableloop.agent.jobs.unseen import right_when_unseen  # it loads numba

    with (
        tempfile.TemporaryDirectory() as folder,
        simulated(folder, network, **settings) as campaign,
    ):
        report, wells = campaign.run(), campaign.journal.current().requests.values()
        right = right_when_unseen(campaign, network)
    truth, edges = compare(report, network), edge_counts(report, network)
    counts = {
        "wells": len(wells),
        "plates": len({well.plate for well in wells}),
        "rounds": report.rounds,
        "certified_genes": report.counts()["certified"],
        "exact_genes": truth.exact,
        "true_edges": edges.true,
        "false_edges": edges.false,
        "missed_edges": edges.missed,
    }
    return _Run(report, truth, counts, right)


def _summary(runs: Sequence[_Run]) -> Rehearsal:
    shares = [run.right for run in runs if not isnan(run.right)]
    kinds = (kind for run in runs for kind in {fault.kind for fault in run.report.diagnoses})
    return Rehearsal(
        runs=len(runs),
        **{name: _spread([run.counts[name] for run in runs]) for name in runs[0].counts},
        values_right=round(fmean(shares), 4) if shares else None,
        exact_runs=sum(not run.truth.inexact for run in runs),
        wrong_certificates=sum(len(run.truth.wrong_certificates) for run in runs),
        stop_reasons=Counter(str(run.report.stop_reason) for run in runs),
        diagnoses=dict(sorted(Counter(kinds).items())),
    )


def _spread(values: Sequence[int]) -> Spread:
    return Spread(least=min(values), median=median_high(values), most=max(values))
