"""What the genes still need to see, in one form that a query can be built to meet."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.audits import shortfalls
from ableloop.inference.evidence import flags_of, row_contexts
from ableloop.inference.kernels import Counts
from ableloop.logic.rule import MAX_REGULATORS, Rule
from ableloop.protocols.situation import Situation

Wants = NDArray[np.float32]

_RIVALS = 16
_RIVAL_TEMPER = 0.5
_ROWS_PER_RIVAL = 2


class Demands(NamedTuple):
    """Demand i is worth `want[i, literal]` for each literal seen while all of `contexts[i]` hold.

    Contexts are padded with -1. `owner[i]` is the gene that it serves.
    """

    contexts: Counts
    want: Wants
    owner: Counts

    @classmethod
    def of(cls, gene: int, contexts: Counts, want: Wants) -> "Demands":
        return cls(contexts, want, np.full(len(contexts), gene))

    @classmethod
    def joined(cls, parts: Iterable["Demands"], genes: int) -> "Demands":
        parts = [
            cls.of(0, np.empty((0, 0), np.int64), np.empty((0, 2 * genes), np.float32)),
            *parts,
        ]
        owner = np.concatenate([part.owner for part in parts])
        contexts = np.full((len(owner), max(part.contexts.shape[1] for part in parts)), -1)
        start = 0
        for part in parts:
            size, length = part.contexts.shape
            contexts[start : start + size, :length] = part.contexts
            start += size
        return cls(contexts, np.concatenate([part.want for part in parts]), owner)


def coverage(situation: Situation, gene: int, rule: Rule, rows_short: Counts) -> Demands:
    """The gaps of the add-one audit, and for each row the read-outs that it is short of."""
    genes = situation.genes
    cells = shortfalls(situation.evidence, gene, rule)
    contexts = row_contexts(rule, np.arange(len(cells)), genes)
    want = cells.reshape(-1, 2 * genes).astype(np.float32)
    again = np.flatnonzero(rows_short * ~want.any(axis=1))
    want[again] = any_state(contexts[again], genes) * rows_short[again, None]
    wanted = want.any(axis=1)
    return Demands.of(gene, contexts[wanted], want[wanted])


def disputes(situation: Situation, gene: int, rule: Rule, rng: np.random.Generator) -> Demands:
    """Contexts in which the rule and one of its rivals differ, worth the rival's chance."""
    candidates = situation.proposer.propose(situation.evidence, gene, situation.wiring, _RIVALS)
    chances = np.exp2([_RIVAL_TEMPER * (candidates[0].cost - cost) for cost, _ in candidates])
    shares = chances / chances.sum() / _ROWS_PER_RIVAL
    worth = {
        rival: share for (_, rival), share in zip(candidates, shares, strict=True) if rival != rule
    }
    return tests_between(gene, rule, worth, situation.genes, rng)


def tests_between(
    gene: int, rule: Rule, rivals: Mapping[Rule, float], genes: int, rng: np.random.Generator
) -> Demands:
    """For each rival, contexts in which it differs from the rule, each worth the rival's number."""
    found = [
        (c, worth) for rival, worth in rivals.items() for c in _differences(rule, rival, genes, rng)
    ]
    contexts = np.full((len(found), max((len(context) for context, _ in found), default=1)), -1)
    for row, (context, _) in zip(contexts, found, strict=True):
        row[: len(context)] = context
    worth = np.array([worth for _, worth in found], np.float32)
    return Demands.of(gene, contexts, any_state(contexts, genes) * worth[:, None])


def any_state(contexts: Counts, genes: int) -> Wants:
    """Wants that any state in the context meets in full: one of the context's own literals."""
    want = np.zeros((len(contexts), 2 * genes), np.float32)
    want[np.arange(len(contexts)), contexts[:, 0] if contexts.shape[1] else 0] = 1
    return want


def _differences(
    rule: Rule, rival: Rule, genes: int, rng: np.random.Generator
) -> Iterator[list[int]]:
    """A few contexts, each as short as it can be, throughout which the two rules differ."""
    inputs = sorted({*rule.regulators, *rival.regulators})
    if len(inputs) > MAX_REGULATORS:
        return
    differs = rule.table_over(inputs) ^ rival.table_over(inputs)
    rows = np.flatnonzero(flags_of(differs, 1 << len(inputs)))
    for draw in rng.random(_ROWS_PER_RIVAL).tolist():
        row = int(rows[int(draw * len(rows))])
        region, context = 1 << row, []
        for j, gene in enumerate(inputs):
            wider = region | (region >> (1 << j) if row >> j & 1 else region << (1 << j))
            if wider & ~differs:
                context.append((row >> j & 1) * genes + gene)
            else:
                region = wider
        yield context
