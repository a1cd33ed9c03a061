"""Random networks of nested canalizing rules, for rehearsals and benchmarks."""

import numpy as np

from ableloop.logic.errors import InputError
from ableloop.logic.expression import AND, NOT, OR, Expression
from ableloop.logic.network import Network


def random_network(genes: int, max_regulators: int = 4, seed: int = 0) -> Network:
    """Genes `G0`, `G1`... with 1 to `max_regulators` regulators each, all choices uniform."""
    if genes < 1 or max_regulators < 1:
        raise InputError("A random network needs at least one gene and one regulator.")
    rng = np.random.default_rng(seed)
    widths = rng.integers(1, min(max_regulators, genes), size=genes, endpoint=True)
    expressions = []
    for width in widths:
        program: list[int] = []
        for depth, regulator in enumerate(rng.choice(genes, width, replace=False).tolist()):
            program += [regulator, NOT] if rng.random() < 0.5 else [regulator]
            if depth:
                program.append(AND if rng.random() < 0.5 else OR)
        expressions.append(Expression(tuple(program)))
    return Network(tuple(f"G{gene}" for gene in range(genes)), tuple(expressions))
