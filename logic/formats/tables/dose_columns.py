"""The `dose:` columns of a table: how much of a reagent each well got.

A dose may be too low to hold its gene. So the wells below a reagent's highest dose are kept apart
from the other rows, where no Boolean rule can meet them.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

from ableloop.logic.formats.tables.headers import Header
from ableloop.logic.records.results import LOW_DOSE, Result, Results


def with_doses(table: Results, header: Header) -> Results:
    """Beside `hold:`, a dose says how strongly. Alone, it is of a drug or ligand that is a node."""
    if not header.states["dose"]:
        return table
    rows, problems = list(table.rows), list(table.problems)
    for gene in header.states["dose"]:
        name = table.genes[gene]
        if gene in header.states["hold"]:
            ways = {_hold(row, gene) for row in rows if _dose(row, gene)} - {"?"}
            problems += _mismatches(rows, gene, name, ways)
            rows = [_freed(row, gene, ways) for row in rows]
        elif gene in header.states["after"]:
            problems.append(
                f"does the reagent of dose:{name} turn {name} off or on? Add a column hold:{name}, "
                "with 0 for an inhibitor or 1 for an activator."
            )
        else:
            rows = [_as_node(row, gene) for row in rows]
    highest = {g: max((_dose(row, g) for row in rows), default=0) for g in header.states["dose"]}
    full, low = list[Result](), list[Result]()
    for row in rows:
        is_low = any(0 < _dose(row, gene) < most for gene, most in highest.items())
        (low if is_low else full).append(row)
    skipped = [*table.skipped, *((row.place, LOW_DOSE) for row in low)]
    return replace(table, rows=full, low_doses=low, skipped=skipped, problems=problems)


def _mismatches(rows: list[Result], gene: int, name: str, ways: Collection[str]) -> Iterator[str]:
    if len(ways) > 1:
        yield (
            f"dose:{name} is given both where hold:{name} is 0 and where it is 1. "
            "Give each reagent a dose: column under its own name."
        )
    for row in rows:
        if _dose(row, gene) and _hold(row, gene) == "?":
            yield f"{row.place}: hold:{name} is blank beside a dose. Give 0 for off, or 1 for on."
        elif gene not in (row.doses or ()) and _hold(row, gene) in ways:
            yield f"{row.place}: dose:{name} is blank beside a hold. Give the dose, or 0 for none."


def _freed(row: Result, gene: int, ways: Collection[str]) -> Result:
    """A reagent holds nothing at a dose of 0."""
    return _holding(row, gene, "?") if _hold(row, gene) in ways and not _dose(row, gene) else row


def _as_node(row: Result, gene: int) -> Result:
    dosed = replace(row, doses={**(row.doses or {}), gene: _dose(row, gene)})
    return _holding(dosed, gene, "1" if _dose(row, gene) else "0")


def _holding(row: Result, gene: int, value: str) -> Result:
    held = row.held or "?" * len(row.after)
    held = held[:gene] + value + held[gene + 1 :]
    return replace(row, held=held if held.strip("?") else "")


def _hold(row: Result, gene: int) -> str:
    return row.held[gene] if row.held else "?"


def _dose(row: Result, gene: int) -> float:
    return (row.doses or {}).get(gene, 0.0)
