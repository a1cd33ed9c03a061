"""Prior knowledge, from a SIF file, a table or a mapping."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from ableloop.logic.errors import InputError
from ableloop.logic.expression import parse_expression, unquoted
from ableloop.logic.formats.files import read_text
from ableloop.logic.formats.tables.grids import read_grid
from ableloop.logic.genes import GeneFinder
from ableloop.logic.records.knowledge import Knowledge, Sign, known_rule

Prior = Mapping[str, Knowledge | Mapping[str, Any]] | str | PathLike[str]


_SIGNS: dict[str, Sign] = {
    **dict.fromkeys(
        ("+", "1", "+1", "1?", "->", "activates", "activation", "activator", "positive"), "+"
    ),
    **dict.fromkeys(
        ("-", "-1", "-1?", "-|", "inhibits", "inhibition", "inhibitor", "negative"), "-"
    ),
    **dict.fromkeys(("", "?", "0", "unknown", "regulates", "0?"), "?"),
}
_REQUIRED = dict.fromkeys(("1", "yes", "true", "known", "required"), True) | dict.fromkeys(
    ("", "0", "no", "false", "possible", "optional", "allowed"), False
)
_COLUMNS = {"regulator": "source", "gene": "target", "certainty": "required"}
_GATE = re.compile(r"and\d+", re.I)


def checked_prior(prior: object, genes: Sequence[str]) -> dict[str, Knowledge]:
    """From a file's path, or from a mapping of genes to the fields of `Knowledge`."""
    if isinstance(prior, str | PathLike):
        return read_prior(prior, genes)
    if not prior:
        return {}
    try:
        checked = TypeAdapter(dict[str, Knowledge]).validate_python(prior)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"prior, at {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    find = GeneFinder(genes)
    for name, known in checked.items():
        for gene in {name, *known.regulators, *known.required} - {"*"}:
            find(gene)
        if known.rule is not None:
            known_rule(known.rule, find)
    return {genes[find(name)]: known for name, known in checked.items()}


class _Line(NamedTuple):
    number: int
    target: str
    source: str = ""
    sign: str = ""
    required: str = ""
    rule: str = ""


def read_prior(path: str | PathLike[str], genes: Sequence[str]) -> dict[str, Knowledge]:
    """A gene that is never a target may have any regulators."""
    path, find = Path(path), GeneFinder(genes)
    found: dict[str, dict[str, Any]] = {}
    for line in _lines(path, set(genes)):
        try:
            entry = found.setdefault(genes[find(line.target)], {"regulators": {}, "required": ()})
            if line.rule:
                known_rule(line.rule, find)
                if entry.setdefault("rule", line.rule) != line.rule:
                    raise InputError(f"{line.target} already has another rule. Keep one.")
            if line.source or not line.rule:
                _add_edge(
                    entry, line.source if line.source == "*" else genes[find(line.source)], line
                )
        except InputError as error:
            raise InputError(f"{path}, line {line.number}: {error}") from None
    if not found:
        raise InputError(f"{path} names no regulator and no rule. Check the file, or leave it out.")
    return {gene: Knowledge(**entry) for gene, entry in found.items()}


def prior_genes(path: str | PathLike[str]) -> list[str]:
    """Every gene that a prior names, in its order."""
    names: dict[str, None] = {}

    def note(token: str) -> int:
        names[unquoted(token)] = None
        return 0

    for line in _lines(Path(path), set()):
        names |= dict.fromkeys([line.source, line.target])
        with suppress(InputError):  # `read_prior` reports it, with the line
            parse_expression(line.rule, note)
    return [name for name in names if name not in ("", "*")]


def _lines(path: Path, genes: set[str]) -> Iterator[_Line]:
    return _sif_lines(path, genes) if path.suffix.lower() == ".sif" else _table_lines(path)


def _add_edge(entry: dict[str, Any], source: str, line: _Line) -> None:
    sign = _SIGNS.get(re.sub(r"[.,]0+$", "", line.sign.lower().replace("\N{MINUS SIGN}", "-")))
    if sign is None:
        raise InputError(f"the sign is {line.sign!r}. Use +, - or a blank (in SIF: 1, -1 or 0).")
    if line.required.lower() not in _REQUIRED:
        raise InputError(f"`required` is {line.required!r}. Use yes, no or a blank.")
    entry["regulators"][source] = sign if entry["regulators"].get(source, sign) == sign else "?"
    if _REQUIRED[line.required.lower()] and source not in entry["required"]:
        entry["required"] += (source,)


def _table_lines(path: Path) -> Iterator[_Line]:
    def roles(cells: list[str]) -> list[str]:
        return [_COLUMNS.get(cell.lower(), cell.lower()) for cell in cells]

    grid = read_grid(
        path,
        lambda cells: "target" in roles(cells) and bool({"source", "rule"} & set(roles(cells))),
        "the columns source, target and optionally sign, required and rule",
    )
    names = roles(grid.header[1])
    for number, cells in grid.body:
        if any(map(str.strip, cells[len(names) :])):
            raise InputError(f"{path}, line {number} has more cells than the header. Mend it.")
        row = {n: c.strip() for n, c in zip(names, cells, strict=False) if n in _Line._fields[1:]}
        if any(row.values()):
            yield _Line(number, **{"target": "", **row})


def _sif_lines(path: Path, genes: set[str]) -> Iterator[_Line]:
    """`source sign target...`. The inputs of a gate (`and1`...) pass on to its targets."""
    lines = []
    for number, text in enumerate(re.split(r"\r\n?|\n", read_text(path)), 1):
        words = [word.strip() for word in text.split("\t" if "\t" in text.strip() else None)]
        words = list(filter(None, words))
        if text.strip() in genes or (text.lstrip().startswith("#") and words[0] not in genes):
            continue
        if len(words) == 2:
            raise InputError(f"{path}, line {number}: expected `source sign target`.")
        lines += [_Line(number, target, words[0], words[1]) for target in words[2:]]
    gates: dict[str, list[_Line]] = {}
    for line in lines:
        if _GATE.fullmatch(line.target) and line.target not in genes:
            gates.setdefault(line.target, []).append(line)
    for line in (line for line in lines if line.target not in gates):
        if line.source not in gates:
            yield line
        for inlet in gates.get(line.source, ()):
            kept = _SIGNS.get(line.sign) == "+"
            yield inlet._replace(target=line.target, sign=inlet.sign if kept else "?")
