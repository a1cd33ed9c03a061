"""The statements in a prior's file, SIF or a table, before they meet any campaign's genes."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import read_users_text
from ableloop.logic.formats.prior_columns import SIGN_COLUMNS, Columns, is_header, sign_of
from ableloop.logic.formats.tables.grids import read_grid

_GATE = re.compile(r"and\d+", re.I)
_Row = tuple[int, list[str]]


class Line(NamedTuple):
    number: int
    target: str
    source: str = ""
    sign: str = ""
    required: str = ""
    rule: str = ""


class PriorFile:
    """Its `lines`, and in `unused` what else it holds. `genes` are always read as genes."""

    def __init__(self, path: Path, genes: Collection[str] = ()) -> None:
        self.path, self._genes = path, genes
        self.unused: dict[str, list[str]] = {}
        self.lines = list(self._sif() if path.suffix.lower() == ".sif" else self._table())
        for line in self.lines:
            if line.source == "*" and sign_of(line.sign) != "?":
                self._skip("lines' signs for *", line.number)

    def _skip(self, what: str, which: object) -> None:
        self.unused.setdefault(what, []).append(str(which))

    def _is_comment(self, cell: str) -> bool:
        return cell.startswith("#") and cell not in self._genes

    def _table(self) -> Iterator[Line]:
        expected = "the columns source, target and optionally sign, required and rule"
        grid = read_grid(self.path, is_header, expected)
        for number, cells in grid.above:
            if (text := "".join(cells).strip()) and not self._is_comment(text):
                self._skip("lines above the header", number)
        for place, reason in grid.outside:
            self._skip("parts of the workbook", f"{place} ({reason})")
        return self._under(grid.header[1], grid.body)

    def _under(self, header: Sequence[str], body: Iterable[_Row]) -> Iterator[Line]:
        rows = [(n, [c.strip() for c in cells]) for n, cells in body if "".join(cells).strip()]
        rows = [row for row in rows if not self._is_comment(row[1][0]) and row[1] != header]
        columns = Columns(header, [cells for _, cells in rows], str(self.path))
        for name in columns.unused:
            self._skip("columns", name)
        for number, cells in rows:
            if any(cells[len(header) :]):
                raise InputError(
                    f"{self.path}, line {number} has more entries than the header. Mend it."
                )
            try:
                line = Line(number, **columns.fields(cells))
            except InputError as error:
                raise InputError(f"{self.path}, line {number}: {error}") from None
            if not any(line[1:]):
                self._skip("lines with no gene", number)
            elif columns.is_undirected(cells):
                self._skip("lines whose edge has no direction", number)
                yield from (Line(number, gene, "*") for gene in (line.source, line.target))
            else:
                yield line

    def _sif(self) -> Iterator[Line]:
        """`source sign target...`, or under a header that gives another order, a table."""
        rows = list(self._sif_rows())
        first = rows[0][1] if rows else []
        if len(first) == 3 and first[1].lower() in SIGN_COLUMNS:
            rows = rows[1:]
        elif is_header(first) and not any(map(sign_of, first[1:2])):
            return self._under(first, rows[1:])
        lines = []
        for number, words in ((number, list(filter(None, words))) for number, words in rows):
            if len(words) == 2:
                raise InputError(f"{self.path}, line {number}: expected `source sign target`.")
            if len(words) == 1:
                self._skip("lines with no edge", number)
            lines += [Line(number, target, words[0], words[1]) for target in words[2:]]
        return self._through_gates(lines)

    def _sif_rows(self) -> Iterator[_Row]:
        for number, text in enumerate(re.split(r"\r\n?|\n", read_users_text(self.path)), 1):
            whole = "\t" in text.strip() or text.strip() in self._genes
            words = [word.strip() for word in text.strip().split("\t" if whole else None)]
            if words and not self._is_comment(words[0]):
                yield number, words

    def _through_gates(self, lines: list[Line]) -> Iterator[Line]:
        """The inputs of a gate (`and1`...) pass on to its targets."""
        gates: dict[str, list[Line]] = {}
        for line in lines:
            if _GATE.fullmatch(line.target) and line.target not in self._genes:
                gates.setdefault(line.target, []).append(line)
        for gate in sorted(gates.keys() - {line.source for line in lines}):
            self._skip("gates that lead nowhere", gate)
        for line in lines:
            if line.target in gates:
                if line.source in gates:
                    raise InputError(
                        f"{self.path}, line {line.number}: a gate feeds a gate. Merge them."
                    )
            elif line.source not in gates:
                yield line
            else:
                for inlet in gates[line.source]:
                    kept = sign_of(line.sign) == "+"
                    yield inlet._replace(target=line.target, sign=inlet.sign if kept else "?")
