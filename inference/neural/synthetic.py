"""Random networks, and data of every geometry from them. The network is trained on nothing else."""

from typing import NamedTuple

import numpy as np

from ableloop.inference.evidence.columns import flags_of
from ableloop.inference.search.rule_costs import NEW_LAYER, activator_chance, width_odds
from ableloop.logic.canalizing import Step, rule_of
from ableloop.logic.records.observations import UNKNOWN, Values
from ableloop.logic.rule import Rule, all_rows, input_columns

_GENES, _ROWS = (4, 80), (16, 800)
_WIDEST, _WIDEST_CORE = 10, 7
_INPUTS, _SELF, _CORED, _ANY_TABLE = 0.08, 0.15, 0.35, 0.12
_TRAJECTORIES, _NEIGHBOURHOODS, _NOISY, _INCOMPLETE = 0.45, 0.55, 0.3, 0.1


class Dataset(NamedTuple):
    rules: list[Rule]
    before: Values
    after: Values
    noise: float


def random_dataset(rng: np.random.Generator) -> Dataset:
    genes, size = (round(np.exp(rng.uniform(*np.log(span)))) for span in (_GENES, _ROWS))
    rules = [random_rule(gene, genes, rng) for gene in range(genes)]
    before = _states(rules, size, rng)
    noise = rng.uniform(0.005, 0.15) if rng.random() < _NOISY else 0.0
    after = _updated(rules, before) ^ (rng.random(before.shape) < noise)
    if rng.random() < _INCOMPLETE:
        before[rng.random(before.shape) < rng.uniform(0, 0.1)] = UNKNOWN
        after[rng.random(after.shape) < rng.uniform(0, 0.3)] = UNKNOWN
    return Dataset(rules, before, after, noise)


def random_rule(gene: int, genes: int, rng: np.random.Generator) -> Rule:
    """A draw from `prior`, with wide and non-canalizing rules somewhat commoner than in nature."""
    if rng.random() < _INPUTS:
        return Rule((gene,), 0b10)
    odds = width_odds(np.arange(min(genes, _WIDEST) + 1.0)) ** 0.75
    width = int(np.searchsorted(odds.cumsum(), rng.random() * odds.sum()))
    if not width:
        return Rule((), int(rng.integers(2)))
    regulators = rng.permutation(genes)[:width].tolist()
    if gene not in regulators and rng.random() < _SELF:
        regulators[rng.integers(width)] = gene
    core = None
    if width >= 3 and rng.random() < _CORED:
        size = int(rng.integers(3, min(width, _WIDEST_CORE), endpoint=True))
        core, regulators = _random_core(tuple(sorted(regulators[:size])), rng), regulators[size:]
    steps, output, signs = [], int(width == 1 or rng.random() < 0.5), [0, 0]
    for regulator in regulators:
        activates = int(rng.random() < activator_chance(output, *signs))
        steps.append(Step(regulator, output if activates else 1 - output, output))
        signs[activates] += 1
        if rng.random() < NEW_LAYER:
            output, signs = 1 - output, [0, 0]
    return rule_of(steps, core).essential()


def _random_core(regulators: tuple[int, ...], rng: np.random.Generator) -> Rule:
    """Mostly an OR of ANDs in which each regulator keeps its sign, or an AND of ORs."""
    width, everywhere = len(regulators), all_rows(len(regulators))
    if rng.random() < _ANY_TABLE and width <= 4:
        return Rule(regulators, int(rng.integers(everywhere)))
    terms = int(rng.integers(2, width, endpoint=True))
    members = rng.random((terms, width)) < rng.uniform(0, 0.5)
    members[rng.permutation(width) % terms, np.arange(width)] = True
    inverse = everywhere * int(rng.random() < 0.4)
    literals = [c ^ inverse ^ everywhere * (rng.random() < 0.3) for c in input_columns(width)]
    table = 0
    for flags in members:
        term = everywhere
        for at in np.flatnonzero(flags):
            term &= literals[at]
        table |= term
    return Rule(regulators, table ^ inverse)


def _states(rules: list[Rule], size: int, rng: np.random.Generator) -> Values:
    genes = len(rules)
    if rng.random() > _TRAJECTORIES:
        spread = rng.choice([0, 0, 0.4])  # planned states are often mostly on, or mostly off
        return (rng.random((size, genes)) < 0.5 + rng.uniform(-spread, spread, (size, 1))).view(
            "i1"
        )
    steps = int(rng.integers(3, 16))
    points = [rng.integers(0, 2, (-(-size // steps), genes), np.int8)]
    while len(points) < steps:
        points.append(_updated(rules, points[-1]))
    states = np.concatenate(points)
    if rng.random() < _NEIGHBOURHOODS:
        states ^= rng.random(states.shape).argsort(axis=1) < rng.integers(1, 4, (len(states), 1))
    return states


def _updated(rules: list[Rule], states: Values) -> Values:
    after = np.empty_like(states)
    for gene, (regulators, table) in enumerate(rules):
        rows = states[:, regulators] @ (1 << np.arange(len(regulators)))
        after[:, gene] = flags_of(table, 1 << len(regulators))[rows]
    return after
