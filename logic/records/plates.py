"""Plates, and where a well such as `B07` lies on one."""

from functools import lru_cache

SHAPES = {96: (8, 12), 384: (16, 24)}


@lru_cache(maxsize=1024)
def place_of(well: str) -> tuple[int, int]:
    """Its row and column, from 0. A result that was on no plate has (-1, -1)."""
    return (ord(well[0]) - ord("A"), int(well[1:]) - 1) if well else (-1, -1)


def on_edge(well: str, plate_wells: int) -> bool:
    (row, column), (rows, columns) = place_of(well), SHAPES[plate_wells]
    return row in (0, rows - 1) or column in (0, columns - 1)
