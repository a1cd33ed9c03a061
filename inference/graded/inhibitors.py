"""Telling an inhibitor from a reagent that does nothing. With either, the held gene reads high.

Where wells were planned, a hold goes with other holds, and may seem to have their effects. So some
gene's rule must also fit better with the held gene taken as off than as it was read.
"""

from collections.abc import Collection, Mapping
from itertools import product

import numpy as np

from ableloop.inference.graded.conditions import Conditions
from ableloop.inference.graded.effects import TINY
from ableloop.inference.graded.level_rules import LEAST_CONDITIONS, LevelRules, Reporter
from ableloop.inference.graded.model import Responses

_TARGETS, _REGULATORS = 4, 16
"""The genes that a hold seems to move most are tried, each with those that go with it most."""
_MARGIN = 14.0
"""In nats twice over: a thousand to one."""


def inhibited(
    data: Conditions, reporters: Mapping[int, Reporter], genes: Collection[int]
) -> set[int]:
    """Those of the genes that act as if off when held off, whatever they read."""
    responses = Responses.fit(data, {})
    if len(data.held) < LEAST_CONDITIONS:
        chosen = {at for found in responses.effects.values() for at in found.chosen}
        acting = {hold for at in chosen for hold in responses.treatments.holds(at)}
        return {gene for gene in genes if (gene, 0) in acting}
    return {
        gene
        for gene in genes
        if any(
            _gain_as_held(data, reporters, gene, target) > _MARGIN
            for target in _likeliest_targets(responses, gene)
            if target in reporters
        )
    }


def _likeliest_targets(responses: Responses, gene: int) -> list[int]:
    treatments = responses.treatments
    own = [at for at in range(len(treatments)) if (gene, 0) in treatments.holds(at)]
    clarity = {
        target: (found.estimates[own] ** 2 * found.precisions[own]).max() / found.variance
        for target, found in responses.effects.items()
        if target != gene
    }
    return sorted(clarity, key=clarity.__getitem__, reverse=True)[:_TARGETS]


def _gain_as_held(
    data: Conditions, reporters: Mapping[int, Reporter], gene: int, target: int
) -> float:
    known = np.where(data.weights > 0, data.means, np.where(data.held < 0, np.nan, data.held))
    rows = np.ma.masked_invalid(known[data.free_weights(target) > 0])
    centred = (rows - rows.mean(axis=0)).filled(0)
    together = abs(centred[:, target] @ centred) / (np.linalg.norm(centred, axis=0) + TINY)
    likely = sorted({gene, *np.argsort(-together)[:_REGULATORS].tolist()})
    allowed = {target: list(product(likely, (False, True)))}
    blocked = {**reporters, gene: reporters[gene]._replace(left=None)}
    as_read, as_held = (LevelRules(data, one, allowed).cost(target) for one in (reporters, blocked))
    return as_read - as_held
