"""Any file of results for a campaign. Rows without an id keep a `Spot`, for it to look up."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import naming
from ableloop.logic.formats.plates import lists, names
from ableloop.logic.formats.plates.instruments import read_export
from ableloop.logic.formats.plates.maps import read_maps
from ableloop.logic.formats.plates.readouts import PlateFile, genes_by_channel
from ableloop.logic.formats.tables import delimited, experiments, headers, midas
from ableloop.logic.formats.tables.cells import Row
from ableloop.logic.formats.tables.grids import WORKBOOKS, NoHeaderError, read_grid
from ableloop.logic.records.results import Result, Results

Genes = str | Sequence[str] | None
"""The gene that was read, or several. Each may be written `CHANNEL=GENE`."""

_EXPECTED = (
    "the columns id and after:GENE, as in a sheet; or well and after:GENE; or well, gene and "
    "value; or a grid with columns 1, 2, 3... and rows A, B, C.."
)
_BY_SAMPLE = "other"


def read_results(
    path: str | PathLike[str], genes: Sequence[str], plate: str | None = None, gene: Genes = None
) -> Results:
    """A sheet, a table by well or sample, a plate's grid or an instrument's export."""
    path, given = Path(path), [gene] if isinstance(gene, str) and gene else list(gene or ())
    try:
        results = _table(path, genes)
    except NoHeaderError:
        if (file := _plate_file(path, genes)) is None:
            raise
        with naming(path):
            results = _results_of(file, path, genes, given)
    else:
        if given:
            raise InputError(f"{path} names its genes itself. Leave out --gene.")
    with naming(path):
        return _on_plate(results, (plate or "").strip(), path.stem)


def _is_header(cells: list[str]) -> bool:
    return headers.is_header(cells, lists.is_keyed(lists.roles_of(cells))) or midas.is_header(cells)


def _table(path: Path, genes: Sequence[str]) -> Results:
    grid = read_grid(path, _is_header, _EXPECTED)
    midas.refuse(path, grid.header[1])
    table = experiments.results_of(grid, str(path), genes)
    if any(row.id for row in table.rows):
        return table
    columns = {role: grid.header[1][at] for role, at in lists.roles_of(grid.header[1]).items()}
    keys = {r: name for r, name in columns.items() if r in lists.KEYS and name.lower() != "id"}
    rows = [_spotted(row, keys) for row in table.rows]
    used = {f"column {name!r}" for name in keys.values() if any(row.spot for row in rows)}
    return replace(table, rows=rows, skipped=[s for s in table.skipped if s[0] not in used])


def _spotted(row: Result, keys: dict[str, str]) -> Result:
    """A row that says what was set is an experiment of the user's own, unless it is a sheet's."""
    notes = {name.lower() for name in row.notes}
    own = (row.before.strip("=") or row.held or "do" in notes) and "campaign" not in notes
    spot = lists.spot_in({role: row.notes.get(name, "") for role, name in keys.items()})
    if own or not (spot.well or spot.sample):
        return row
    kept = {name: text for name, text in row.notes.items() if name not in keys.values()}
    return replace(row, spot=spot, notes=kept)


def _plate_file(path: Path, genes: Sequence[str]) -> PlateFile | None:
    if path.suffix.lower() in WORKBOOKS:
        return _from_sheets(path, dict(_worksheets(path)), genes, PlateFile())
    lines = delimited.read_lines(path)
    with naming(path):
        if export := read_export("".join(lines), genes):
            return export
    for separator in sorted(delimited.SEPARATORS, key="\t;,|".index):
        split = delimited.split_rows(path, lines, separator)
        rows = [row for row in split if any(map(str.strip, row[1]))]
        if file := _from_sheets(path, {"": rows}, genes, PlateFile(separator=separator)):
            width = max(len(cells) for _, cells in rows)
            list(delimited.unswallowed(path, iter(rows), separator, width))
            return file
    return None


def _worksheets(path: Path) -> Iterator[tuple[str, list[Row]]]:
    from ableloop.logic.formats.tables.workbooks import read_worksheets  # openpyxl is slow to load

    for name, sheet in read_worksheets(path).items():
        yield name, [row for row in sheet.top() if any(map(str.strip, row[1]))]


def _from_sheets(
    path: Path, sheets: dict[str, list[Row]], genes: Sequence[str], file: PlateFile
) -> PlateFile | None:
    """A qPCR machine's workbook has its results on a sheet of that name, among other lists."""
    wanted, found = [n for n in sheets if n.lower() == "results"] or list(sheets), []
    with naming(path):
        for name in wanted:
            rows = sheets[name]
            if read_maps(rows, name, genes, file) or lists.read_list(rows, name, genes, file):
                found.append(name)
    file.skipped += [(f"sheet {name!r}", "not the results") for name in sheets if name not in found]
    return file if found else None


def _results_of(file: PlateFile, path: Path, genes: Sequence[str], given: list[str]) -> Results:
    if not file.channels():
        raise InputError("it has no values. Check that it was saved after the read.")
    chosen = genes_by_channel(file, genes, given, path.stem)
    rows = list(file.rows(chosen, genes))
    remarks = [
        f"The values{f' of {channel!r}' * bool(channel)} were taken for {genes[at]}."
        for channel, at in chosen.items()
        if channel != genes[at]
    ]
    return Results(genes, rows, str(path), file.skipped, remarks=remarks)


def _on_plate(results: Results, given: str, name: str) -> Results:
    """The plate that the user gave, or else the one in the file's name."""
    spots = [row.spot for row in results.rows if row.spot]
    if not spots:
        if given:
            raise InputError("its rows have ids, so it needs no plate. Leave out --plate.")
        return results
    if given.lower() == _BY_SAMPLE:
        rows = [
            replace(r, spot=r.spot and r.spot._replace(plate="", well="")) for r in results.rows
        ]
        return replace(results, rows=rows, skipped=[*results.skipped, ("wells", "another plate's")])
    named = names.plates_in(name, results.genes)
    if given or len(named) == 1:
        return replace(results, plate=names.plate_of(given or named.pop()))
    if named and not all(spot.plate or names.is_id(spot.sample) for spot in spots):
        raise InputError("its name has several plates in it. Say which it is, with --plate.")
    return results
