"""The `.bnet` format: one `gene, rule` line for each gene."""

import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from ableloop.logic.errors import InputError
from ableloop.logic.expression import (
    BARE,
    CONSTANTS,
    PLAIN_NAME,
    QUOTED,
    Expression,
    parse_expression,
    unquoted,
)
from ableloop.logic.formats.files import read_text, write_atomically
from ableloop.logic.formats.models.aliases import alias_in, comments, identifiers
from ableloop.logic.genes import checked_genes
from ableloop.logic.network import Network

_HEADER = re.compile(r"targets?\s*,\s*(factors?|functions?)\s*(,\s*probabilities\s*)?(#.*)?", re.I)
_TARGET = re.compile(rf"({QUOTED}|{BARE})\s*,")


def read_bnet(path: str | PathLike[str]) -> Network:
    """Read a model. A gene with no rule is an input, and keeps its value."""
    return parse_bnet(read_text(Path(path)), source=str(path))


def parse_bnet(text: str, source: str = "model") -> Network:
    """Read a model from text. `source` names it in errors."""
    reader = _Reader()
    expressions: list[Expression] = []
    number = 0
    try:
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            reader.declare(number, line.strip())
        for number, rule in reader.rules:  # noqa: B007 (the error below reports `number`)
            expressions.append(parse_expression(rule, reader.position_of))
    except InputError as error:
        raise InputError(f"{source}, line {number}: {error}") from None
    if not expressions:
        raise InputError(f"{source} has no rules. Write one `gene, rule` line for each gene.")
    expressions += [Expression((gene,)) for gene in range(len(expressions), len(reader.positions))]
    try:
        return Network(
            tuple(reader.aliases.get(n, n) for n in reader.positions), tuple(expressions)
        )
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


class _Reader:
    """Numbers the genes: first those with a rule, then inputs as they are met."""

    def __init__(self) -> None:
        self.positions: dict[str, int] = {}
        self.aliases: dict[str, str] = {}
        self.rules: list[tuple[int, str]] = []

    def declare(self, number: int, line: str) -> None:
        self.aliases |= alias_in(line)
        if not line or line.startswith("#") or (not self.rules and _HEADER.fullmatch(line)):
            return
        target = _TARGET.match(line)
        if target is None:
            raise InputError(f"expected `gene, rule` but found {line[:40]!r}.")
        if target[1].lower() in CONSTANTS:
            raise InputError(f'{target[1]} is a constant. For a gene, write "{target[1]}".')
        (name,) = checked_genes([unquoted(target[1])])
        if name in self.positions:
            earlier = self.rules[self.positions[name]][0]
            raise InputError(f"{name} already has a rule on line {earlier}. Keep one of them.")
        self.positions[name] = len(self.positions)
        self.rules.append((number, line[target.end() :]))

    def position_of(self, token: str) -> int:
        name = unquoted(token)
        if name not in self.positions:
            # `A+B` or `~A` is far more often another dialect's operator than an input's name.
            if token == name and not PLAIN_NAME.fullmatch(name):
                raise InputError(
                    f"cannot read {name[:40]!r}. Rules use only !, & and |; "
                    "if this is a gene, put it in double quotes."
                )
            self.positions[checked_genes([name])[0]] = len(self.positions)
        return self.positions[name]


def format_bnet(
    genes: Sequence[str],
    expressions: Sequence[Expression | None],
    remarks: Mapping[str, str] | None = None,
) -> str:
    """Write rules, each below its gene's remark. A gene whose rule is None gets no line."""
    names = identifiers(genes)
    lines = ["targets, factors"]
    for gene, name, expression in zip(genes, names, expressions, strict=True):
        lines += comments(gene, name, (remarks or {}).get(gene))
        if expression is not None:
            lines.append(f"{name}, {expression.text(names)}")
    return "\n".join(lines) + "\n"


def write_bnet(network: Network, path: str | PathLike[str]) -> None:
    write_atomically(Path(path), format_bnet(network.genes, network.expressions).encode())
