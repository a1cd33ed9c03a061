"""An endpoint campaign with at most two holds, against choosing the holds at random."""

import tempfile
from pathlib import Path

import numpy as np

from ableloop.agent import simulated
from ableloop.logic import Network
from ableloop.logic.dynamics.settling import settle_asynchronously
from ableloop.logic.formats.tables.grids import write_grid
from ableloop.logic.monotone import signs_of_rule
from benchmarks.harness import arguments, cases, on_all_cores, print_table
from benchmarks.models import Case, model
from benchmarks.screens import rng_of

SIZES, CONDITIONS, UNSEEN, ROUND = (8, 16, 32, 64), 4, 200, 8
SEARCH = {"searches": 8, "search": {"iterations": 15_000}}


def prior_of(network: Network, rng: np.random.Generator) -> dict:
    """Each gene's signed regulators, and one false one."""
    prior = {}
    for gene, expression in zip(network.genes, network.expressions, strict=True):
        rule, signs = (
            expression.rule(),
            {str(rng.choice(network.genes)): str(rng.choice(["+", "-"]))},
        )
        signs |= {
            network.genes[r]: s for r, s in zip(rule.regulators, signs_of_rule(rule), strict=True)
        }
        prior[gene] = {"regulators": signs}
    return prior


def experiments(network: Network, starts: np.ndarray, count: int, rng: np.random.Generator):
    """Random double holds: the starts, the holds, and the endpoints, NaN where they oscillate."""
    before = starts[rng.integers(len(starts), size=count)]
    chosen = rng.random(before.shape).argsort(axis=1) < 2
    held = np.where(chosen, rng.integers(0, 2, before.shape), -1)
    found = settle_asynchronously(network, np.where(chosen, held, before), held, rng.spawn(count))
    return before, held, np.where(found.oscillating, np.nan, found.states)


def accuracies(case: Case) -> list[list[float]]:
    """On unseen perturbations, after each of SIZES experiments: planned, and random."""
    network, rng = model(case[0]), rng_of(case)
    genes, starts = network.genes, rng.integers(0, 2, (CONDITIONS, len(network.genes)))

    def named(values: np.ndarray) -> dict[str, bool]:
        return {gene: bool(x) for gene, x in zip(genes, values, strict=True) if x >= 0}

    settings = SEARCH | {"kind": "endpoint", "seed": case[1], "prior": prior_of(network, rng)}
    settings["conditions"] = {f"c{n}": named(start) for n, start in enumerate(starts)}
    tests = list(zip(*experiments(network, starts, UNSEEN, rng), strict=True))
    drawn = np.hstack(experiments(network, starts, SIZES[-1], rng))
    header = ["kind", *(f"{part}:{g}" for part in ("before", "hold", "after") for g in genes)]
    rows = [["endpoint", *(int(x) if x >= 0 else "" for x in row)] for row in drawn]

    def accuracy(campaign) -> float:
        right = []
        for before, held, after in tests:
            forecast = [one.value for one in campaign.predict(named(held), named(before)).values()]
            right += (forecast == after)[(held < 0) & (after >= 0)].tolist()
        return float(np.mean(right))

    found = []
    with (
        tempfile.TemporaryDirectory() as folder,
        simulated(Path(folder, "planned"), network, **settings) as planned,
        simulated(Path(folder, "random"), network, **settings) as random,
    ):
        for size in range(ROUND, SIZES[-1] + 1, ROUND):  # both refit as often
            planned.configure(budget=size)
            planned.run()
            write_grid(table := Path(folder, "table.csv"), [header, *rows[:size]])
            random.tell(table)
            if size in SIZES:
                found.append([accuracy(planned), accuracy(random)])
    return found


def main() -> None:
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("--most-genes", type=int, default=50)
    options = parser.parse_args()
    jobs = [case for case in cases(options) if len(model(case[0]).genes) <= options.most_genes]
    means = np.mean(on_all_cores(accuracies, jobs), axis=0)
    print(f"{len(jobs)} campaigns. Gene values right on unseen double holds.\n")
    rows = ((str(n), *(f"{x:.2%}" for x in pair)) for n, pair in zip(SIZES, means, strict=True))
    print_table(("Experiments", "Planned", "Random"), rows)


if __name__ == "__main__":
    main()
