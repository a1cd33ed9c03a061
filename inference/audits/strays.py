"""Read-outs that go against a rule. Each is an error, or else the one sign that it is wrong."""

from typing import NamedTuple

import numpy as np

from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.kernels import Floats
from ableloop.logic.records.observations import UNKNOWN, numbered
from ableloop.logic.rule import Rule

_RARE = 0.005
"""An error that is less likely than this is not taken for granted, however common others are."""


class Stray(NamedTuple):
    observation: int
    wells: int
    """The read-outs of its state so far."""
    lead: float
    """The bits by which those favour the rule. Above 0, the stray is outvoted."""
    gain: float
    """The bits that a repeat is expected to add."""
    rare: bool


def strays(evidence: Evidence, gene: int, rule: Rule) -> list[Stray]:
    votes = evidence.votes(gene, rule)
    if not len(against := np.flatnonzero(votes < 0)):
        return []
    weights, rows = evidence.weights(gene, rule), evidence.rows(gene, rule.regulators)
    states = evidence.observations.experiments
    if evidence.observations.rest:  # a repeat that came to rest in another row outvotes nothing
        states = numbered(np.c_[states, rows])
    cells = evidence.classes(gene)[against], rows[against]
    rare = (weights.miss[cells] < _RARE) | (not evidence.model.expects_errors(gene))
    wells, leads = np.bincount(states, votes != 0)[states], np.bincount(states, votes)[states]
    for at in against[~evidence.observations.repeatable[against]].tolist():
        wells[at], leads[at] = _like(evidence, at, votes)
    columns = against, wells[against].astype(int), leads[against].round(6), weights.agree[cells]
    return [Stray(*row) for row in zip(*(x.tolist() for x in (*columns, rare)), strict=True)]


def _like(evidence: Evidence, at: int, votes: Floats) -> tuple[int, float]:
    """A state that is partly unknown is repeated by any that agrees with its known part."""
    before = evidence.observations.before
    known = before[at] != UNKNOWN
    alike = votes[(before[:, known] == before[at, known]).all(axis=1)]
    return int(np.count_nonzero(alike)), float(alike.sum())
