"""Campaigns under `init`'s defaults against a bench with one fault, which nobody declares."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from statistics import mean
from typing import Any, NamedTuple

import numpy as np

from ableloop.agent.settings import LAB_DEFAULTS
from ableloop.logic import Network
from benchmarks.harness import Run, arguments, campaign, cases, on_all_cores, print_table, summary
from benchmarks.models import Case, model
from benchmarks.screens import rng_of


class Fault(NamedTuple):
    flaws: Callable[[Network, np.random.Generator], dict[str, Any]]
    kinds: tuple[str, ...] = ()
    """The diagnoses that name it."""
    target: str = ""


def always(**flaws: Any):
    return lambda network, rng: flaws


def on_a_plate(flaw: str):
    return lambda network, rng: {flaw: [int(rng.integers(1, 5))]}


def any_gene(network: Network, rng: np.random.Generator) -> str:
    return network.genes[rng.integers(len(network.genes))]


def a_regulator(network: Network, rng: np.random.Generator) -> str:
    rules = [expression.rule() for expression in network.expressions]
    regulators = {r for gene, rule in enumerate(rules) for r in rule.regulators if r != gene}
    return network.genes[rng.choice(sorted(regulators))]


FAULTS = {
    "None": Fault(always(), (), "at most 2% with a diagnosis"),
    "5% flipped": Fault(always(noise=0.05), (), "at most 2% with a diagnosis"),
    "Each gene updates with chance 0.5": Fault(
        always(update_chance=0.5), ("asynchronous",), "95%, 700 wells"
    ),
    "10% of ones read as 0": Fault(always(drop_outs=0.1), ("drop-outs",), "95%, 400 wells"),
    "30% of ones read as 0": Fault(always(drop_outs=0.3), ("drop-outs",), "95%, 900 wells"),
    "One gene misread 25% of the time, the rest 1%": Fault(
        lambda network, rng: {"noise": 0.01, "noisy_genes": {any_gene(network, rng): 0.25}},
        ("noisy-reporter",),
        "certified",
    ),
    "One knock-down in ten fails": Fault(
        always(failed_knockdowns=0.1), ("failed-perturbations",), "80%, 1,200 wells"
    ),
    "A dead plate": Fault(on_a_plate("dead_plates"), ("bad-plate",), "95% named"),
    "A rotated plate": Fault(on_a_plate("rotated_plates"), ("bad-plate",), "95% named"),
    "A shuffled plate": Fault(on_a_plate("shuffled_plates"), ("bad-plate",), "95% named"),
    "Two swapped wells": Fault(on_a_plate("swapped_wells"), ("bad-wells",), "95% named"),
    "Edge wells read 0": Fault(always(edge_effect=1), ("edge-effect",), "95% named"),
    "A reporter that is dead from the start": Fault(
        lambda network, rng: {"dead_reporters": {any_gene(network, rng): 1}},
        ("dead-reporter",),
        "named",
    ),
    "A reporter that dies in round 2, 3 or 4": Fault(
        lambda network, rng: {"dead_reporters": {any_gene(network, rng): int(rng.integers(2, 5))}},
        ("dead-reporter",),
        "named",
    ),
    "An unmeasured regulator, on one time in ten": Fault(
        lambda network, rng: {"hidden": [a_regulator(network, rng)], "hidden_on": 0.1},
        ("hidden-regulator", "dead-reporter"),
        "named",
    ),
    "Every read-out a coin toss": Fault(always(noise=0.5), ("unrepeatable",), "3 times clean"),
}


def faulty(case: Case, label: str) -> Run:
    flaws = FAULTS[label].flaws(model(case[0]), rng_of(case))
    return campaign(case, oracle_options=flaws, budget=6000, **LAB_DEFAULTS)


def row(label: str, runs: list[Run]) -> tuple[str, ...]:
    fault, figures = FAULTS[label], summary(runs)
    kinds = [{diagnosis.kind for diagnosis in run.report.diagnoses} for run in runs]
    named = f"{mean(bool(found & {*fault.kinds}) for found in kinds):.0%}" if fault.kinds else ""
    others = f"{mean(bool(found - {*fault.kinds}) for found in kinds):.0%}"
    wells = f"{mean(run.spent for run in runs):.0f}"
    certified = mean(run.report.counts()["certified"] / len(run.report.genes) for run in runs)
    cells = figures["whole"], f"{certified:.1%}", wells, figures["rounds"], named, others
    return label, fault.target, *cells, figures["wrong"]


def main() -> None:
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("--only", default="", help="only the faults whose label has this text")
    options = parser.parse_args()
    jobs, totals = cases(options), Counter()

    def rows():
        for label in (label for label in FAULTS if options.only in label):
            runs = on_all_cores(partial(faulty, label=label), jobs)
            totals.update(wrong=sum(run.wrong for run in runs))
            totals.update(issued=sum(run.report.counts()["certified"] for run in runs))
            yield row(label, runs)

    faulty(jobs[0], "5% flipped")  # compile once
    certified = "Whole model exact and certified", "Genes certified"
    header = "Fault", "Target", *certified, "Wells", "Rounds", "Named", "Other diagnosis"
    print_table((*header, "Wrong certificates"), rows())
    print(f"In all, {totals['wrong']} of {totals['issued']:,} certificates are wrong.")


if __name__ == "__main__":
    main()
