"""Stability and confirmation: how a rule fared on states chosen after it was fixed."""

from typing import NamedTuple

import numpy as np

from ableloop.inference.evidence import flags_of
from ableloop.inference.kernels import Counts
from ableloop.logic.observations import UNKNOWN
from ableloop.logic.rule import Rule
from ableloop.protocols.situation import PATIENCE, Situation

STABLE_ROUNDS = 2
CONFIRMING_STATES = 8


class Trial(NamedTuple):
    """The observations that confirm a rule, and what is still short."""

    confirmations: list[int]
    rounds_short: int
    states_short: int
    rows_short: Counts
    """Rows to read: those read only once, and one for an output not yet confirmed."""
    hopeless: bool
    """Whether the gene has gone unread too often for more fresh states to be worth asking for."""


def exhausted(situation: Situation, gene: int) -> bool:
    """Whether a recorded table is used up and held every state, which leaves none to confirm on."""
    if situation.recorded is None or len(situation.recorded):
        return False
    before, after = situation.evidence.observations.before, situation.evidence.observations.after
    whole = (before != UNKNOWN).all(axis=1) & (after[:, gene] != UNKNOWN)
    return bool(len(set(situation.evidence.states[whole].tolist())) == 2**situation.genes)


def trial(situation: Situation, gene: int, rule: Rule, since_round: int) -> Trial:
    evidence = situation.evidence
    rows = evidence.rows(gene, rule.regulators)
    later = np.flatnonzero((rows >= 0) & (situation.asked_in > since_round))
    distinct = later[np.sort(np.unique(evidence.states[later], return_index=True)[1])]
    outputs = flags_of(rule.table, 1 << rule.width)
    short = np.bincount(rows[rows >= 0], minlength=len(outputs)) < 2
    examples: list[int] = []
    for value in set(outputs.tolist()):
        examples += (found := distinct[outputs[rows[distinct]] == value][:1].tolist())
        if not found and not short[outputs == value].any():
            short[np.argmax(outputs == value)] = True
    wanted = min(CONFIRMING_STATES, 2**situation.genes)
    misses = (situation.fruitless.after[situation.fruitless_in > since_round, gene] == 1).sum()
    return Trial(
        sorted({*examples, *distinct[:wanted].tolist()}),
        max(0, STABLE_ROUNDS - len(set(situation.asked_in[later].tolist()))),
        max(0, wanted - len(distinct)),
        np.flatnonzero(short),
        misses >= PATIENCE * (1 + len(distinct)),
    )
