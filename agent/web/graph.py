"""The regulatory graph in layers, from left to right. igraph orders it, and this spaces it."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import igraph

from ableloop.logic.monotone import signs_of_rule
from ableloop.logic.records.report import Report

MOST_DRAWN = 30
"""A larger network is shown one neighbourhood at a time."""
_HEIGHT = 22
_LETTER, _LONGEST_LABEL, _GUTTER, _MARGIN = 8, 16, 68, 22

_Pair = tuple[int, int]
Signs = Mapping[_Pair, str]
"""By source and target: `+`, `-`, or `?` for both."""
_Spot = tuple[int, float]
"""A layer, and a height."""
_Routes = dict[_Pair, list[_Spot]]


class Node(NamedTuple):
    gene: int
    label: str
    x: float
    y: float
    width: float


class Edge(NamedTuple):
    source: int
    target: int
    sign: str
    path: str


class Drawing(NamedTuple):
    width: float
    height: float
    nodes: list[Node]
    edges: list[Edge]
    centre: int | None = None


def signs_of(report: Report) -> Signs:
    """An input keeps its value because the lab sets it, so it gets no loop."""
    rules = zip(report.genes.values(), report.rules(), strict=True)
    return {
        (source, target): sign
        for target, (gene, rule) in enumerate(rules)
        if rule and gene.status != "input"
        for source, sign in zip(rule.regulators, signs_of_rule(rule), strict=True)
    }


def whole(signs: Signs, names: Sequence[str]) -> Drawing:
    network = igraph.Graph(len(names), [(a, b) for a, b in signs if a != b], directed=True)
    layers = {gene: round(y) for gene, (_, y) in enumerate(network.layout_sugiyama()[: len(names)])}
    return _drawn(layers, signs, names)


def neighbourhood(signs: Signs, names: Sequence[str], gene: int) -> Drawing:
    """The gene, between its regulators and its targets."""
    near = {pair: sign for pair, sign in signs.items() if gene in pair}
    layers = {b: 2 for _, b in near} | {a: 0 for a, _ in near} | {gene: 1}
    first = min(layers.values())
    return _drawn({g: at - first for g, at in layers.items()}, near, names)._replace(centre=gene)


def _drawn(layers: Mapping[int, int], signs: Signs, names: Sequence[str]) -> Drawing:
    spots, routes = _placed(layers, signs)
    labels = {gene: _clipped(names[gene]) for gene in layers}
    widths = [0] * (max(layers.values()) + 1)
    for gene, layer in layers.items():
        widths[layer] = max(widths[layer], _LETTER * len(labels[gene]) + 16)
    lefts = [_MARGIN + sum(widths[:layer]) + _GUTTER * layer for layer in range(len(widths))]
    sides = [(left, left + width) for left, width in zip(lefts, widths, strict=True)]
    ports = _ports(routes)
    return Drawing(
        sides[-1][1] + _MARGIN,
        max(y for route in [spots.values(), *routes.values()] for _, y in route) + _MARGIN,
        [Node(g, labels[g], lefts[layer], y, widths[layer]) for g, (layer, y) in spots.items()],
        [Edge(*pair, sign, _path(ports[pair], sides)) for pair, sign in signs.items()],
    )


def _clipped(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"


def _placed(layers: Mapping[int, int], signs: Signs) -> tuple[dict[int, _Spot], _Routes]:
    """Each gene's spot, and each edge's. An edge gets a stop in every layer that it crosses."""
    vertex, depths = {gene: at for at, gene in enumerate(layers)}, list(layers.values())
    chains = {}
    for a, b in signs:
        between = range(layers[a], layers[b], 1 if layers[a] < layers[b] else -1)[1:]
        stops = range(len(depths), len(depths) + len(between))
        chains[a, b] = [vertex[a]] if a == b else [vertex[a], *stops, vertex[b]]
        depths += between
    links = [link for chain in chains.values() for link in pairwise(chain)]
    layout = igraph.Graph(len(depths), links).layout_sugiyama(layers=depths)
    heights = _packed([x for x, _ in layout[: len(depths)]], depths, len(layers))
    spots = list(zip(depths, heights, strict=True))
    routes = {pair: [spots[at] for at in chain] for pair, chain in chains.items()}
    return {gene: spots[at] for gene, at in vertex.items()}, routes


def _packed(order: Sequence[float], depths: Sequence[int], genes: int) -> list[float]:
    """Heights that keep the layout's order and alignment, with less room for a stop than a gene."""
    heights, free, level = [0.0] * len(order), dict[int, float](), 0.0
    for place in sorted(set(order)):
        room = {at: _HEIGHT + 6 if at < genes else 6 for at, x in enumerate(order) if x == place}
        level = max(level, *(free.get(depths[at], 4) + half for at, half in room.items()))
        for at, half in room.items():
            heights[at], free[depths[at]] = level, level + half * 0.8
    return heights


def _ports(routes: _Routes) -> _Routes:
    """The routes, with the ends that share a side of a gene spread along it."""
    spread = {pair: list(route) for pair, route in routes.items()}
    sides: dict[tuple[int, int], list[tuple[float, _Pair, int]]] = {}
    for pair, route in routes.items():
        for end, (layer, y) in [(0, route[1]), (-1, route[-2])] if len(route) > 1 else ():
            sides.setdefault((pair[end], layer), []).append((y, pair, end))
    for ends in sides.values():
        for rank, (_, pair, end) in enumerate(sorted(ends), 1):
            layer, y = routes[pair][end]
            spread[pair][end] = layer, y + (_HEIGHT + 8) * (rank / (len(ends) + 1) - 0.5)
    return spread


def _path(route: Sequence[_Spot], sides: Sequence[tuple[int, int]]) -> str:
    if len(route) == 1:  # a loop, above the gene
        ((layer, y),) = route
        return f"M{sum(sides[layer]) / 2 - 7},{y - _HEIGHT / 2:.0f}c-6,-21 20,-21 14,-2"
    out, steps = int(route[0][0] < route[1][0]), list[str]()
    for (a, y0), (b, y1) in pairwise(route):
        x0, x1 = sides[a][out], sides[b][1 - out] + (-2 if out else 2)
        bend = (x0 + x1) / 2
        steps.append(f"{x0},{y0:.0f}C{bend},{y0:.0f} {bend},{y1:.0f} {x1},{y1:.0f}")
    return "M" + "L".join(steps)
