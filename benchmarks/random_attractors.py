"""MC-Boomer's test: recover random networks from their attractors, by each form of the search."""

import argparse
from functools import cache

import numpy as np

from ableloop.agent import ensemble
from ableloop.logic import Network, Problem
from ableloop.logic.clauses.problem import Experiment
from ableloop.logic.clauses.tissue import Clause, Signal, Tissue
from benchmarks.harness import print_table

STARTS = 32
PUBLISHED = {8: "2.6, 2.9, 0.3", 16: "2.4, 3.6, 0.2", 32: "2.4, 4.4, 0.2"}
PLAIN = {"strategy": "mcts", "step_iterations": 0, "rave": 0, "nested": False, "retain": False}
STEPWISE = {key: value for key, value in PLAIN.items() if key != "step_iterations"}
FORMS = {
    "MCTS, plain": PLAIN,
    "with stepwise commitment": STEPWISE,
    "that and RAVE": STEPWISE | {"rave": 250},
    "that and nested search": STEPWISE | {"nested": True},
    "that and branch retention": STEPWISE | {"retain": True},
    "MCTS with all": {"strategy": "mcts"},
    "Annealing": {"strategy": "annealing"},
}


@cache
def sample(nodes: int, seed: int) -> tuple[Tissue, list[Clause], Experiment]:
    """One to three regulators a node, a third of them inhibitors; and at least three attractors."""
    rng, tissue = np.random.default_rng([nodes, seed]), Tissue(tuple(f"n{i}" for i in range(nodes)))
    while True:
        truth = [
            Clause(target, bool(rng.random() < 1 / 3), (Signal(source),))
            for target in range(nodes)
            for source in rng.choice(nodes, rng.integers(1, 4), replace=False).tolist()
        ]
        starts = rng.integers(0, 2, (STARTS, nodes), np.int8)
        means = Network(tissue.nodes, tuple(tissue.expressions(truth))).settle(starts)
        if len(np.unique(means, axis=0)) >= 3:
            return tissue, truth, Experiment("", starts, np.full(nodes, -1, np.int8), means)


def recovery(nodes: int, seed: int, with_prior: bool, settings: dict) -> tuple[float, float]:
    """The best similarity, and the share of the edges not given that the best model has."""
    tissue, truth, experiment = sample(nodes, seed)
    pairs = [(source, target) for source in range(nodes) for target in range(nodes)]
    edges = {Clause(t, sign, (Signal(s),)): 1.0 for s, t in pairs for sign in (False, True)}
    given = truth[::2] if with_prior else []
    problem = Problem(tissue, [experiment], edges, base=given, averages=True)
    best = ensemble(problem, searches=2, iterations=30_000, **settings).report.best
    return best.similarity, np.mean(
        [tissue.text(c) in best.clauses for c in truth if c not in given]
    )


def census(nodes: int, seeds: int) -> str:
    found = [np.unique(sample(nodes, seed)[2].targets, axis=0) for seed in range(seeds)]
    fixed = np.array([(means % 1 == 0).all(axis=1).sum() for means in found])
    cyclic = [len(means) for means in found] - fixed
    return f"{fixed.mean():.1f}, {cyclic.mean():.1f}, {np.concatenate(found).mean():.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = parser.parse_args().seeds
    print("Fixed points, cycles and the share of nodes that are on (Tables S1 and S2)\n")
    print_table(
        ("Nodes", "Published", "Here"),
        ((str(n), p, census(n, seeds)) for n, p in PUBLISHED.items()),
    )
    columns = [(nodes, with_prior) for nodes in PUBLISHED for with_prior in (False, True)]

    def cell(column: tuple[int, bool], settings: dict) -> str:
        runs = [recovery(column[0], seed, column[1], settings) for seed in range(seeds)]
        return "{:.3f}, {:.0%}".format(*np.mean(runs, axis=0))

    print("Similarity, and edges recovered. The prior gives half of the edges.\n")
    print_table(
        ("", *(f"{nodes} nodes{', prior' * with_prior}" for nodes, with_prior in columns)),
        (
            (label, *(cell(column, settings) for column in columns))
            for label, settings in FORMS.items()
        ),
    )


if __name__ == "__main__":
    main()
