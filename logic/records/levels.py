"""Deciding which numbers in a batch are Boolean values, and which are continuous levels.

A reader cannot tell: `1` is on for a Boolean gene and a very low count for a continuous one. So it
marks words (`T`, `F`), the numerals `0` and `1`, and other numbers apart, to be settled here.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ableloop.logic.records.results import NUMBER, Result, Results

_LEAST_LEVELS = 4
_PLAIN = str.maketrans("TF" + NUMBER, "10?")


def settled(results: Results, continuous: Collection[int] = ()) -> Results:
    """Leave only 0, 1 and `?` in the states, with a continuous gene's numbers as raw values.

    A gene is also continuous if its column is plainly so. Otherwise a stray number is a problem.
    """
    rows, problems = results.rows, list(results.problems)
    if results.settled:
        return results
    after = {*continuous, *results.thresholds}
    after |= _plainly_continuous([(row.after, row.raw_after) for row in rows])
    # A starting state is usually an instruction, in 0 and 1, even where read-outs are continuous.
    before = {gene for row in rows for gene in row.raw_before or ()} & after
    before |= _plainly_continuous([(row.before, row.raw_before) for row in rows])

    def part(name: str, row: Result, genes: set[int]) -> tuple[str, dict[int, float] | None]:
        state, raw = getattr(row, name), dict(getattr(row, f"raw_{name}") or {})
        for gene in sorted(raw.keys() - genes):
            problems.append(
                f"{row.place or row.id}: {name}:{results.genes[gene]} is {raw[gene]:g}. Use 0, 1, "
                "or a blank for unknown; for continuous values, set `thresholds`."
            )
        raw |= {gene: float(state[gene]) for gene in genes if state[gene] in "01"}
        return masked(state, raw).translate(_PLAIN), dict(sorted(raw.items())) or None

    def plain(row: Result) -> Result:
        if not (after or row.raw_after or row.raw_before or (row.before + row.after).strip("01?=")):
            return row
        start, raw_before = part("before", row, before)
        end, raw_after = part("after", row, after)
        return replace(row, before=start, after=end, raw_before=raw_before, raw_after=raw_after)

    return replace(results, rows=list(map(plain, rows)), problems=problems, settled=True)


def masked(state: str, raw: Mapping[int, float] | None) -> str:
    """The state with `?` wherever there is a raw value."""
    return "".join("?" if at in raw else s for at, s in enumerate(state)) if raw else state


def _plainly_continuous(states: Sequence[tuple[str, Mapping[int, float] | None]]) -> set[int]:
    """Genes with several different levels, which are not a few slips among zeros and ones."""
    levels: dict[int, list[float]] = {}
    for _, raw in states:
        for gene, value in (raw or {}).items():
            levels.setdefault(gene, []).append(value)
    found = {
        gene
        for gene, values in levels.items()
        if len(set(values)) >= _LEAST_LEVELS
        and len(values) > sum(state[gene] in "1TF" for state, _ in states)
    }
    # In a table that is mostly continuous, a gene that is nearly always 0 is continuous too.
    genes = len(states[0][0]) if states else 0
    return set(range(genes)) if 2 * len(found) > genes else found
