"""Monotone (unate) rules, in which each regulator only ever activates or only ever inhibits."""

from functools import lru_cache

from ableloop.logic.rule import Rule, all_rows, cofactors, input_columns


@lru_cache(maxsize=1024)
def boundary(table: int, width: int) -> int:
    """The minimal on-rows and the maximal off-rows, by the regulators that keep their sign."""
    rows = all_rows(width)
    for j, column in enumerate(input_columns(width)):
        off, on = cofactors(table, width, j)
        if not off & ~on:
            rows &= (off ^ on) | (column ^ table)
        elif not on & ~off:
            rows &= (off ^ on) | ~(column ^ table)
    return rows


@lru_cache(maxsize=1024)
def determining_rows(table: int, width: int) -> int:
    """Rows that no other monotone rule agrees on; all rows, if this one is not monotone.

    The boundary determines the rule given the signs, and a pair of adjacent rows gives each sign.
    """
    rows = boundary(table, width)
    for j, column in enumerate(input_columns(width)):
        off, on = cofactors(table, width, j)
        if off & ~on and on & ~off:
            return all_rows(width)
        lower, shift = (off ^ on) & ~column, 1 << j
        if not lower & rows & rows >> shift:
            pairs = lower & (rows | rows >> shift)
            rows |= (pairs & -pairs) * (1 + (1 << shift))
    return rows


def signs_of_rule(rule: Rule) -> str:
    """For each regulator, `+` if it only activates, `-` if it only inhibits, and otherwise `?`."""
    return _signs(rule.table, rule.width)


@lru_cache(maxsize=4096)
def _signs(table: int, width: int) -> str:
    pairs = (cofactors(table, width, j) for j in range(width))
    return "".join("-" if not on & ~off else "+" if not off & ~on else "?" for off, on in pairs)
