"""Reading a rule from text, in the spellings of BoolNet, AEON and BooleanNet."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from ableloop.logic.errors import InputError
from ableloop.logic.expression import (
    AND,
    BARE,
    CONSTANTS,
    COUNTS,
    NOT,
    OR,
    QUOTED,
    XOR,
    Count,
    Expression,
)

MAX_COUNTED = 500

_BINARY = {"&": "and", "&&": "and", "|": "or", "||": "or", "^": "xor"}
_BINARY |= {"=>": "implies", "->": "implies", "<=>": "iff", "<->": "iff"}
_BINARY |= {word: word for word in _BINARY.values()}
_BINDING = {"(": 0, "iff": 1, "implies": 2, "or": 3, "and": 4, "xor": 5, "not": 6}
_CODES = {"iff": (XOR, NOT), "implies": (OR,), "or": (OR,), "and": (AND,), "xor": (XOR,)}
_CODES |= {"not": (NOT,)}
_FUNCTIONS = ("all", "any", "maj", *COUNTS)
_TOKEN = re.compile(rf"{BARE}|&&?|\|\|?|{QUOTED}|#.*|\S")
_GLUED = re.compile(r"(<[=-]>|[=-]>|[~^])")


def parse_expression(
    text: str,
    position_of: Callable[[str], int],
    is_gene: Callable[[str], bool] = lambda name: False,
    *,
    xor_first: bool = False,
) -> Expression:
    """Parse a rule up to a `#`. `position_of` is given each name's token.

    A word such as `A^B` stays whole if it `is_gene`. Dialects differ on whether `^` binds tighter
    than `&`, so the two need brackets unless `xor_first` settles it.
    """
    parser = _Parser(position_of, xor_first)
    for token, following in pairwise([*_tokens(text, is_gene), ""]):
        parser.take(token, following)
    return parser.result()


def _tokens(text: str, is_gene: Callable[[str], bool]) -> Iterator[str]:
    for token in _TOKEN.findall(text):
        if token[0] == "#":
            return
        if token[0] != '"' and _GLUED.search(token) and not is_gene(token):
            yield from filter(None, _GLUED.split(token))
        else:
            yield token


@dataclass
class _Bracket:
    function: str
    arguments: int = 1


class _Parser:
    """The shunting-yard method. A word such as `not` is a gene wherever only a gene can stand."""

    def __init__(self, position_of: Callable[[str], int], xor_first: bool) -> None:
        self._position_of, self._xor_first = position_of, xor_first
        self._program: list[int] = []
        self._waiting: list[str] = []
        self._brackets: list[_Bracket] = []
        self._wants_operand, self._function = True, ""
        self._bound: int | None = None

    def take(self, token: str, following: str) -> None:
        if self._wants_operand:
            self._operand(token, following)
        elif operator := _BINARY.get(token.lower()):
            self._binary(operator)
        elif token == ")":
            self._close()
        elif token == "," and self._brackets and self._brackets[-1].function:
            self._end_argument()
            self._brackets[-1].arguments += 1
            self._wants_operand = True
        else:
            raise InputError(f"expected & or | before {token[:40]!r}.")

    def result(self) -> Expression:
        if self._wants_operand:
            raise InputError("the rule ends where a gene was expected.")
        self._release(1)
        if self._waiting:
            raise InputError("a '(' is never closed.")
        return Expression(tuple(self._program))

    def _operand(self, token: str, following: str) -> None:
        word, counting = token.lower(), self._brackets and self._brackets[-1].function in COUNTS
        ends = following.lower() in _BINARY or following in (")", ",", "")
        if token in ("!", "~") or (word == "not" and not ends):
            self._waiting.append("not")
        elif token == "(":
            self._waiting.append("(")
            self._brackets.append(_Bracket(self._function))
            self._function = ""
        elif token in (")", ",") or (token in _BINARY and not token.isalpha()):
            raise InputError(f"expected a gene before {token!r}.")
        elif following == "(" and word in _FUNCTIONS:
            self._function = word
        elif counting and following == ")" and self._waiting[-1] == "(":
            self._bound = int(token) if re.fullmatch("[0-9]{1,9}", token) else None
            self._wants_operand = False
        else:
            self._program.append(CONSTANTS.get(word) or self._position_of(token))
            self._wants_operand = False

    def _binary(self, operator: str) -> None:
        self._release(_BINDING["not"])
        if not self._xor_first and {operator, *self._waiting[-1:]} == {"and", "xor"}:
            raise InputError("& beside ^ can be read in two ways. Add brackets.")
        self._release(_BINDING[operator] + (operator == "implies"))  # it groups to the right
        self._program += [NOT] * (operator == "implies")
        self._waiting.append(operator)
        self._wants_operand = True

    def _release(self, binding: int) -> None:
        while self._waiting and _BINDING[self._waiting[-1]] >= binding:
            self._program += _CODES[self._waiting.pop()]

    def _end_argument(self) -> None:
        self._release(1)
        if not self._waiting:
            raise InputError("a ')' has no '(' before it.")
        bracket = self._brackets[-1]
        if bracket.function in ("all", "any") and bracket.arguments > 1:
            self._program.append(AND if bracket.function == "all" else OR)

    def _close(self) -> None:
        self._end_argument()
        self._waiting.pop()
        bracket, bound, self._bound = self._brackets.pop(), self._bound, None
        if bracket.function == "maj":
            self._count("sumgt", bracket.arguments, bracket.arguments // 2)
        elif bracket.function in COUNTS:
            if bound is None or bracket.arguments < 2:
                example = f"{bracket.function}(A, B, C, 1)"
                raise InputError(f"give genes and then a whole number, as in {example}.")
            self._count(bracket.function, bracket.arguments - 1, bound)

    def _count(self, function: str, operands: int, bound: int) -> None:
        if operands > MAX_COUNTED:
            raise InputError(f"a sum or a majority may have at most {MAX_COUNTED} terms.")
        self._program.append(Count(function, operands, min(bound, operands + 1)).code)
