"""A model's graded counterpart: Hill responses, and knock-downs that leave part of a gene.

Rules become their multilinear interpolations, as in Wittmann et al. (2009), BMC Syst Biol 3:98.
"""

import numpy as np

from ableloop.logic.network import Network
from ableloop.logic.records.scales import Floats

_HALF = 0.4  # the share of a regulator at which its effect is about half
_SWEEPS = 60  # half-way moves; a chain of twenty genes has settled by then


def activities(
    network: Network, starts: Floats, fixed: Floats, left: Floats, hill: float
) -> Floats:
    """How much of each gene is made in each well, from 0 to 1. Only the share that is `left` acts.

    `fixed` is NaN for a gene that follows its rule.
    """
    rules = [expression.rule() for expression in network.expressions]
    tables = [np.array(list(rule.outputs), float) for rule in rules]
    levels = np.where(np.isnan(fixed), starts, fixed)
    for _ in range(_SWEEPS):
        powers = (levels * left) ** hill
        effects = powers * (1 + _HALF**hill) / (powers + _HALF**hill)
        targets = np.empty_like(levels)
        for gene, (rule, table) in enumerate(zip(rules, tables, strict=True)):
            rows = np.tile(table, (len(levels), 1))
            for regulator in rule.regulators:
                rows = rows[:, ::2] + (rows[:, 1::2] - rows[:, ::2]) * effects[:, [regulator]]
            targets[:, gene] = rows[:, 0]
        levels = np.where(np.isnan(fixed), (levels + targets) / 2, fixed).clip(0, 1)
    return levels
