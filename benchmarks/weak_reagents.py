"""Edges found by a lab whose knock-downs are partial, and whose genes respond gradually."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ableloop.agent import simulated
from ableloop.logic import Network, compare, random_network, read_model
from ableloop.logic.accuracy import edge_counts
from benchmarks.harness import print_table
from benchmarks.steady import inputs_of

Lab = Callable[[Network, float, int], dict[str, Any]]

_LEVELS = {"hill": 3, "sigma": 0.25}
_SMALL_ENSEMBLE = {"searches": 2, "search": {"iterations": 10}}  # it is not what is measured


def _sources(network: Network) -> list[str]:
    """The genes, other than inputs, that regulate any."""
    found = {network.genes[source] for rule in network.expressions for source in rule.genes}
    return sorted(found - {*inputs_of(network)})


def all_weak(network: Network, efficacy: float, _: int) -> dict[str, Any]:
    """Two knock-downs a well, in triplicate. A gene that regulates none cannot be held."""
    free = {*network.genes} - {*inputs_of(network)}
    limits = {"only_off": sorted(free), "unforceable": sorted(free - {*_sources(network)})}
    return limits | {"replicates": 3, "oracle_options": _LEVELS | {"efficacy": efficacy}}


def one_weak(network: Network, efficacy: float, seed: int) -> dict[str, Any]:
    """Three holds a well, either way, so that rules can be certified. One reagent is weak."""
    weak = str(np.random.default_rng(seed).choice(_sources(network)))
    return {"max_forced": 3, "oracle_options": _LEVELS | {"efficacy": {weak: efficacy}}}


def outcome(network: Network, lab: Lab, efficacy: float, seed: int) -> tuple[int, ...]:
    settings = {"kind": "endpoint", "inputs": inputs_of(network), "noise": "estimate"}
    settings |= {"budget": 384, **_SMALL_ENSEMBLE, **lab(network, efficacy, seed)}
    with (
        tempfile.TemporaryDirectory() as folder,
        simulated(folder, network, seed=seed, **settings) as campaign,
    ):
        report = campaign.run()
        if any(gene.threshold and gene.threshold.asks for gene in report.genes.values()):
            campaign.configure(readout="level")
            report = campaign.run()
    diagnosed = any(one.kind == "failed-perturbations" and one.genes for one in report.diagnoses)
    wrong = len(compare(report, network).wrong_certificates)
    return *edge_counts(report, network), diagnosed, report.counts()["certified"], wrong


def rows(
    networks: dict[str, Network], lab: Lab, efficacies: list[float], seeds: range
) -> Iterator[tuple[str, ...]]:
    for efficacy in efficacies:
        cases = [(name, seed) for name in networks for seed in seeds]
        found = []
        for name, seed in cases:
            found.append(outcome(networks[name], lab, efficacy, seed))
            yield f"{efficacy:.0%}", name, str(seed), *_cells(*found[-1])
        yield f"{efficacy:.0%}", f"All {len(cases)}", "", *_cells(*np.sum(found, axis=0))


def _cells(true: int, false: int, missed: int, diagnosed: int, issued: int, wrong: int):
    return f"{true} of {true + missed}", str(false), str(int(diagnosed)), f"{wrong} of {issued}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="*")
    parser.add_argument("--random", type=int, default=0, help="random networks of ten genes")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--efficacy", type=float, action="append", help="by default 0.6 and 1")
    parser.add_argument("--one", action="store_true", help=one_weak.__doc__)
    given = parser.parse_args()
    networks = {path.stem: read_model(path) for path in given.models}
    networks |= {f"random {n}": random_network(10, 3, 100 + n) for n in range(given.random)}
    header = "Knock-down", "Model", "Seed", "True edges", "False edges", "Diagnosed"
    found = rows(
        networks,
        one_weak if given.one else all_weak,
        given.efficacy or [0.6, 1],
        range(10, 10 + given.seeds),
    )
    print_table((*header, "Wrong certificates"), found)


if __name__ == "__main__":
    main()
