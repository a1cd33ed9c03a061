"""Kernels that bring a state about: they settle the current model under holds, and add holds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.evidence.columns import flags_of
from ableloop.inference.kernels import Counts, helper, kernel, mix
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.observations import UNKNOWN, Values, values_of
from ableloop.logic.records.queries import Request
from ableloop.logic.rule import MAX_REGULATORS, Rule

Flags = NDArray[np.bool_]

_SWEEPS, _WATCHED = 12, 8
"""Published models settle within the first. A gene that moves in the further ones oscillates."""


class Model(NamedTuple):
    """Each gene's regulators, padded with -1, and where its table starts. With no rule, at -1."""

    regulators: Counts
    offsets: Counts
    outputs: NDArray[np.uint8]

    @classmethod
    def of(cls, rules: Sequence[Rule | None]) -> "Model":
        regulators, offsets = np.full((len(rules), MAX_REGULATORS + 1), -1), np.full(len(rules), -1)
        tables, size = [np.zeros(0, np.uint8)], 0
        for gene, rule in enumerate(rules):
            if rule:
                regulators[gene, : rule.width], offsets[gene] = rule.regulators, size
                tables.append(flags_of(rule.table, 1 << rule.width))
                size += 1 << rule.width
        return cls(regulators, offsets, np.concatenate(tables))

    @classmethod
    def found(cls, findings: Sequence[Finding]) -> "Model":
        """An input has no rule: it stays as it is given."""
        return cls.of([None if found.status == "input" else found.rule for found in findings])


def starts_and_holds(requests: Sequence[Request], genes: int) -> tuple[Values, Flags]:
    starts = values_of([request.before for request in requests], genes)
    return starts, values_of([r.held or "?" * genes for r in requests], genes) != UNKNOWN


class Lab(NamedTuple):
    starts: Values
    inputs: Flags
    forceable: Flags
    pairs: Counts
    max_forced: int


@helper
def _roll(dice: Counts, sides: int) -> int:
    dice[0] = mix(dice[0])
    return int((dice[0] >> 16) % sides)


@helper
def _settle(start: Values, held: Flags, model: Model, dice: Counts, state: Values) -> None:
    """Update the free genes one at a time, in sweeps of random order. Unknown starts are drawn."""
    genes, (regulators, offsets, outputs) = len(start), model
    order, moved = np.arange(genes), np.zeros(genes, np.bool_)
    for gene in range(genes):
        state[gene] = start[gene] if start[gene] != UNKNOWN else _roll(dice, 2)
    for sweep in range(_SWEEPS + _WATCHED):
        still = True
        for at in range(genes):
            if sweep % 4 == 0:  # shuffling every time would cost more than the updates
                other = at + _roll(dice, genes - at)
                order[at], order[other] = order[other], order[at]
            gene = order[at]
            if held[gene] or offsets[gene] < 0:
                continue
            row, j = offsets[gene], 0
            while regulators[gene, j] >= 0:
                row, j = row + (state[regulators[gene, j]] << j), j + 1
            if outputs[row] != state[gene]:
                state[gene], still, moved[gene] = outputs[row], False, sweep >= _SWEEPS
        if still:
            return
    for gene in range(genes):
        state[gene] = UNKNOWN if moved[gene] else state[gene]


@kernel
def settled(starts: Values, held: Flags, model: Model, seed: int) -> Values:
    """Where each experiment ends, with the genes that oscillate unknown."""
    states, dice = np.empty_like(starts), np.full(1, seed, np.int64)
    for i in range(len(starts)):
        _settle(starts[i], held[i], model, dice, states[i])
    return states


@kernel
def stepped(starts: Values, model: Model) -> Values:
    """One synchronous update, unknown where a gene has no rule or a regulator is unknown."""
    (regulators, offsets, outputs), states = model, np.full_like(starts, UNKNOWN)
    for i in range(len(starts)):
        for gene in range(len(offsets)):
            row, j = offsets[gene], 0
            while regulators[gene, j] >= 0 and starts[i, regulators[gene, j]] != UNKNOWN:
                row, j = row + (starts[i, regulators[gene, j]] << j), j + 1
            if row >= 0 and regulators[gene, j] < 0:
                states[i, gene] = outputs[row]
    return states


@helper
def _hold(literal: int, owner: int, lab: Lab, start: Values, held: Flags) -> bool:
    value, gene = divmod(literal, len(start))
    if gene == owner or held[gene] or lab.inputs[gene] or not lab.forceable[literal]:
        return False
    for i in range(len(lab.pairs)):
        a, b = lab.pairs[i, 0], lab.pairs[i, 1]
        if (a == gene and held[b]) or (b == gene and held[a]):
            return False
    start[gene], held[gene] = value, True
    return True


@helper
def _next_hold(target: Counts, state: Values, model: Model, dice: Counts) -> int:
    """A literal of the target that does not hold; or at times a regulator of it, set otherwise."""
    genes, chosen, unmet = len(state), -1, 0
    for literal in target:
        if literal >= 0 and state[literal % genes] != literal // genes:
            unmet += 1
            chosen = literal if _roll(dice, unmet) == 0 else chosen
    while unmet > 1 and _roll(dice, 3) == 0 and model.regulators[chosen % genes, 0] >= 0:
        regulators = model.regulators[chosen % genes]
        upstream = regulators[_roll(dice, (regulators >= 0).sum())]
        chosen = (state[upstream] != 1) * genes + upstream
    return chosen


@kernel
def aimed(
    targets: Counts, owners: Counts, fill: bool, lab: Lab, model: Model, seed: int
) -> tuple[Counts, Values, Flags, Values]:
    """For each target (literals padded with -1), an experiment that may bring it about.

    Gives its condition, start, holds and end. With `fill`, spare holds move other genes.
    """
    count, genes, dice = len(targets), lab.starts.shape[1], np.full(1, seed, np.int64)
    conditions, held = np.empty(count, np.int64), np.zeros((count, genes), np.bool_)
    starts, states = np.empty((count, genes), np.int8), np.empty((count, genes), np.int8)
    for i in range(count):
        conditions[i], share = _roll(dice, len(lab.starts)), 1 + _roll(dice, 5)
        start, state, spare = starts[i], states[i], lab.max_forced
        for gene in range(genes):
            given = _roll(dice, 6) < share
            start[gene] = given if lab.inputs[gene] else lab.starts[conditions[i], gene]
        for literal in targets[i]:
            if literal >= 0 and lab.inputs[literal % genes]:
                start[literal % genes] = literal // genes
        _settle(start, held[i], model, dice, state)
        for _ in range(3 * lab.max_forced):
            literal = _next_hold(targets[i], state, model, dice)
            if not spare or (literal < 0 and not fill):
                break
            if literal < 0:
                gene = _roll(dice, genes)
                literal = (_roll(dice, 4) == 0) ^ (state[gene] != 1)
                literal = literal * genes + gene
            if _hold(literal, owners[i], lab, start, held[i]):
                spare -= 1
                _settle(start, held[i], model, dice, state)
    return conditions, starts, held, states
