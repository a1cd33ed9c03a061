"""Edges found by a lab whose knock-downs are partial, and whose genes respond gradually."""

import argparse
import tempfile
from pathlib import Path

from ableloop.agent import simulated
from ableloop.logic import Network, compare, read_model
from benchmarks.harness import print_table
from benchmarks.steady import inputs_of


def row(network: Network, efficacy: float, seed: int) -> tuple[str, ...]:
    """Two knock-downs a well, in triplicate. A gene that regulates none cannot be held."""
    inputs, genes = inputs_of(network), network.genes
    rules = dict(zip(genes, network.expressions, strict=True))
    true = {(genes[r], gene) for gene in {*genes} - {*inputs} for r in rules[gene].genes}
    lab = {
        "kind": "endpoint",
        "inputs": inputs,
        "only_off": sorted({*genes} - {*inputs}),
        "unforceable": sorted({*genes} - {*inputs} - {source for source, _ in true}),
        "replicates": 3,
        "budget": 384,
        "noise": "estimate",
        "oracle_options": {"hill": 3, "sigma": 0.25, "efficacy": efficacy},
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        simulated(folder, network, seed=seed, **lab) as campaign,
    ):
        report = campaign.run()
    found, wrong = (
        {(e.source, e.target) for e in report.edges},
        compare(report, network).wrong_certificates,
    )
    edges = f"{len(found & true)} of {len(true)}", str(len(found - true))
    return f"{efficacy:.0%}", str(seed), *edges, str(len(wrong))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    network = read_model(parser.parse_args().model)
    rows = (row(network, efficacy, seed) for efficacy in (0.6, 1) for seed in range(10, 15))
    print_table(("Knock-down", "Seed", "True edges", "False edges", "Wrong certificates"), rows)


if __name__ == "__main__":
    main()
