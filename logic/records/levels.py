"""Deciding which numbers in a batch are Boolean values, and which are continuous levels.

A reader cannot tell: `1` is on for a Boolean gene and a very low count for a continuous one. So it
marks words (`T`, `F`), the numerals `0` and `1`, other numbers and bounds apart.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ableloop.logic.records.observations import Side
from ableloop.logic.records.results import BOUNDS, NUMBER, Result, Results

_LEAST_LEVELS = 4
_PLAIN = str.maketrans({"T": "1", "F": "0"} | dict.fromkeys([NUMBER, *BOUNDS], "?"))


def settled(results: Results, continuous: Collection[int] = ()) -> Results:
    """Leave only 0, 1 and `?` in the states, with a continuous gene's numbers as raw values.

    A gene is also continuous if its column is plainly so. Otherwise a stray number is a problem.
    """
    rows, problems = results.rows, list(results.problems)
    if results.settled:
        return results
    ct = results.ct
    after = {*continuous, *results.thresholds, *ct}
    after |= _plainly_continuous([(row.after, row.raw_after) for row in rows])
    # A starting state is usually an instruction, in 0 and 1, even where read-outs are continuous.
    before = {g for row in rows for g in (*(row.raw_before or ()), *_bounds(row.before))} & after
    before |= _plainly_continuous([(row.before, row.raw_before) for row in rows])

    def part(name: str, row: Result, genes: set[int]) -> tuple[str, dict[int, float] | None]:
        state, raw = getattr(row, name), dict(getattr(row, f"raw_{name}") or {})
        odd = {gene: f"{side} the range" for gene, side in _bounds(state).items()}
        for gene in sorted((raw.keys() | odd.keys()) - genes):
            value = odd.get(gene) or f"{raw[gene]:g}"
            problems.append(
                f"{row.place or row.id}: {name}:{results.genes[gene]} is {value}. Use 0, 1, "
                "or a blank for unknown; for continuous values, set `thresholds`."
            )
        raw |= {gene: float(state[gene]) for gene in genes if state[gene] in "01"}
        return masked(state, raw).translate(_PLAIN), dict(sorted(raw.items())) or None

    def plain(row: Result) -> Result:
        if not (after or row.raw_after or row.raw_before or (row.before + row.after).strip("01?=")):
            return row
        start, raw_before = part("before", row, before)
        end, raw_after = part("after", row, after)
        bounds = _bounds(row.before), _bounds(row.after)
        read = (gene for part in (raw_before, raw_after, *bounds) for gene in part or ())
        return replace(
            row,
            before=start,
            after=end,
            raw_before=raw_before,
            raw_after=raw_after,
            bounds_before=bounds[0] or row.bounds_before,
            bounds_after=bounds[1] or row.bounds_after,
            ct=tuple(sorted(ct.intersection(read))) if ct else (),
        )

    return replace(results, rows=list(map(plain, rows)), problems=problems, settled=True)


def masked(state: str, genes: Collection[int] | None) -> str:
    """The state with `?` for these genes, such as those with a raw value."""
    return "".join("?" if at in genes else s for at, s in enumerate(state)) if genes else state


def _bounds(state: str) -> dict[int, Side]:
    if not any(symbol in state for symbol in BOUNDS):
        return {}
    return {at: BOUNDS[symbol] for at, symbol in enumerate(state) if symbol in BOUNDS}


def _are_levels(values: Sequence[float | Side], column: str) -> bool:
    unmixed = len(values) >= _LEAST_LEVELS and not any(symbol in column for symbol in "01TF")
    kinds = set(values)
    varied = len(kinds) >= (2 if unmixed else _LEAST_LEVELS) or bool(kinds & {*BOUNDS.values()})
    return varied and len(values) > sum(map(column.count, "1TF"))


def _plainly_continuous(states: Sequence[tuple[str, Mapping[int, float] | None]]) -> set[int]:
    """Genes with bounds or several levels, which are not a few slips among zeros and ones."""
    levels: dict[int, list[float | Side]] = {}
    for state, raw in states:
        for gene, value in (*(raw or {}).items(), *_bounds(state).items()):
            levels.setdefault(gene, []).append(value)
    found = {
        gene
        for gene, values in levels.items()
        if _are_levels(values, "".join(state[gene] for state, _ in states))
    }
    # In a table that is mostly continuous, a gene that is nearly always 0 is continuous too.
    genes = len(states[0][0]) if states else 0
    return set(range(genes)) if 2 * len(found) > genes else found
