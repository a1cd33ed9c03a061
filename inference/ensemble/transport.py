"""Optimal transport between a few points. It is compiled here because kernels must call it."""

import numpy as np

from ableloop.inference.kernels import Counts, helper

_FAR = 1 << 60


@helper
def transport(costs: Counts, supply: Counts, demand: Counts) -> int:
    """The least cost of meeting the demand, by successive shortest paths. It uses both up."""
    sources, sinks = costs.shape
    flow, total = np.zeros((sources, sinks), np.int64), 0
    distance, previous = np.empty(sources + sinks, np.int64), np.empty(sources + sinks, np.int64)
    for sink in range(sinks):
        while demand[sink]:
            _shortest_paths(costs, flow, supply, distance, previous)
            amount, source = demand[sink], previous[sources + sink]
            while previous[source] >= 0:
                amount = min(amount, flow[source, previous[source]])
                source = previous[sources + previous[source]]
            amount = min(amount, supply[source])
            supply[source] -= amount
            demand[sink] -= amount
            total += amount * distance[sources + sink]
            end = sink
            while end >= 0:
                source = previous[sources + end]
                flow[source, end] += amount
                end = previous[source]
                if end >= 0:
                    flow[source, end] -= amount
    return total


@helper
def _shortest_paths(
    costs: Counts, flow: Counts, supply: Counts, distance: Counts, previous: Counts
) -> None:
    """Bellman and Ford's, from the sources that have supply left. Flow can be sent back."""
    sources, sinks = costs.shape
    for point in range(sources + sinks):
        distance[point], previous[point] = 0 if point < sources and supply[point] else _FAR, -1
    changed = True
    while changed:
        changed = False
        for i in range(sources):
            for j in range(sinks):
                if distance[i] + costs[i, j] < distance[sources + j]:
                    distance[sources + j], previous[sources + j] = distance[i] + costs[i, j], i
                    changed = True
                elif flow[i, j] and distance[sources + j] - costs[i, j] < distance[i]:
                    distance[i], previous[i] = distance[sources + j] - costs[i, j], j
                    changed = True
