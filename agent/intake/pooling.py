"""One row for a sample whose values stand in several rows or wells."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf, isfinite
from statistics import median_high, median_low

from ableloop.logic.errors import InputError
from ableloop.logic.records.results import BOUNDS, NUMBER, Result, Skipped

_RANKS = {"0": 0.0, "F": 0.0, "1": 1.0, "T": 1.0}
_RANKS |= {symbol: inf if side == "above" else -inf for symbol, side in BOUNDS.items()}
_Value = tuple[float, str]
"""A number to sort by, and its symbol."""


def pooled(
    name: str, rows: Sequence[Result], genes: Sequence[str], skipped: list[Skipped]
) -> Result:
    """Replicate wells give their median, and stay in the notes."""
    first = rows[0]
    if len({(row.before, row.held, row.kind, row.closure, row.correction) for row in rows}) > 1:
        raise InputError(f"{name} is also on {first.place}, with other entries. Keep one.")
    after, raw = ["?"] * len(genes), dict[int, float]()
    notes = {key: text for row in rows for key, text in row.notes.items()}
    for gene, values in _by_gene(rows, genes).items():
        level, after[gene] = _median(values)
        raw |= {gene: level} if after[gene] == NUMBER else {}
        if len(values) > 1:
            listed = (BOUNDS.get(symbol) or f"{value:g}" for value, symbol in values)
            notes[f"replicates of {genes[gene]}"] = ", ".join(listed)
        if after[gene] == "?":
            skipped.append((f"{genes[gene]} of {name}", "its replicate wells disagree"))
    unknown = {s for row in rows for s in row.unknown if s[0] != "after" or after[s[1]] == "?"}
    return replace(
        first,
        id=name,
        after="".join(after),
        raw_after=raw or None,
        ct=tuple(sorted({gene for row in rows for gene in row.ct})),
        unknown=tuple(sorted(unknown)),
        notes=notes,
        spot=None,
    )


def _by_gene(rows: Sequence[Result], genes: Sequence[str]) -> dict[int, list[_Value]]:
    wells: dict[int, dict[tuple[str, ...], _Value]] = {}
    for row in rows:
        spot = row.spot[:2] if row.spot and row.spot.well else (row.place,)
        for gene, symbol in enumerate(row.after):
            if symbol != "?":
                value = (row.raw_after or {})[gene] if symbol == NUMBER else _RANKS[symbol], symbol
                if wells.setdefault(gene, {}).setdefault(spot, value) != value:
                    raise InputError(f"its well has two values for {genes[gene]}. Keep one.")
    return {gene: list(values.values()) for gene, values in wells.items()}


def _median(values: list[_Value]) -> _Value:
    """Unknown if it falls between on and off, or between a number and a bound."""
    (low, first), (high, second) = median_low(values), median_high(values)
    if low == high:
        return low, first
    middle = (low + high) / 2
    return middle, NUMBER if isfinite(middle) and NUMBER in (first, second) else "?"
