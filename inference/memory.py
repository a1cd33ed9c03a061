"""Genes that rest both ways in one state of the others, so that their own past decides."""

import numpy as np

from ableloop.inference.evidence.weighted import Evidence
from ableloop.logic.records.observations import numbered
from ableloop.logic.rule import Rule

_WIDEST = 5  # other regulators; it is a guess, and a wider one would seldom be right
_GAIN = 0.03  # of the wells: what a further regulator has to explain


def both_ways(evidence: Evidence, gene: int) -> tuple[int, ...]:
    """Two wells that rest in the same state, but for the gene itself."""
    seen = evidence.observations
    states = numbered(np.delete(seen.before, evidence.halves([gene]), axis=1))
    off, on = (np.flatnonzero(seen.after[:, gene] == value) for value in (0, 1))
    _, first, second = np.intersect1d(states[off], states[on], return_indices=True)
    return (*off[first[:1]].tolist(), *on[second[:1]].tolist())


def remembering_rule(evidence: Evidence, gene: int) -> Rule:
    """A guess: a few genes decide where they can, and elsewhere the gene keeps its value."""

    def undecided(regulators: list[int]) -> float:
        """Wells in a row that was read both ways, or in none; then how evenly such rows split."""
        off, on = evidence.tally(gene, regulators)
        mixed = (off * on > 0) * (off + on) / 2 + off * on / np.maximum(off + on, 1) * 2
        return float(mixed.sum() + reads - (off + on).sum())

    itself = evidence.halves([gene])
    reads, chosen = sum(evidence.read_outs(gene)), list[int]()
    while len(chosen) < _WIDEST and (others := {*range(evidence.genes)} - {*itself, *chosen}):
        left, best = min((undecided([*chosen, other]), other) for other in others)
        if left > undecided(chosen) - _GAIN * reads:
            break
        chosen.append(best)
    regulators = sorted([*chosen, gene])
    (off, on), bit = evidence.tally(gene, regulators), 1 << regulators.index(gene)
    rows = np.arange(len(off))
    seen_off, seen_on = off[rows & ~bit] > 0, on[rows | bit] > 0
    outputs = np.where(seen_off == seen_on, rows & bit > 0, seen_on)
    return Rule.from_outputs(tuple(regulators), "".join(map(str, outputs.astype(int))))
