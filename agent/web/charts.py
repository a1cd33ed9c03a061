"""The geometry of the overview's charts. Templates turn it into SVG."""

from collections.abc import Sequence
from math import cos, degrees, floor, hypot, log10, pi, sin
from typing import NamedTuple

from ableloop.agent.views.past import Point
from ableloop.logic.monotone import signs_of_rule
from ableloop.logic.rule import Rule

PLOT = (440, 170)
MOST_DRAWN = 400
_LONGEST_LABEL = 14


class Curve(NamedTuple):
    certified: str
    unique: str
    x_ticks: list[tuple[float, int]]
    y_ticks: list[tuple[float, int]]


def curve(progress: Sequence[Point], genes: int) -> Curve:
    """Step lines of the genes that are certified, and at least unique, against experiments."""
    (width, height), most = PLOT, max(1, *(point.spent for point in progress))

    def steps(counts: Sequence[int]) -> str:
        corners, level = [], float(height)
        for point, count in zip(progress, counts, strict=True):
            x, y = width * point.spent / most, height * (1 - count / genes)
            corners.append(f"{x:.1f},{level:.1f} {x:.1f},{y:.1f}")
            level = y
        return " ".join(corners)

    return Curve(
        steps([point.certified for point in progress]),
        steps([point.certified + point.unique for point in progress]),
        [(width * value / most, value) for value in _ticks(most)],
        [(height * (1 - value / genes), value) for value in _ticks(genes)],
    )


def _ticks(most: int) -> range:
    unit = 10 ** floor(log10(max(most / 5, 1)))
    return range(0, most + 1, next(unit * n for n in (1, 2, 5, 10) if most / (unit * n) <= 6))


class Node(NamedTuple):
    gene: int
    x: float
    y: float
    angle: float
    edges: list[tuple[str, str]]
    """The path and the sign of each edge that comes in."""


class Ring(NamedTuple):
    half: float
    dot: float
    font: int
    nodes: list[Node]


def ring(rules: Sequence[Rule | None], names: Sequence[str]) -> Ring:
    """Genes on a circle, each near its regulators, with edges that bend towards the centre."""
    few = len(rules) <= 40
    radius, dot = max(135.0, len(rules) * (22 if few else 11) / (2 * pi)), 7.0 if few else 4.0
    turns = {gene: 2 * pi * at / len(rules) - pi / 2 for at, gene in enumerate(_ordered(rules))}
    spots = {gene: (radius * cos(turn), radius * sin(turn)) for gene, turn in turns.items()}
    nodes = []
    for gene, (x, y) in spots.items():
        rule = rules[gene] or Rule((), 0)
        paths = (_edge(spots[source], (x, y), radius, dot) for source in rule.regulators)
        edges = list(zip(paths, signs_of_rule(rule), strict=True))
        nodes.append(Node(gene, round(x, 1), round(y, 1), round(degrees(turns[gene]), 1), edges))
    font, letters = 13 if few else 10, min(max(map(len, names)), _LONGEST_LABEL)
    return Ring(round(radius + dot + 8 + 0.7 * font * letters), dot, font, nodes)


def _edge(start: tuple[float, float], end: tuple[float, float], radius: float, dot: float) -> str:
    (x0, y0), (x1, y1) = start, end
    if start == end:  # a loop, on the inside
        ux, uy = -x1 / radius * dot, -y1 / radius * dot
        points = [(0.6, 0.8), (4.5, 3), (4.5, -3), (1.2, -1.1)]
        a, b, c, d = (f"{x1 + p * ux - q * uy:.0f},{y1 + p * uy + q * ux:.0f}" for p, q in points)
        return f"M{a}C{b} {c} {d}"
    # Bending to one side keeps a pair of opposite edges apart.
    pull = 0.5 - 0.15 * hypot(x1 - x0, y1 - y0) / radius - 12 / radius
    cx, cy = (x0 + x1) * pull + (y1 - y0) / 12, (y0 + y1) * pull - (x1 - x0) / 12
    short = (dot + 3) / max(hypot(cx - x1, cy - y1), 1)
    tip = f"{x1 + (cx - x1) * short:.0f},{y1 + (cy - y1) * short:.0f}"
    return f"M{x0:.0f},{y0:.0f}Q{cx:.0f},{cy:.0f} {tip}"


def _ordered(rules: Sequence[Rule | None]) -> list[int]:
    """Depth first along the edges, so that chains lie side by side."""
    order, stack = dict[int, None](), list(reversed(range(len(rules))))
    while stack:
        if (gene := stack.pop()) not in order:
            order[gene] = None
            stack += (rules[gene] or Rule((), 0)).regulators
    return list(order)
