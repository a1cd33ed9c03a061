"""The time points of a table: one to a row, one to a column, or one value to a row."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from ableloop.logic.errors import InputError
from ableloop.logic.formats.tables.cells import Row, complaint, fault_of, is_value
from ableloop.logic.formats.tables.numbers import is_number
from ableloop.logic.formats.tables.times import is_time, is_time_header
from ableloop.logic.genes import checked_genes
from ableloop.logic.records.results import NOTE, Skipped

_NUMBERED = r"(?:[ _.]?(?:id|name|no\.?|number|#))?"
_ROLES = {
    "series": rf"(series|trajectory|run|rep|(\w+[ _.])?replicate|experiment|condition){_NUMBERED}",
    "label": rf"id|(sample|well|plate|batch|cell[ _.]?line|strain|donor|mouse|group){_NUMBERED}",
    "note": r"notes?|comments?|remarks?|date|operator|description",
    "name": rf"(genes?|name|node|variable|target|protein|symbol|gene[ _.]symbol){_NUMBERED}",
    "value": r"value|level|state|expression",
}
_COUNTED = re.compile(r"(\D*)\d+")


class Point(NamedTuple):
    place: str
    series: tuple[str, ...]
    time: str | None
    cells: dict[str, str]


class Layout:
    """`genes` are any that the caller knows of: a column of that name is never anything else."""

    def __init__(self, names: list[str], rows: list[Row], genes: Collection[str]) -> None:
        self.names, self.rows = names, rows
        self.roles = [
            "gene" if name in genes else self._role(at, name) for at, name in enumerate(names)
        ]
        if not names[0] and (self._has_cells(0) or self._heads_times(1)):
            self.roles[0] = self._unnamed_role()
        elif self.roles[0] == "gene" and len(names) > 1 and self._heads_times(1):
            self.roles[0] = "name"
        for at in self._all("time")[1:]:
            self.roles[at] = "gene" if len(names[at]) < 3 else "note"
        self._series = self._all("series")

    def points(self) -> list[Point]:
        if not self._all("name") or not self._lists_genes(self._all("name")[0]):
            return list(self._one_to_a_row())
        if self._all("value"):
            return list(self._one_value_to_a_row())
        return list(self._one_to_a_column())

    def unused(self) -> list[Skipped]:
        """Complete once the points have been read."""
        notes = (at for at in self._all("note") if self.names[at] or self._has_cells(at))
        return [(f"column {self.names[at] or at + 1!r}", NOTE) for at in notes]

    def _role(self, at: int, name: str) -> str:
        if not name or name.startswith("Unnamed: "):  # what pandas calls a blank header
            return "note"
        if at > 1 and len(name) <= 3 and name.lower() not in ("rep", "day"):
            return "gene"  # such as `t` or `run`
        if is_time_header(name):
            return "time"
        role = next((r for r, words in _ROLES.items() if re.fullmatch(words, name, re.I)), "gene")
        if role != "label":
            return role
        if at == 0 and self._heads_times(1):
            return "name"
        # A sample that was measured at several times is a series, but a row's own name is not.
        return "series" if 0 < len(set(self._column(at)) - {""}) < len(self.rows) else "note"

    def _unnamed_role(self) -> str:
        """The first column as R and pandas save it: times, row numbers or the genes' names."""
        labels, heads = self._column(0), [name for name in self.names[1:] if name]
        if "time" in self.roles or "value" in self.roles:
            return "note"
        if all(map(is_number, labels)) and not self._heads_times(1):
            return "time"
        if self._heads_times(1) or (_stem(heads) in ("V", "X") and not all(map(is_time, labels))):
            return "name"
        if all(map(is_time, heads)) != all(map(is_time, labels)):
            return "name" if all(map(is_time, heads)) else "time"
        if _stem(labels) and not _stem(heads):
            return "note"
        raise InputError(
            "genes may be its rows or its columns. Head the first column `gene`, `time` or `id`."
        )

    def _one_to_a_row(self) -> Iterator[Point]:
        genes, time = self._all("gene", "name", "value"), next(iter(self._all("time")), None)
        checked_genes(self.names[at] for at in genes)
        if time is None and _counts_up(self._column(genes[0])):
            raise InputError(
                f"column {self.names[genes[0]]!r} counts up, as no gene does. "
                "Head it `time` or `series`, or remove it."
            )
        for line, cells in self.rows:
            values = {self.names[at]: cells[at] for at in genes}
            label = self._label(line, cells)
            yield Point(f"line {line}", label, None if time is None else cells[time], values)

    def _one_value_to_a_row(self) -> Iterator[Point]:
        if not self._all("time") or len(self._all("value")) > 1:
            raise InputError("with one value to a row, it needs one `time` and one `value` column.")
        time, gene, value = (self._all(role)[0] for role in ("time", "name", "value"))
        self._demote(*self._all("gene"), *self._all("name")[1:])
        points: dict[object, Point] = {}
        for line, cells in self.rows:
            # No time can start over here, so even unlabelled rows are one series, in any order.
            new = Point(f"line {line}", self._label(line, cells) or ("",), cells[time], {})
            point = points.setdefault((new.series, cells[time].strip()), new)
            _add_once(point.cells, line, cells[gene], cells[value])
        yield from points.values()

    def _one_to_a_column(self) -> Iterator[Point]:
        if self._all("time") and all(map(is_time, self._column(self._all("time")[0])[:1])):
            raise InputError("it has `time` and `gene` columns. Head the read-outs `value`.")
        gene, *others = self._all("name")
        self._demote(*others)
        columns, blocks = self._all("gene", "time"), dict[tuple[str, ...], list[Row]]()
        times = _times_in([self.names[at] for at in columns])
        for line, cells in self.rows:
            blocks.setdefault(self._label(line, cells), []).append((line, cells))
        for label, block in blocks.items():
            for at, time in zip(columns, times, strict=True):
                point = Point(" ".join([*label, f"column {at + 1}"]), label, time, {})
                for line, cells in block:
                    _add_once(point.cells, line, cells[gene], cells[at])
                yield point

    def _label(self, line: int, cells: list[str]) -> tuple[str, ...]:
        for at in self._series:
            if fault_of(cells[at]) or (not cells[at].strip() and self._has_cells(at)):
                remedy = "Name the series on every row."
                raise InputError(f"line {line}: {complaint(self.names[at], cells[at], remedy)}")
        return tuple(filter(None, (cells[at].strip() for at in self._series)))

    def _heads_times(self, first: int) -> bool:
        """Whether the header is times from here on. Without more to go on, T1 and T2 are genes."""
        heads = [name for name in self.names[first:] if name]
        return bool(heads) and all(is_time(name) and not name[0].isalpha() for name in heads)

    def _lists_genes(self, at: int) -> bool:
        """Otherwise it is a gene that is called `Target`, say."""
        heads = [self.names[column] for column in self._all("gene")]
        return (bool(heads) and all(map(is_time, heads))) or not all(
            map(is_value, self._column(at))
        )

    def _demote(self, *columns: int) -> None:
        for at in columns:
            self.roles[at] = "note"

    def _all(self, *roles: str) -> list[int]:
        return [at for at, role in enumerate(self.roles) if role in roles]

    def _column(self, at: int) -> list[str]:
        return [cells[at].strip() for _, cells in self.rows]

    def _has_cells(self, at: int) -> bool:
        return any(cells[at].strip() for _, cells in self.rows)


def is_name_header(name: str) -> bool:
    """Whether it heads a column of genes' names."""
    return bool(re.fullmatch(_ROLES["name"], name.strip(), re.I))


def _add_once(cells: dict[str, str], line: int, gene: str, cell: str) -> None:
    if not gene.strip() or fault_of(gene):
        raise InputError(f"line {line}: {complaint('the gene', gene, 'Name it on every row.')}")
    if gene.strip() in cells:
        raise InputError(f"line {line}: {gene} has a second row. Add a `series` column.")
    cells[gene.strip()] = cell


def _stem(labels: list[str]) -> str | None:
    """The `V` of V1, V2, V3."""
    stems = {found and found[1] for found in map(_COUNTED.fullmatch, labels)}
    return stems.pop() if len(stems) == 1 else None


def _times_in(heads: list[str]) -> list[str]:
    return [head.removeprefix(stem) for head in heads] if (stem := _stem(heads)) else heads


def _counts_up(cells: list[str]) -> bool:
    """Whether they are whole numbers that only rise evenly, stand still, or start over."""
    if len(set(cells)) < 3 or not all(cell.isdecimal() and len(cell) < 20 for cell in cells):
        return False
    numbers = list(map(int, cells))
    rises = {b - a for a, b in pairwise(numbers) if b not in (a, numbers[0])}
    return len(rises) == 1 and min(rises) > 0
