"""Tables of log2 fold changes: a row for each perturbation, or for each perturbation and gene."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import naming
from ableloop.logic.formats.tables import headers, midas
from ableloop.logic.formats.tables.grids import Grid
from ableloop.logic.formats.tables.numbers import Numbers
from ableloop.logic.formats.tables.screen_groups import Group, Measured, Screen, screen_of
from ableloop.logic.formats.tables.screen_labels import Labels
from ableloop.logic.records.results import NOTE, Skipped

_PERTURBATION = re.compile(r"perturbation|perturbed(gene)?|knock(out|down)|guide|sgrna|ko")
_GENE = re.compile(r"gene(name|symbol|id)?|readout|feature|names")
_CHANGE = re.compile(r"(avg)?(log2?(fc|foldchanges?)|lfc)")
_BLANKS = {"", "?", "na", "nan", "n/a", "#n/a"}

_Entry = tuple[int, str, str, str]
"""A line, a perturbation's label, a gene, and the text of its change."""


def is_header(cells: Sequence[str]) -> bool:
    if headers.is_header(list(cells)) or midas.is_header(list(cells)) or len(cells) < 2:
        return False
    return None not in _long_columns(cells) or _place(_PERTURBATION, cells) == 0


def screen_in(grid: Grid, source: str, genes: Sequence[str] | None) -> Screen:
    """The controls are 0 by definition. Guides against the same genes are averaged."""
    with naming(source):
        skipped = grid.skipped()
        entries = list(_entries(grid, skipped))
        names = list(dict.fromkeys(gene for _, _, gene, _ in entries))
        reader = Labels({name: name for name in names}, "control")
        targets = {label: reader.targets(label) for label in dict.fromkeys(e[1] for e in entries)}
        skipped += [
            (label or "a blank", "no perturbation") for label, x in targets.items() if not x
        ]
        row = {own: at for at, own in enumerate(dict.fromkeys(filter(None, targets.values())), 1)}
        if not row:
            raise InputError("it names no perturbation. Give a row for each.")
        column = {name: at for at, name in enumerate(names)}
        sums, counts = np.zeros((2, len(row) + 1, len(names)))
        for (_, label, gene, _), change in zip(entries, _changes(entries, grid), strict=True):
            if (own := targets[label]) and not np.isnan(change):
                sums[row[own], column[gene]] += change
                counts[row[own], column[gene]] += 1
        counts[0] = 1
        groups = [Group("+".join(own) or "control", own, {}) for own in [(), *row]]
        levels = sums / np.where(counts, counts, np.nan)
        remarks = ["The values were read as log2 fold changes, with each perturbed gene held off."]
        return screen_of(Measured(names, groups, levels), genes, source, skipped, remarks)


def _place(pattern: re.Pattern[str], cells: Sequence[str]) -> int | None:
    words = (re.sub(r"[\W_]", "", cell.lower()) for cell in cells)
    return next((at for at, word in enumerate(words) if pattern.fullmatch(word)), None)


def _long_columns(cells: Sequence[str]) -> list[int | None]:
    return [_place(pattern, cells) for pattern in (_PERTURBATION, _GENE, _CHANGE)]


def _entries(grid: Grid, skipped: list[Skipped]) -> Iterator[_Entry]:
    names = grid.header[1]
    label, gene, change = _long_columns(names)
    rows = grid.full_rows(skipped, len(names))
    if label is None or gene is None or change is None:
        if len(named := list(filter(None, names))) > len({*named}):
            raise InputError("two columns have the same name. Keep one.")
        for at in (at for at, name in enumerate(names) if not name):
            if any(cells[at].strip() for _, cells in rows):
                skipped.append((f"column {at + 1}", "no gene in its header"))
        for line, cells in rows:
            pairs = zip(names[1:], cells[1:], strict=False)
            yield from ((line, cells[0].strip(), name, text) for name, text in pairs if name)
        return
    used = label, gene, change
    skipped += [(f"column {name!r}", NOTE) for at, name in enumerate(names) if at not in used]
    for line, cells in rows:
        if not cells[gene].strip():
            raise InputError(f"line {line} names no gene. Name it on every row.")
        yield line, cells[label].strip(), cells[gene].strip(), cells[change]


def _changes(entries: Sequence[_Entry], grid: Grid) -> Iterator[float]:
    numbers = Numbers(grid.separator)
    for line, _, _, text in entries:
        numbers.survey(f"line {line}", [text])
    numbers.settle()
    for line, _, gene, text in entries:
        change = np.nan if text.strip().lower() in _BLANKS else numbers.value(text)
        if change is None:
            raise InputError(
                f"line {line}: {gene} is {text!r}. Give a log2 fold change or a blank."
            )
        yield change
