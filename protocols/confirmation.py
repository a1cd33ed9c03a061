"""Stability and confirmation: how a rule fared on states chosen after it was fixed."""

from typing import NamedTuple

import numpy as np

from ableloop.inference.evidence.columns import flags_of
from ableloop.inference.evidence.noise import row_margin
from ableloop.inference.kernels import Counts
from ableloop.logic.records.observations import UNKNOWN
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
    """For each row, the read-outs that it lacks. One more if its output is not yet confirmed."""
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
    rows, outputs = evidence.rows(gene, rule.regulators), flags_of(rule.table, 1 << rule.width)
    agrees = (rows >= 0) & (outputs[rows] == evidence.observations.after[:, gene])
    later = np.flatnonzero(agrees & (situation.asked_in > since_round))
    distinct = later[np.sort(np.unique(evidence.states[later], return_index=True)[1])]
    agree, disagree = evidence.support(gene, rule)
    margin = max(row_margin(evidence.noise, rule.width), 1 if evidence.belief(gene, rule) else 2)
    short = np.maximum(margin - agree + disagree, 0)
    if evidence.monotone:
        short *= flags_of(evidence.needed(rule), len(short))
    examples: list[int] = []
    for value in set(outputs.tolist()):
        examples += (found := distinct[outputs[rows[distinct]] == value][:1].tolist())
        if not found and not short[outputs == value].any():
            short[np.argmax(outputs == value)] = 1
    wanted = min(CONFIRMING_STATES, 2**situation.genes)
    misses = (situation.fruitless.after[situation.fruitless_in > since_round, gene] == 1).sum()
    return Trial(
        sorted({*examples, *distinct[:wanted].tolist()}),
        max(0, STABLE_ROUNDS - len(set(situation.asked_in[later].tolist()))),
        max(0, wanted - len(distinct)),
        short,
        bool(misses >= PATIENCE * (1 + len(distinct))),
    )
