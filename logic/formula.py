"""Turning a truth table into a short formula, as a biologist would write it."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from ableloop.logic.expression import AND, FALSE, NOT, OR, TRUE, Expression, Program, joined, quoted
from ableloop.logic.rule import Rule, all_rows, cofactors, input_columns

_Literal = tuple[bool, int]  # (is negated, input): this order sorts activators first
_Term = frozenset[_Literal]


def formula(rule: Rule, genes: Sequence[str]) -> str:
    """The rule in words such as `A & !B`."""
    names = [quoted(genes[regulator]) for regulator in rule.regulators]
    return _template(rule.table, len(names)).format(*names)


def expression_of(rule: Rule) -> Expression:
    """The rule as a factored expression over gene positions."""
    program = _shortest(rule.table, rule.width)
    return Expression(tuple(rule.regulators[code] if code >= 0 else code for code in program))


def terms_of(rule: Rule) -> list[_Term]:
    """The rule as an OR of ANDs. A literal is (is negated, place among the regulators)."""
    return _cover(rule.table, rule.table, rule.width, rule.width)[0]


@lru_cache(maxsize=4096)
def literal_count(table: int, width: int) -> int:
    """How many times the table's formula names a gene."""
    return sum(code >= 0 for code in _shortest(table, width))


@lru_cache(maxsize=4096)
def _template(table: int, width: int) -> str:
    return Expression(_shortest(table, width)).text([f"{{{j}}}" for j in range(width)])


def _shortest(table: int, width: int) -> Program:
    """Factor the table as an OR of ANDs and as an AND of ORs, and keep the shorter."""
    inverse = table ^ all_rows(width)
    if not table or not inverse:
        return (TRUE if table else FALSE,)
    terms = _cover(table, table, width, width)[0]
    clauses = [
        frozenset((not negated, j) for negated, j in term)
        for term in _cover(inverse, inverse, width, width)[0]
    ]
    forms = _factored(terms, OR, AND), _factored(clauses, AND, OR)
    return min(forms, key=lambda program: sum(code >= 0 for code in program))


def _cover(lower: int, upper: int, inputs: int, width: int) -> tuple[list[_Term], int]:
    """Irredundant terms that cover `lower` within `upper`, and their table (Minato-Morreale)."""
    if not lower:
        return [], 0
    if upper == all_rows(width):
        return [frozenset()], upper
    j = inputs - 1
    lower_off, lower_on = cofactors(lower, width, j)
    upper_off, upper_on = cofactors(upper, width, j)
    off_terms, off = _cover(lower_off & ~upper_on, upper_off, j, width)
    on_terms, on = _cover(lower_on & ~upper_off, upper_on, j, width)
    terms, both = _cover(lower_off & ~off | lower_on & ~on, upper_off & upper_on, j, width)
    terms += [term | {(True, j)} for term in off_terms] + [term | {(False, j)} for term in on_terms]
    column = input_columns(width)[j]
    return terms, off & ~column | on & column | both


def _factored(terms: list[_Term], outer: int, inner: int) -> Program:
    """Join the terms by `outer`, pulling out the commonest literal for as long as one is shared."""
    parts: list[Program] = []
    while terms:
        counts = Counter(literal for term in terms for literal in term)
        commonest = min(counts, key=lambda literal: (-counts[literal], literal))
        group = [term for term in terms if commonest in term]
        terms = [term for term in terms if commonest not in term]
        shared = frozenset.intersection(*group)
        factors: list[Program] = [(j, NOT) if negated else (j,) for negated, j in sorted(shared)]
        if len(group) > 1:
            factors.append(_factored([term - shared for term in group], outer, inner))
        parts.append(joined(_in_reading_order(factors), inner))
    return joined(_in_reading_order(parts), outer)


def _in_reading_order(parts: list[Program]) -> list[Program]:
    """Activators come first and inhibitors last."""
    return sorted(parts, key=lambda part: (part[1:2] == (NOT,), len(part)))
