"""Whether two expressions are the same function, however wide they are."""

from collections.abc import Callable
from functools import cache
from itertools import count
from operator import neg

from pysat.solvers import Minisat22

from ableloop.logic.expression import AND, FALSE, NOT, OR, TRUE, XOR, Count, Expression


def equivalent(left: Expression, right: Expression) -> bool:
    """True when a SAT solver proves that no state tells the two apart (Tseitin's encoding)."""
    genes = sorted({*left.genes, *right.genes})
    true = 1
    variables = {gene: variable for variable, gene in enumerate(genes, true + 1)}
    gates = count(true + 1 + len(genes))
    clauses = [[true]]

    @cache  # equal parts share their gates, which spares the solver long chains of XOR
    def both(a: int, b: int) -> int:
        gate = next(gates)
        clauses.extend([[-gate, a], [-gate, b], [gate, -a, -b]])
        return gate

    def either(a: int, b: int) -> int:
        return -both(-a, -b)

    def differ(a: int, b: int) -> int:
        return both(either(a, b), -both(a, b))

    binary: dict[int, Callable[[int, int], int]] = {AND: both, OR: either, XOR: differ}
    stack: list[int] = []
    for code in left.program + right.program:
        if code >= 0:
            stack.append(variables[code])
        elif code == NOT:
            stack[-1] *= -1
        elif code in binary:
            stack.append(binary[code](stack.pop(), stack.pop()))
        elif code in (TRUE, FALSE):
            stack.append(true if code == TRUE else -true)
        else:
            Count.of(code).apply(stack, both, either, neg, true)
    a, b = stack
    with Minisat22(bootstrap_with=[*clauses, [a, b], [-a, -b]]) as solver:
        return not solver.solve()
