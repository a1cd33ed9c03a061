"""The request sheet, which is also the template for the results."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ableloop.logic.errors import needs_extra
from ableloop.logic.formats.tables.grids import write_grid
from ableloop.logic.formats.tables.headers import LAYOUT_COLUMNS
from ableloop.logic.records.queries import Query

if TYPE_CHECKING:
    from pandas import DataFrame


def write_sheet(path: Path, queries: Sequence[Query], genes: Sequence[str]) -> None:
    write_grid(path, _rows(queries, genes))


def sheet_frame(queries: Sequence[Query], genes: Sequence[str]) -> "DataFrame":
    with needs_extra("notebook"):
        from pandas import DataFrame
    header, *rows = _rows(queries, genes)
    return DataFrame([[None if x == "" else x for x in row] for row in rows], columns=header)


def _rows(queries: Sequence[Query], genes: Sequence[str]) -> list[Sequence[str | int]]:
    """Every gene's name follows a prefix, so no spreadsheet takes it for a formula or a date."""
    limited = any(query.condition for query in queries)
    layout = [column for column in LAYOUT_COLUMNS if limited or column != "do"]
    starts = [f"before:{gene}" for gene in genes]
    if any(query.kind == "endpoint" for query in queries):
        starts = ["kind", *(f"hold:{gene}" for gene in genes), *starts]
    blanks = [*(f"after:{gene}" for gene in genes), "outcome"]
    # With instructions to follow, the whole starting state is only for the record, and goes last.
    header = ["id", *layout, *(blanks + starts if limited else starts + blanks)]
    rows: list[Sequence[str | int]] = [header]
    for query in queries:
        cells = {column: getattr(query, column) for column in ("id", "kind", *layout)}
        cells |= {f"hold:{gene}": int(value) for gene, value in query.held.items()}
        cells |= {f"before:{gene}": int(value) for gene, value in query.before.items()}
        rows.append([cells.get(column, "") for column in header])
    return rows
