"""Whether two expressions are the same function, however wide they are."""

from itertools import count

from pysat.solvers import Minisat22

from ableloop.logic.expression import AND, NOT, OR, TRUE, Expression


def equivalent(left: Expression, right: Expression) -> bool:
    """True when a SAT solver proves that no state tells the two apart (Tseitin's encoding)."""
    genes = sorted({*left.genes, *right.genes})
    true = 1
    variables = {gene: variable for variable, gene in enumerate(genes, true + 1)}
    gates = count(true + 1 + len(genes))
    clauses = [[true]]
    stack: list[int] = []
    for code in left.program + right.program:
        if code >= 0:
            stack.append(variables[code])
        elif code == NOT:
            stack[-1] *= -1
        elif code in (AND, OR):
            sign = 1 if code == AND else -1  # an OR is an AND with every wire inverted
            a, b, gate = sign * stack.pop(), sign * stack.pop(), next(gates)
            clauses += [[-gate, a], [-gate, b], [gate, -a, -b]]
            stack.append(sign * gate)
        else:
            stack.append(true if code == TRUE else -true)
    a, b = stack
    with Minisat22(bootstrap_with=[*clauses, [a, b], [-a, -b]]) as solver:
        return not solver.solve()
