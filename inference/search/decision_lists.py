"""The search for nested canalizing rules: a beam over decision lists.

A list reads "if this literal holds, output that; otherwise go on", and ends with the opposite of
its last output. A literal may be added only if it is pure on the rows that remain; with
noise, each exception is paid for instead.
"""

from functools import lru_cache

import numpy as np

from ableloop.inference.kernels import (
    Counts,
    Floats,
    Words,
    count_literals,
    entropy,
    helper,
    kernel,
    mix,
    offer,
    popcount,
)
from ableloop.inference.search.proposer import Candidate
from ableloop.inference.search.rule_costs import NEW_LAYER, activator_chance, width_costs
from ableloop.inference.search.scoring import EXACT, Scoring
from ableloop.logic.canalizing import Step, rule_of
from ableloop.logic.rule import Rule

# The fields of a list in the beam.
_KEY, _PARENT, _STEP, _LAYER, _INHIBITORS, _ACTIVATORS = range(6)


def find_lists(
    scoring: Scoring,
    refunds: Floats,
    max_width: int,
    beam: int,
    count: int,
    margin: float,
) -> list[Candidate]:
    """Up to `count` nested canalizing rules that fit, within `margin` bits of the best."""
    evidence, prices = scoring.evidence, scoring.prices
    costs, steps = _search(
        evidence.literals,
        evidence.complete,
        scoring.planes,
        prices.units,
        scoring.xlogx,
        width_costs(evidence.genes)[: max_width + 1],
        refunds,
        prices.bits,
        prices.lead,
        beam,
        count,
        margin,
    )
    return [
        Candidate(cost, _rule(path, evidence.genes))
        for cost, path in zip(costs.tolist(), steps.tolist(), strict=True)
        if cost < np.inf
    ]


def _rule(path: list[int], genes: int) -> Rule:
    """Each step of the path is `2 * literal + output`, and it is padded with -1."""
    named = [(step >> 1) % genes for step in path if step >= 0]
    regulators = sorted(named)
    shape = [
        (regulators.index(g), s >= 2 * genes, s & 1) for g, s in zip(named, path, strict=False)
    ]
    return Rule(tuple(regulators), _table(tuple(shape)))


@lru_cache(maxsize=4096)
def _table(steps: tuple[tuple[int, int, int], ...]) -> int:
    return rule_of([Step(*step) for step in steps]).table


def list_cost(layers: list[list[Step]], refunds: Floats) -> float:
    """What the search charges for a nested canalizing rule, apart from its errors."""
    width = sum(map(len, layers))
    cost, last = width_costs(refunds.shape[1])[width] - (width == 1), -1
    for layer in layers:
        signs = [0, 0]
        for gene, value, output in layer:
            activates = int(value == output)
            cost += _step_cost(last, signs[0], signs[1], output, activates)
            cost -= refunds[activates, gene]
            signs[activates], last = signs[activates] + 1, output
    return float(cost)


@helper
def _step_cost(last: int, inhibitors: int, activators: int, output: int, activates: int) -> float:
    """The cost of a literal's layer and sign. Order within a layer is free, hence the refund."""
    if output != last:
        inhibitors = activators = 0
    layer = 0.5 if last < 0 else 1 - NEW_LAYER if output == last else NEW_LAYER
    chance = activator_chance(output, inhibitors, activators)
    sign = chance if activates else 1 - chance
    return -float(np.log2(layer * sign * (inhibitors + activators + 1)))


@kernel
def _search(
    literals: Words,
    complete: bool,
    outcomes: Words,
    units: Counts,
    xlogx: Floats,
    width_costs: Floats,
    refunds: Floats,
    penalty: float,
    lead: int,
    beam: int,
    count: int,
    margin: float,
) -> tuple[Floats, Counts]:
    """Rank unfinished lists by their cost plus the entropy of the rows that they leave."""
    words, genes, depths = outcomes.shape[1], literals.shape[1] // 2, len(width_costs) - 1
    lists = np.empty((depths + 1, beam, 6), np.int64)
    costs = np.empty((depths + 1, beam), np.float64)
    remaining = np.empty((2, beam, 2, words), np.uint64)
    counts = np.empty((2, 2 * genes), np.int64)
    ranks = np.empty(beam, np.float64)
    found = np.empty((count, 3), np.int64)
    found_costs = np.empty(count, np.float64)
    for i in range(count):
        found_costs[i] = np.inf
    for field in range(6):
        lists[0, 0, field] = 0
    for w in range(words):
        remaining[0, 0, 0, w], remaining[0, 0, 1, w] = outcomes[0, w], outcomes[1, w]
    costs[0, 0] = 0
    errors, per_unit = len(xlogx) if penalty < EXACT else 0, 1 / max(1, lead - 1)
    size, largest_refund = 1, 1.0
    for regulator in range(genes):
        largest_refund = max(largest_refund, refunds[0, regulator], refunds[1, regulator])
    for depth in range(depths):
        for i in range(beam):
            ranks[i] = np.inf
        for parent in range(size):
            here, rows = lists[depth, parent], remaining[depth & 1, parent]
            bound = min(found_costs[0] + margin, found_costs[-1]) + largest_refund
            if costs[depth, parent] + width_costs[depth + 1] > bound:
                continue
            last = here[_STEP] & 1 if depth else -1
            total = count_literals(literals, complete, rows[0], units[0], counts[0])
            total += count_literals(literals, complete, rows[1], units[1], counts[1])
            for output in range(2):
                for value in range(2):
                    activates = int(value == output)
                    step_cost = _step_cost(
                        last, here[_INHIBITORS], here[_ACTIVATORS], output, activates
                    )
                    hits, misses = (
                        counts[output, value * genes :],
                        counts[1 - output, value * genes :],
                    )
                    for regulator in range(genes):
                        if hits[regulator] - misses[regulator] < lead or misses[regulator] > errors:
                            continue
                        opposite = (1 - value) * genes + regulator
                        same, other = counts[output, opposite], counts[1 - output, opposite]
                        if not other:
                            continue
                        unknown = total - hits[regulator] - misses[regulator] - same - other
                        cost = costs[depth, parent] + step_cost + unknown * per_unit
                        cost += penalty * misses[regulator]
                        cost -= refunds[activates, regulator]
                        step = 2 * (value * genes + regulator) + output
                        layer = here[_LAYER] + (output != last)
                        key = here[_KEY] ^ mix(step + 4 * genes * layer)
                        if same:
                            rank = cost + entropy(same, other, xlogx)
                            if rank < ranks[-1]:
                                offer(ranks, lists[depth + 1], rank, key, parent, step)
                        # A list that ends by opening a layer has a twin that does not.
                        if other - same >= lead and output == (last if depth else 1):
                            cost += width_costs[depth + 1] - (depth == 0) + penalty * same
                            if cost < min(EXACT, found_costs[-1]):
                                offer(found_costs, found, cost, key, depth * beam + parent, step)
        size = 0
        while size < beam and ranks[size] < np.inf:
            child = lists[depth + 1, size]
            parent, output = child[_PARENT], child[_STEP] & 1
            here, value = lists[depth, parent], (child[_STEP] >> 1) // genes
            continues = int(depth > 0 and output == here[_STEP] & 1)
            child[_LAYER] = here[_LAYER] + 1 - continues
            child[_INHIBITORS] = continues * here[_INHIBITORS] + (value != output)
            child[_ACTIVATORS] = continues * here[_ACTIVATORS] + (value == output)
            opposite = ((child[_STEP] >> 1) + genes) % (2 * genes)
            zeros = ones = 0
            rows, left = remaining[depth & 1, parent], remaining[1 - (depth & 1), size]
            for w in range(words):
                run, at = divmod(w, len(literals))
                left[0, w] = rows[0, w] & literals[at, opposite]
                left[1, w] = rows[1, w] & literals[at, opposite]
                zeros += popcount(left[0, w]) * units[0, run]
                ones += popcount(left[1, w]) * units[1, run]
            costs[depth + 1, size] = ranks[size] - entropy(zeros, ones, xlogx)
            size += 1
        if not size:
            break
    steps = np.empty((count, depths), np.int64)
    for i in range(count):
        if found_costs[i] > found_costs[0] + margin:
            found_costs[i] = np.inf
        for depth in range(depths):
            steps[i, depth] = -1
        if found_costs[i] < np.inf:
            depth, parent = found[i, _PARENT] // beam, found[i, _PARENT] % beam
            steps[i, depth] = found[i, _STEP]
            for earlier in range(depth, 0, -1):
                steps[i, earlier - 1] = lists[earlier, parent, _STEP]
                parent = lists[earlier, parent, _PARENT]
    return found_costs, steps
