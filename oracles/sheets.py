"""The request sheet, which is also the template for the results."""

from collections.abc import Sequence
from pathlib import Path

from ableloop.logic.grids import write_grid
from ableloop.logic.queries import Query

LAYOUT_COLUMNS = ("plate", "well", "role", "why")


def write_sheet(path: Path, queries: Sequence[Query], genes: Sequence[str]) -> None:
    """Every gene's name follows a prefix, so no spreadsheet takes it for a formula or a date."""
    states = [f"{part}:{gene}" for part in ("before", "after") for gene in genes]
    rows: list[Sequence[str | int]] = [("id", *LAYOUT_COLUMNS, "campaign", *states, "outcome")]
    for query in queries:
        layout = (getattr(query, column) for column in LAYOUT_COLUMNS)
        before = (int(query.before[gene]) if gene in query.before else "" for gene in genes)
        rows.append((query.id, *layout, query.campaign, *before, *[""] * len(genes), ""))
    write_grid(path, rows)
