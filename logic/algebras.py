"""Evaluating an expression on values other than bit columns."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from ableloop.logic.expression import FALSE, NOT, TRUE, Expression

_Value = TypeVar("_Value")


def evaluated(
    expression: Expression, values: Sequence[_Value] | Mapping[int, _Value], true: _Value
) -> _Value:
    """The values need `&`, `|` and `^`. They do not mix with a plain 0, so that is written out."""
    if FALSE in (program := expression.program):
        codes = (x for code in program for x in ((TRUE, NOT) if code == FALSE else (code,)))
        expression = Expression(tuple(codes))
    evaluate: Any = expression.evaluate
    found: _Value = evaluate(values, true)
    return found
