"""Asynchronous dynamics the slow and plain way: the whole graph of states."""

import networkx as nx
import numpy as np

from ableloop.logic import Network, Rule
from tests.helpers import all_states


def tangled_network(rng, genes=6):
    """Any tables at all, so that cycles, constants and memory are common."""
    rules = []
    for width in rng.choice(4, genes, p=[0.05, 0.3, 0.4, 0.25]).tolist():
        regulators = tuple(sorted(rng.choice(genes, width, replace=False).tolist()))
        rules.append(Rule(regulators, int(rng.integers(2**2**width))))
    return Network.from_rules([f"G{gene}" for gene in range(genes)], rules)


def attractors(network, start, held):
    """Those that can be reached, as arrays of states. In `start` and `held`, -1 is left open."""
    states, held = all_states(len(network.genes)), np.array(held)
    start = np.where(held < 0, start, held)
    graph = nx.DiGraph()
    graph.add_edges_from(
        ("start", row) for row in np.flatnonzero(((states == start) | (start < 0)).all(1)).tolist()
    )
    moves = np.argwhere((network.step(states) != states) & (held < 0)).tolist()
    graph.add_edges_from((row, row ^ 1 << gene) for row, gene in moves)
    reached = graph.subgraph(nx.descendants(graph, "start")).copy()
    return [states[sorted(rows)] for rows in nx.attracting_components(reached)]
