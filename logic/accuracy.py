"""How near a report comes to the true model: its edges, and the values that it foretells."""

from typing import NamedTuple

import numpy as np

from ableloop.logic.comparison import places_in
from ableloop.logic.dynamics.settling import settle_asynchronously
from ableloop.logic.network import Network
from ableloop.logic.records.observations import UNKNOWN, Values
from ableloop.logic.records.report import Report
from ableloop.logic.rule import Rule

_RUNS = 5
"""Rules may come to rest in several ways. The commonest ending of this many runs is taken."""


class EdgeCounts(NamedTuple):
    true: int
    false: int
    missed: int


def edge_counts(report: Report, truth: Network) -> EdgeCounts:
    """The regulators in its rules, whatever their signs. An input has none."""
    ruled = {name: gene for name, gene in report.genes.items() if gene.status != "input"}
    at = places_in(truth, report.genes)
    found = {(at[source], at[name]) for name, gene in ruled.items() for source in gene.regulators}
    true = {(s, at[name]) for name in ruled for s in truth.expressions[at[name]].rule().regulators}
    return EdgeCounts(len(found & true), len(found - true), len(true - found))


def values_right(
    report: Report, truth: Network, starts: Values, held: Values | None, rng: np.random.Generator
) -> float:
    """The share of free genes that the rules get right: after one step, or at rest under `held`.

    Columns are the true model's genes. Those that the report lacks, its inputs and those that
    oscillate are not scored, and with none left the share is NaN. A gene with no rule is off.
    """
    found, known = _network_of(report, truth), report.genes
    scored = np.array([name in known and known[name].status != "input" for name in truth.genes])
    if held is None:
        right = (found.step(starts) == truth.step(starts))[:, scored]
    else:
        true, *runs = (
            settle_asynchronously(network, starts, held, rng.spawn(len(starts)))
            for network in (truth, *[found] * _RUNS)
        )
        usual = np.mean([run.states for run in runs], axis=0) > 0.5
        right = (usual == true.states)[scored & (held == UNKNOWN) & ~true.oscillating]
    return float(right.mean()) if right.size else np.nan


def _network_of(report: Report, truth: Network) -> Network:
    """The report's rules, over the true model's genes."""
    places = list(places_in(truth, report.genes).values())
    rules = [Rule((), 0)] * len(truth.genes)
    for name, place, rule in zip(report.genes, places, report.rules(), strict=True):
        if rule and name == truth.genes[place]:
            rules[place] = rule._replace(regulators=tuple(places[at] for at in rule.regulators))
    return Network.from_rules(truth.genes, rules)
