"""Boolean expressions of any width, as flat postfix programs.

Published rules reach 57 regulators and nest thousands deep, so nothing here recurses, and only
`rule` builds a truth table.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from operator import and_, or_
from typing import NamedTuple

from ableloop.logic.errors import InputError
from ableloop.logic.rule import Rule, all_rows, input_columns

NOT, AND, OR, FALSE, TRUE, XOR = -1, -2, -3, -4, -5, -6
_SYMBOLS = {AND: "&", OR: "|", XOR: "^"}
COUNTS = ("sumgt", "sumlt", "sumis")
_FIELD = 1 << 16

Program = tuple[int, ...]
_Gate = Callable[[int, int], int]

CONSTANTS = {"0": FALSE, "false": FALSE, "1": TRUE, "true": TRUE}
QUOTED = r'"(?:[^"\\]|\\.)*"'
BARE = r'[^\s&|!(),#"]+'
PLAIN_NAME = re.compile(r"\w[\w.-]*")


class Count(NamedTuple):
    """Whether more than, fewer than or exactly `bound` of the last `operands` values are on.

    Like XOR it is an operator of its own, since spelling it out would repeat its operands.
    """

    function: str
    operands: int
    bound: int

    @property
    def code(self) -> int:
        return XOR - (self.operands * _FIELD + self.bound) * 3 - COUNTS.index(self.function)

    @classmethod
    def of(cls, code: int) -> "Count":
        rest, function = divmod(XOR - code, 3)
        return cls(COUNTS[function], *divmod(rest, _FIELD))

    def apply(
        self, stack: list[int], both: _Gate, either: _Gate, negated: Callable[[int], int], true: int
    ) -> None:
        """Replace the operands on the stack by the result, in any Boolean algebra."""
        at_least = [true] + [negated(true)] * (self.bound + 1)
        for value in [stack.pop() for _ in range(self.operands)]:
            at_least[1:] = [either(now, both(fewer, value)) for fewer, now in pairwise(at_least)]
        reached, passed = at_least[-2:]
        results = passed, negated(reached), both(reached, negated(passed))
        stack.append(results[COUNTS.index(self.function)])


def joined(parts: Iterable[Program], operator: int) -> Program:
    """The parts with a binary operator between them. No parts give an empty program."""
    return tuple(code for at, part in enumerate(parts) for code in (*part, *[operator][:at]))


@dataclass(frozen=True)
class Expression:
    """A postfix program: a gene's position pushes its value, a negative code is an operator."""

    program: Program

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
            elif code == XOR:
                stack.append(stack.pop() ^ stack.pop())
            elif code in (TRUE, FALSE):
                stack.append(everywhere if code == TRUE else 0)
            else:
                Count.of(code).apply(stack, and_, or_, everywhere.__xor__, everywhere)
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
            return f"({text})" if operator in _SYMBOLS and operator != parent else text

        for code in self.program:
            if code == NOT:
                stack.append(("!" + operand(NOT), NOT))
            elif code in _SYMBOLS:
                right = operand(code)
                stack.append((f"{operand(code)} {_SYMBOLS[code]} {right}", code))
            elif code < XOR:
                function, operands, bound = Count.of(code)
                terms = [stack.pop()[0] for _ in range(operands)][::-1]
                stack.append((f"{function}({', '.join(terms)}, {bound})", code))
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
