"""Lists by well or sample: a value in each row, as from qPCR, or a gene in each column."""

import re
from collections.abc import Iterator, Sequence

from ableloop.logic.errors import InputError
from ableloop.logic.formats.plates.names import gene_called, spot_of
from ableloop.logic.formats.plates.readouts import PlateFile, Readout
from ableloop.logic.formats.tables.cells import CT, Row, states_ct
from ableloop.logic.formats.tables.headers import FIELDS
from ableloop.logic.genes import GeneFinder
from ableloop.logic.records.results import NOTE, Spot

KEYS = ("plate", "well", "row", "column", "sample")
"""The roles of the columns that say where a row is from."""
_ROLES = {
    "plate": ("plate", "plateid", "platename"),
    "well": ("wellposition", "wellid", "wellname", "well", "position", "pos"),
    "row": ("row", "wellrow"),
    "column": ("column", "col", "wellcolumn", "wellcol"),
    "sample": ("id", "samplename", "sample", "sampleid"),
    "target": ("targetname", "target", "gene", "genename", "detector", "analyte", "assay"),
    "dye": ("fluor", "reporter", "channel"),
    "omit": ("omit", "omitted"),
    "task": ("task", "content"),
}
"""The names that each kind of column goes by, the best first."""
_VALUES = re.compile(
    r"value|level|signal|reading|readout|result|measurement|expression|intensity|counts?|rq"
    r"|quantity|concentration|(od|abs|absorbance|fluorescence|luminescence|rfu|rlu)\d*"
)
_CONTROLS = re.compile(r"ntc|nrt|std|standard|(pos|neg) ctrl", re.I)
_NO_CQ = ("", "nan", "n/a")


def roles_of(names: list[str], genes: Sequence[str] = ()) -> dict[str, int]:
    """The position of each kind of column."""
    keys = [_key(name) * (name not in genes) for name in names]
    return {
        role: keys.index(name)
        for role, spellings in _ROLES.items()
        for name in reversed(spellings)
        if name in keys
    }


def is_keyed(roles: dict[str, int]) -> bool:
    return "well" in roles or "sample" in roles or {"row", "column"} <= roles.keys()


def spot_in(fields: dict[str, str]) -> Spot:
    """From a row's cells, by role."""
    well = fields.get("well", "")
    if "row" in fields and "column" in fields and not well[:1].isalpha():
        well = fields["row"] + fields["column"].removesuffix(".0")
    return spot_of(fields.get("plate", ""), well, fields.get("sample", ""))


def read_list(rows: list[Row], sheet: str, genes: Sequence[str], file: PlateFile) -> bool:
    """Add the list, which may be one `[section]` among others. False if there is none."""
    sections = [at for at, (_, cells) in enumerate(rows) if _is_section(cells)]
    results = (at for at in sections if rows[at][1][0].strip().lower() == "[results]")
    for start in range(next(results, 0), len(rows)):
        names = [cell.strip() for cell in rows[start][1]]
        if is_keyed(roles := roles_of(names, genes)) and (values := _values(names, roles, genes)):
            break
    else:
        return False
    _check_columns(names, genes)
    end = next((at for at in sections if at > start), len(rows))
    where = f"sheet {sheet!r}, " * bool(sheet)
    for part in filter(None, (rows[:start], rows[end:])):
        span = f"lines {part[0][0]} to {part[-1][0]}" if part[1:] else f"line {part[0][0]}"
        file.skipped.append((where + span, "not part of the results"))
    titled = not sections and any(states_ct(" ".join(cells)) for _, cells in rows[:start])
    table = _List(names, roles, values, titled, file)
    for line, cells in rows[start + 1 : end]:
        file.readouts += table.readouts(f"{where}line {line}", cells)
    used = {*roles.values(), *values}
    file.skipped += [(f"column {n!r}", NOTE) for at, n in enumerate(names) if n and at not in used]
    return True


def _check_columns(names: list[str], genes: Sequence[str]) -> None:
    """Refuse columns such as `hold:A`, which this reader would otherwise skip as notes."""
    for name in names:
        word = name.split(":")[0].strip().lower()
        if name not in genes and word in {"before", "hold", *FIELDS} - {"id"}:
            raise InputError(f"it has a column {name!r}, so name each gene's column after:GENE.")


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _is_section(cells: list[str]) -> bool:
    return bool(re.fullmatch(r"\[.+\]", cells[0].strip())) and not any(cells[1:])


def _values(names: list[str], roles: dict[str, int], genes: Sequence[str]) -> dict[int, str]:
    """The columns of values, each with its gene. The gene is blank if each row names its own."""
    free = {at: name for at, name in enumerate(names) if name and at not in roles.values()}
    if "target" not in roles:
        find = GeneFinder(genes)
        bare = {at: n if n in genes else CT.sub("", n).strip(" _-:.()") for at, n in free.items()}
        called = {at: gene_called(name, find) for at, name in bare.items()}
        if wide := {at: genes[gene] for at, gene in called.items() if gene is not None}:
            return wide
    cycles = [at for at, name in free.items() if CT.fullmatch(re.sub("value$", "", _key(name)))]
    plain = [at for at, name in free.items() if _VALUES.fullmatch(_key(name.split("(")[0]))]
    found = cycles[:1] or plain
    if len(found) > 1 and "target" in roles:
        listed = " and ".join(repr(names[at]) for at in found)
        raise InputError(f"{listed} could each hold the read-outs. Keep one.")
    return {at: names[at] * (len(found) > 1) for at in found}


class _List:
    def __init__(
        self,
        names: list[str],
        roles: dict[str, int],
        values: dict[int, str],
        titled: bool,
        file: PlateFile,
    ) -> None:
        self._names, self._roles, self._values, self._file = names, roles, values, file
        self._ct = {
            at for at, gene in values.items() if titled or states_ct(names[at].replace(gene, ""))
        }
        # Bio-Rad's software gives a well that never amplified a Cq of NaN, N/A or a blank.
        self._is_cfx = "dye" in roles and _key(names[roles["dye"]]) == "fluor"

    def readouts(self, place: str, cells: list[str]) -> Iterator[Readout]:
        cut = min(self._values) < len(cells) <= max(self._values)
        if cut or any(map(str.strip, cells[len(self._names) :])):
            raise InputError(f"{place} has {len(cells)} entries, not {len(self._names)}. Mend it.")
        cells = cells + [""] * (len(self._names) - len(cells))
        fields = {role: cells[at].strip() for role, at in self._roles.items()}
        if reason := self._reason_to_skip(cells, fields):
            self._file.skipped.append((place, reason))
            return
        self._file.targets |= {fields.get("target", "")} - {""}
        for at, gene in self._values.items():
            channel = gene or fields.get("target") or fields.get("dye", "")
            ct, cell = at in self._ct, cells[at]
            cell = "No Cq" if ct and self._is_cfx and cell.strip().lower() in _NO_CQ else cell
            yield Readout(place, spot_in(fields), channel, cell, ct)

    def _reason_to_skip(self, cells: list[str], fields: dict[str, str]) -> str:
        if [cell.strip() for cell in cells] == self._names:
            return "the header again"
        if fields.get("omit", "").lower() in ("true", "yes", "1"):
            return "marked as omitted"
        if _CONTROLS.match(fields.get("task", "")):
            return "a standard or control of the assay"
        if not any(spot_in(fields)[1:3]):
            return "no well or sample"
        return "" if self._is_cfx or any(cells[at].strip() for at in self._values) else "no value"
