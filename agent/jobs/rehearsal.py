"""Rehearsing a campaign in silico, to learn its likely cost before spending anything."""

import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import median_high
from typing import Any

from ableloop.agent.pacing import Pacing
from ableloop.agent.settings import Settings
from ableloop.agent.starts import simulated
from ableloop.logic.comparison import compare
from ableloop.logic.errors import InputError
from ableloop.logic.network import Network
from ableloop.logic.random_networks import random_network
from ableloop.logic.records.base import Record
from ableloop.logic.records.reagents import Supplies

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
    exact_runs: int
    wrong_certificates: int
    stop_reasons: dict[str, int]
    diagnoses: dict[str, int]
    """For each kind of fault, the runs that named it."""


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
    figures, truths, reasons, diagnoses = [], [], Counter[str](), Counter[str]()
    for run in range(runs):
        seed = int(design.get("seed", 0)) + run
        genes = tuple(design.get("genes", ()))
        network = model or replace(random_network(len(genes), regulators, seed), genes=genes)
        options = design | {"seed": seed, "oracle_options": dict(flaws or {})}
        with (
            tempfile.TemporaryDirectory() as folder,
            simulated(folder, network, **options) as campaign,
        ):
            report, wells = campaign.run(), campaign.journal.current().requests.values()
        plates = len({well.plate for well in wells})
        figures.append((len(wells), plates, report.rounds, report.counts()["certified"]))
        truths.append(compare(report, network))
        reasons[str(report.stop_reason)] += 1
        diagnoses.update({fault.kind for fault in report.diagnoses})
        if progress:
            progress(run + 1)
    spreads = [_spread(column) for column in zip(*figures, strict=True)]
    return Rehearsal(
        runs=runs,
        wells=spreads[0],
        plates=spreads[1],
        rounds=spreads[2],
        certified_genes=spreads[3],
        exact_runs=sum(not truth.inexact for truth in truths),
        wrong_certificates=sum(len(truth.wrong_certificates) for truth in truths),
        stop_reasons=reasons,
        diagnoses=dict(sorted(diagnoses.items())),
    )


def _spread(values: Sequence[int]) -> Spread:
    return Spread(least=min(values), median=median_high(values), most=max(values))
