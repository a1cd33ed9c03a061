"""Predictions on published models: how fast, how often exact, and whether AEON agrees.

Each model gets random inputs and two random holds. The goal is to reverse a random steady gene.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Mapping
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np

from ableloop.logic import Network, Predictor, settle_asynchronously
from benchmarks.models import model

Values = Mapping[str, bool]
_RUNS = 20


def aeon_endings(network: Network, hold: Values, start: Values) -> dict[str, set[str]]:
    """How each gene ends, over the attractors that AEON reaches from the start."""
    import biodivine_aeon as aeon

    names = {gene: f"v{at:04}" for at, gene in enumerate(network.genes)}
    theirs = aeon.BooleanNetwork(list(names.values()))
    for (gene, name), rule in zip(names.items(), network.expressions, strict=True):
        for regulator in rule.genes:
            theirs.add_regulation(f"{names[network.genes[regulator]]} -?? {name}")
        text = rule.text(list(names.values()), ("false", "true"))
        theirs.set_update_function(name, str(hold[gene]).lower() if gene in hold else text)
    graph = aeon.AsynchronousGraph(theirs)
    first = graph.mk_subspace({n: hold.get(g, start.get(g, False)) for g, n in names.items()})
    endings: dict[str, set[str]] = {gene: set() for gene in names}
    for states in aeon.Attractors.attractors(graph, aeon.Reachability.reach_fwd(graph, first)):
        for gene, name in names.items():
            on = states.intersect(graph.mk_subspace({name: True}))
            endings[gene].add("off" if on.is_empty() else "on" if on == states else "oscillates")
    return endings


def smallest_sets(genes: list[str], most: int, works: Callable[[Values], bool]) -> list[Values]:
    """By trying every set of holds."""
    found: list[Values] = []
    for size in range(most + 1):
        for chosen, values in product(combinations(genes, size), product((0, 1), repeat=size)):
            hold = dict(zip(chosen, map(bool, values), strict=True))
            if not any(smaller.items() <= hold.items() for smaller in found) and works(hold):
                found.append(hold)
    return found


def experiment(network: Network, rng: np.random.Generator) -> tuple[Values, Values]:
    pairs = enumerate(zip(network.genes, network.expressions, strict=True))
    inputs = [gene for at, (gene, rule) in pairs if rule.program == (at,)]
    held = rng.choice(network.genes, 2, replace=False).tolist()
    hold, start = ({gene: bool(rng.integers(2)) for gene in genes} for genes in (held, inputs))
    return hold, start


def settling(network: Network, seed: int, _: int) -> Iterator[tuple[str, float]]:
    rng = np.random.default_rng(seed)
    wells = [experiment(network, rng) for _ in range(_RUNS)]
    held = [[hold.get(gene, -1) for gene in network.genes] for hold, _ in wells]
    starts = [[start.get(gene, 0) for gene in network.genes] for _, start in wells]
    seconds, found = _timed(settle_asynchronously, network, starts, held, rng.spawn(_RUNS))
    yield from {"ms a run": 1000 * seconds / _RUNS, "exact": found.exact.mean()}.items()


def predicting(network: Network, seed: int, checked: int) -> Iterator[tuple[str, float]]:
    hold, start = experiment(network, np.random.default_rng(seed))
    seconds, found = _timed(Predictor.of(network).predict, hold, start)
    yield from {"seconds": seconds, "exact": all(one.exact for one in found.values())}.items()
    if len(network.genes) <= checked:
        ours = {gene: set(one.endings) for gene, one in found.items()}
        yield "as AEON", ours == aeon_endings(network, hold, start)


def intervening(network: Network, seed: int, checked: int) -> Iterator[tuple[str, float]]:
    rng, predictor = np.random.default_rng(seed), Predictor.of(network)
    _, start = experiment(network, rng)
    usual = predictor.predict({}, start)
    gene = rng.choice([gene for gene in usual if gene not in start])
    wanted = not usual[gene].value
    seconds, found = _timed(predictor.interventions, {gene: wanted}, 2, {}, start)
    yield from {"seconds": seconds, "exact": found.exact}.items()
    yield "finished", found.searched_holds == found.max_holds
    if len(network.genes) <= checked // 4:
        ending, others = {"on" if wanted else "off"}, [g for g in network.genes if g != gene]
        sets = smallest_sets(others, 2, lambda h: aeon_endings(network, h, start)[gene] == ending)
        yield "as AEON", len(sets) == len(found.sets) and all(x.hold in sets for x in found.sets)


def _timed(call: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    started = time.process_time()
    outcome = call(*arguments)
    return time.process_time() - started, outcome


def main() -> None:
    tasks = {"settle": settling, "predict": predicting, "goal": intervening}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of .bnet models")
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--max-genes", type=int, default=10_000)
    parser.add_argument("--aeon", type=int, default=40, help="most genes; a quarter for goals")
    parser.add_argument("--seed", type=int, default=0)
    options, figures = parser.parse_args(), dict[str, list[float]]()
    for network in map(model, sorted(options.folder.glob("*.bnet"))):
        if len(network.genes) <= options.max_genes:
            for name, value in tasks[options.task](network, options.seed, options.aeon):
                figures.setdefault(name, []).append(float(value))
    for name, values in figures.items():
        mean, median, most = np.mean(values), np.median(values), max(values)
        print(
            f"{name}: {len(values)} models, mean {mean:.4g}, median {median:.3g}, most {most:.3g}"
        )


if __name__ == "__main__":
    main()
