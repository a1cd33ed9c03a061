"""Boolean expressions of any width, as flat postfix programs.

Published rules reach 57 regulators and nest thousands deep, so nothing here recurses, and only
`rule` builds a truth table.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from ableloop.logic.errors import InputError
from ableloop.logic.rule import Rule, all_rows, input_columns

NOT, AND, OR, FALSE, TRUE = -1, -2, -3, -4, -5
_OPEN = -6
_BINDING = {NOT: 3, AND: 2, OR: 1, _OPEN: 0}
_BINARY = {"&": AND, "&&": AND, "|": OR, "||": OR}

CONSTANTS = {"0": FALSE, "false": FALSE, "1": TRUE, "true": TRUE}
QUOTED = r'"(?:[^"\\]|\\.)*"'
BARE = r'[^\s&|!(),#"]+'
PLAIN_NAME = re.compile(r"\w[\w.-]*")
_TOKEN = re.compile(rf"{BARE}|&&?|\|\|?|{QUOTED}|#.*|\S")


@dataclass(frozen=True)
class Expression:
    """A postfix program: a gene's position pushes its value, a negative code is an operator."""

    program: tuple[int, ...]

    @cached_property
    def genes(self) -> tuple[int, ...]:
        """The genes that it mentions, whether or not they have an effect."""
        return tuple(sorted(code for code in set(self.program) if code >= 0))

    def evaluate(self, columns: Sequence[int] | Mapping[int, int], everywhere: int) -> int:
        """Evaluate many states at once: bit i of `columns[g]` is gene g in state i."""
        stack: list[int] = []
        for code in self.program:
            if code >= 0:
                stack.append(columns[code])
            elif code == AND:
                stack.append(stack.pop() & stack.pop())
            elif code == OR:
                stack.append(stack.pop() | stack.pop())
            elif code == NOT:
                stack[-1] ^= everywhere
            else:
                stack.append(everywhere if code == TRUE else 0)
        return stack[0]

    def rule(self) -> Rule:
        """Its table, over the genes that have an effect. It has 2^k rows for k genes named."""
        columns = dict(zip(self.genes, input_columns(len(self.genes)), strict=True))
        return Rule(self.genes, self.evaluate(columns, all_rows(len(self.genes)))).essential()

    def text(self, names: Sequence[str], constants: tuple[str, str] = ("0", "1")) -> str:
        """Write it out with `names` as given. An AND inside an OR gets brackets, for the eye."""
        stack: list[tuple[str, int]] = []

        def operand(parent: int) -> str:
            text, operator = stack.pop()
            return f"({text})" if operator in (AND, OR) and operator != parent else text

        for code in self.program:
            if code == NOT:
                stack.append(("!" + operand(NOT), NOT))
            elif code in (AND, OR):
                right = operand(code)
                stack.append((f"{operand(code)} {'&' if code == AND else '|'} {right}", code))
            else:
                stack.append((names[code] if code >= 0 else constants[code == TRUE], code))
        return stack[0][0]


@lru_cache(maxsize=4096)
def quoted(name: str) -> str:
    """A name as it stands in a formula: in quotes unless it can only be read as a name."""
    if PLAIN_NAME.fullmatch(name) and name.lower() not in CONSTANTS:
        return name
    return json.dumps(name, ensure_ascii=False)


def unquoted(token: str) -> str:
    """The name that a bare or quoted token spells."""
    try:
        return str(json.loads(token)) if token.startswith('"') else token
    except ValueError:
        raise InputError(f'{token} is not a quoted name. Write it as "name".') from None


def parse_expression(text: str, position_of: Callable[[str], int]) -> Expression:
    """Parse `!`, `&`, `|` and brackets up to a `#`. `position_of` is given each name's token."""
    program: list[int] = []
    waiting: list[int] = []
    wants_operand = True

    def release(binding: int) -> None:
        while waiting and _BINDING[waiting[-1]] >= binding:
            program.append(waiting.pop())

    for token in _TOKEN.findall(text):
        if token[0] == "#":
            break
        if wants_operand:
            if token in ("!", "("):
                waiting.append(NOT if token == "!" else _OPEN)
            elif token in _BINARY or token in (")", ","):
                raise InputError(f"expected a gene before {token!r}.")
            else:
                program.append(CONSTANTS.get(token.lower()) or position_of(token))
                wants_operand = False
        elif token in _BINARY:
            release(_BINDING[_BINARY[token]])
            waiting.append(_BINARY[token])
            wants_operand = True
        elif token == ")":
            release(1)
            if not waiting:
                raise InputError("a ')' has no '(' before it.")
            waiting.pop()
        else:
            raise InputError(f"expected & or | before {token[:40]!r}. Rules use only !, & and |.")
    if wants_operand:
        raise InputError("the rule ends where a gene was expected.")
    release(1)
    if waiting:
        raise InputError("a '(' is never closed.")
    return Expression(tuple(program))
