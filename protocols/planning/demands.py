"""What the genes still need to see, in one form that a query can be built to meet."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.evidence.columns import flags_of, row_contexts
from ableloop.inference.kernels import Counts, Floats, kernel
from ableloop.logic.rule import MAX_REGULATORS, Rule
from ableloop.protocols.situation import Situation

Wants = NDArray[np.float32]

_RIVALS = 16  # about what one small round can decide between
_RIVAL_TEMPER = 0.5  # the search misses many rivals, so those that it finds stand for more
_ROWS_PER_RIVAL = 2  # so that one of them can be packed with other genes' demands


class Demands(NamedTuple):
    """Demand i is worth `want[i, literal]` for each literal seen while all of `contexts[i]` hold.

    Contexts are padded with -1. `owner[i]` is the gene that it serves. Thinned demands have one
    column of wants, which any state in the context meets.
    """

    contexts: Counts
    want: Wants
    owner: Counts

    @classmethod
    def of(cls, gene: int, contexts: Counts, want: Wants) -> "Demands":
        return cls(contexts, want, np.full(len(contexts), gene))

    @classmethod
    def joined(cls, parts: Iterable["Demands"], columns: int) -> "Demands":
        parts = list(parts)
        return cls(
            stacked([part.contexts for part in parts]),
            np.concatenate([np.empty((0, columns), np.float32), *(part.want for part in parts)]),
            np.concatenate([np.empty(0, np.int64), *(part.owner for part in parts)]),
        )

    def thinned(self, rng: np.random.Generator) -> "Demands":
        """Each demand's whole worth on one of its literals, drawn in proportion to their wants."""
        contexts = np.pad(self.contexts, ((0, 0), (0, 1)), constant_values=-1)
        totals = _thin(contexts, self.want, rng.random(len(contexts)))
        return Demands(contexts, totals, self.owner)


def stacked(contexts: list[Counts]) -> Counts:
    """One below the other, padded to the longest."""
    longest = max((part.shape[1] for part in contexts), default=0)
    whole, start = np.full((sum(map(len, contexts)), longest), -1), 0
    for part in contexts:
        whole[start : start + len(part), : part.shape[1]] = part
        start += len(part)
    return whole


@kernel
def _thin(contexts: Counts, want: Wants, uniform: Floats) -> Wants:
    totals = np.zeros((len(want), 1), np.float32)
    for demand in range(len(want)):
        total, literal, place = np.float32(0), 0, 0
        for other in range(want.shape[1]):
            total += want[demand, other]
        totals[demand, 0], rest = total, uniform[demand] * total - want[demand, 0]
        while rest >= 0 and literal < want.shape[1] - 1:
            literal += 1
            rest -= want[demand, literal]
        while contexts[demand, place] >= 0 and contexts[demand, place] != literal:
            place += 1
        contexts[demand, place] = literal if want[demand, literal] else contexts[demand, place]
    return totals


def coverage(
    gene: int, rule: Rule, genes: int, rows: Counts | int, cells: NDArray[np.int32] | None = None
) -> Demands:
    """Read-outs that are wanted in each row, and in its cells. Those in cells serve the row too."""
    short = np.broadcast_to(rows, 1 << rule.width)
    gaps = np.zeros(len(short), bool) if cells is None else np.asarray(cells.any(axis=(1, 2)))
    wanted = np.flatnonzero(gaps | (short > 0))
    contexts = row_contexts(rule, wanted, genes)
    want = any_state(contexts, genes) * short[wanted, None].astype(np.float32)
    if cells is not None:
        want[gaps[wanted]] = cells[gaps].reshape(-1, 2 * genes)
    return Demands.of(gene, contexts, want)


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
