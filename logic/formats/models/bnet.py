"""The `.bnet` format: one `gene, rule` line for each gene, or BooleanNet's `gene* = rule`."""

import logging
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
    XOR,
    Expression,
    unquoted,
)
from ableloop.logic.formats.files import read_users_text, write_atomically
from ableloop.logic.formats.models.aliases import alias_in, comments, identifiers
from ableloop.logic.formula import expression_of
from ableloop.logic.genes import checked_genes
from ableloop.logic.network import Network
from ableloop.logic.parsing import parse_expression

_HEADER = re.compile(r"targets?\s*,\s*(factors?|functions?)\s*(,\s*probabilities\s*)?(#.*)?", re.I)
_TARGET = re.compile(rf"({QUOTED}|{BARE})\s*,")
_NAME = rf"{QUOTED}|{PLAIN_NAME.pattern}"
_STARRED = re.compile(rf"(?:(?P<rank>\d+)\s*:\s*)?(?P<gene>{_NAME})\s*\*\s*=")
_START = re.compile(rf"((?:(?:{_NAME})\s*=\s*)+)(?:true|false|random)\s*(#.*)?", re.I)
_CERTAIN = re.compile(r",\s*1(\.0*)?\s*(#.*)?$")
_WIDEST_SPELLED_OUT = 10


def read_bnet(path: str | PathLike[str]) -> Network:
    """Read a model. A gene with no rule is an input, and keeps its value."""
    return parse_bnet(read_users_text(Path(path)), source=str(path))


def parse_bnet(text: str, source: str = "model", *, xor_first: bool = False) -> Network:
    """Read a model from text. `source` names it in errors."""
    reader = _Reader()
    expressions: list[Expression] = []
    number = 0
    try:
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            reader.declare(number, line.strip())
        for number, rule in reader.rules:  # noqa: B007 (the error below reports `number`)
            expressions.append(
                parse_expression(rule, reader.position_of, reader.is_gene, xor_first=xor_first)
            )
    except InputError as error:
        raise InputError(f"{source}, line {number}: {error}") from None
    if not expressions:
        raise InputError(f"{source} has no rules. Write one `gene, rule` line for each gene.")
    if reader.started:
        note = f"{source}: the starting values of {len(reader.started)} genes were not used."
        logging.getLogger("ableloop").warning(note)
    for name in reader.started:
        reader.positions.setdefault(name, len(reader.positions))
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
        self.started: dict[str, None] = {}
        self._ranks: set[int] = set()
        self._has_probabilities = False

    def declare(self, number: int, line: str) -> None:
        self.aliases |= alias_in(line)
        if not line or line.startswith("#"):
            return
        if not self.rules and (header := _HEADER.fullmatch(line)):
            self._has_probabilities = bool(header[2])
        elif target := _TARGET.match(line):
            rule = line[target.end() :]
            self._add(
                number, target[1], _CERTAIN.sub("", rule) if self._has_probabilities else rule
            )
        elif target := _STARRED.match(line):
            self._ranks.add(int((target["rank"] or "1")[:9]))
            if len(self._ranks) > 1:
                raise InputError(
                    "ranks update genes in turn, but here all update at once. Drop them."
                )
            self._add(number, target["gene"], line[target.end() :])
        elif start := _START.fullmatch(line):
            self.started |= dict.fromkeys(map(unquoted, re.findall(_NAME, start[1])))
        else:
            raise InputError(f"expected `gene, rule` or `gene* = rule` but found {line[:40]!r}.")

    def is_gene(self, name: str) -> bool:
        return name in self.positions

    def _add(self, number: int, token: str, rule: str) -> None:
        if token.lower() in CONSTANTS:
            raise InputError(f'{token} is a constant. For a gene, write "{token}".')
        (name,) = checked_genes([unquoted(token)])
        if name in self.positions:
            earlier = self.rules[self.positions[name]][0]
            raise InputError(f"{name} already has a rule on line {earlier}. Keep one of them.")
        self.positions[name] = len(self.positions)
        self.rules.append((number, rule))

    def position_of(self, token: str) -> int:
        name = unquoted(token)
        if name not in self.positions:
            if self._ranks and token == "Random":
                raise InputError("a rule cannot be Random. Write one that genes decide.")
            # `A+B` or `A*B` is far more often another dialect's operator than an input's name.
            if token == name and not PLAIN_NAME.fullmatch(name):
                raise InputError(
                    f"cannot read {name[:40]!r}. Write rules with !, & and |; "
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
            lines.append(f"{name}, {_spelled_out(expression).text(names)}")
    return "\n".join(lines) + "\n"


def _spelled_out(expression: Expression) -> Expression:
    """Few tools read XOR and sums, so they are kept only where !, & and | would take too long."""
    if min(expression.program) <= XOR and len(expression.genes) <= _WIDEST_SPELLED_OUT:
        return expression_of(expression.rule())
    return expression


def write_bnet(network: Network, path: str | PathLike[str]) -> None:
    write_atomically(Path(path), format_bnet(network.genes, network.expressions).encode())
