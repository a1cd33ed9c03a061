"""pandas DataFrames, read by the same code as files. pandas is never imported for reading."""

from collections.abc import Sequence
from typing import Any

from ableloop.logic.errors import InputError
from ableloop.logic.formats.tables import headers
from ableloop.logic.formats.tables.cells import cell_of
from ableloop.logic.formats.tables.experiments import results_of
from ableloop.logic.formats.tables.grids import Grid
from ableloop.logic.records.results import Results

SOURCE = "DataFrame"


def is_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "to_numpy")


def read_frame(frame: Any, genes: Sequence[str] | None = None) -> Results:
    """With the columns of a sheet; or with a column for each gene that was read, and ids.

    The ids are the column `id`, or else an index of text.
    """
    names = [str(name).strip() for name in frame.columns]
    if "id" not in map(str.lower, names) and frame.index.inferred_type == "string":
        frame, names = frame.reset_index(allow_duplicates=True), ["id", *names]
    if genes and not headers.is_header(names):
        names = [
            n if n.lower() in headers.FIELDS and n not in genes else f"after:{n}" for n in names
        ]
    if not headers.is_header(names):
        raise InputError(
            f"Give the {SOURCE} {headers.EXPECTED}, or ids and a column for each gene."
        )
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    body = ((line, list(map(cell_of, row))) for line, row in enumerate(cells, 2))
    return results_of(Grid([], (1, names), body), SOURCE, genes)


def gene_columns(frame: Any, label: str, genes: Sequence[str]) -> Any:
    """The frame's values with the columns in the order of `genes`. Anything else is unchanged."""
    if not is_frame(frame):
        return frame
    if frame.columns.inferred_type == "string":
        frame = frame.set_axis(gene_names(frame), axis=1)
        if sorted(frame.columns) != sorted(genes):
            odd = sorted({*frame.columns} ^ {*genes})[:3] or "repeated"
            raise InputError(
                f"The columns of `{label}` must be the genes, but these differ: {odd}."
            )
        frame = frame[list(genes)]
    return frame.astype(object).where(frame.notna(), float("nan")).to_numpy()


def gene_names(frame: Any) -> list[str]:
    return [str(name).removeprefix("before:").removeprefix("after:") for name in frame.columns]
