"""The geometry of the charts. Templates turn it into SVG."""

from collections.abc import Mapping, Sequence
from math import floor, log10
from typing import NamedTuple

from ableloop.agent.views.levels import Level
from ableloop.agent.views.past import Point

PLOT = (440, 170)
_MOST_DOTS = 1500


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


class Strips(NamedTuple):
    """Raw levels on one scale for all rows of a table. Places are percentages of its width."""

    low: float
    high: float
    band: tuple[float, float] | None
    dots: dict[str, list[tuple[float, Level]]]


def strips(rows: Mapping[str, list[Level]], band: tuple[float, float] | None) -> Strips | None:
    """A crowded row keeps an even sample of its levels, with the lowest and the highest."""
    if not rows:
        return None
    values = [*(level.value for row in rows.values() for level in row), *(band or ())]
    low, high, most = min(values), max(values), max(_MOST_DOTS // len(rows), 4)

    def place(value: float) -> float:
        return round(3 + 94 * (value - low) / (high - low or 1), 1)

    dots = {}
    for name, row in rows.items():
        ordered = sorted(row, key=lambda level: level.value)
        dots[name] = [(place(ordered[at].value), ordered[at]) for at in spread(len(row), most)]
    return Strips(low, high, band and (place(band[0]), place(band[1])), dots)


def spread(count: int, most: int) -> list[int]:
    """At most this many evenly spaced positions, with the first and the last."""
    return sorted({round(n * (count - 1) / (most - 1)) for n in range(most)})
