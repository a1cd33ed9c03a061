"""Monte Carlo tree search, as in the supplement of MC-Boomer (Glazer et al. 2023).

A node adds one clause to its parent's model, or stops. It keeps its visits and the best similarity
of any rollout below it. Children are made one at a time, since UCT tries each before any twice.
"""

from typing import NamedTuple

import numpy as np

from ableloop.inference.ensemble.arrays import UNIT, Space, Task
from ableloop.inference.ensemble.attractors import scratch_for
from ableloop.inference.ensemble.moves import DONE, Finds, Limits, allowed, draw, record, uniform
from ableloop.inference.ensemble.similarity import score
from ableloop.inference.kernels import Counts, Floats, Words, bare, helper, kernel

_ACTION, _PARENT, _CHILD, _SIBLING, _VISITS, _COMPLETE = range(6)
_STOP = -1
_REDRAWS = 20


class Tactics(NamedTuple):
    exploration: float
    stop: float
    """The chance that a rollout stops, at each clause."""
    per_step: int
    """Iterations before the best clause is committed to; 0 never commits."""
    rave: float
    """The visits at which a node's own value and its action's weigh the same; 0 turns RAVE off."""
    nested: bool
    retain: bool


class Tree(NamedTuple):
    nodes: Counts
    values: Floats
    rave: Floats
    """For each clause, the best similarity of any rollout that had it."""
    marks: Counts


@kernel
def tree_search(
    task: Task,
    model: Counts,
    size: int,
    limits: Limits,
    tactics: Tactics,
    state: Words,
    finds: Finds,
) -> None:
    """The first `size` clauses of `model` are committed. At the end of a line it starts over."""
    space, scratch, first_size = task.space, scratch_for(task.runs), size
    tree = _empty_tree(limits.iterations, len(space.slots))
    scale = UNIT * max(1, (task.targets.levels >= 0).sum())
    line, line_size, line_value = model.copy(), 0, -1.0  # the best rollout, for nested search
    root, used, going = 0, 1, True
    while going:
        remaining = 1 - finds.status[DONE] / limits.iterations
        node, length = _descend(
            space, tree, root, used, model, size, limits, tactics, remaining, state
        )
        used += node == used
        if tree.nodes[node, _ACTION] != _STOP or node == root:
            length = _roll_out(space, model, length, limits, tactics.stop, state)
        cost = score(task, model, length, scratch)
        going, value = record(finds, model, length, cost, limits), 1 - cost / scale
        _back_up(tree, node, root, model, length, value)
        if value > line_value:
            line, line_size, line_value = model.copy(), length, value
        if tactics.per_step and finds.status[DONE] % tactics.per_step == 0:
            action = _best_action(tree, root)
            if tactics.nested:  # the line is the best child's, unless an earlier step did better
                action = line[size] if size < line_size else _STOP
            model[size], size = action, size + 1
            child = _child(tree, root, action) if tactics.retain and action != _STOP else 0
            if action == _STOP:
                size, line_value = first_size, -1.0
                tree.rave[:] = 0
            root, used = child or used, used + (not child)


@helper
def _empty_tree(iterations: int, clauses: int) -> Tree:
    room = 2 * iterations + 2  # a node for each iteration, and a root for each step
    nodes, values = np.zeros((room, 6), np.int64), np.zeros(room)
    return Tree(nodes, values, np.zeros(clauses), np.zeros(clauses + 1, np.int64))


@bare
def _descend(
    space: Space,
    tree: Tree,
    node: int,
    free: int,
    model: Counts,
    size: int,
    limits: Limits,
    tactics: Tactics,
    remaining: float,
    state: Words,
) -> tuple[int, int]:
    """Selection and expansion. Returns the leaf (node `free`, if new) and its model's size."""
    nodes = tree.nodes
    while True:
        child = 0
        if not nodes[node, _COMPLETE]:
            action = _untried(space, tree, node, model, size, limits, tactics, state)
            if not nodes[node, _COMPLETE]:
                nodes[free, _ACTION], nodes[free, _PARENT], child = action, node, free
                nodes[free, _SIBLING], nodes[node, _CHILD] = nodes[node, _CHILD], free
        child = child or _by_uct(tree, node, tactics.exploration * remaining, tactics.rave)
        if not child or nodes[child, _ACTION] == _STOP:
            return child or node, size
        model[size], size, node = nodes[child, _ACTION], size + 1, child
        if child == free:
            return node, size


@bare
def _untried(
    space: Space,
    tree: Tree,
    node: int,
    model: Counts,
    size: int,
    limits: Limits,
    tactics: Tactics,
    state: Words,
) -> int:
    """An allowed action with no child yet: priors times chance, after RAVE's values if it is on."""
    nodes, marks, stamp = tree.nodes, tree.marks, node + 1
    child = nodes[node, _CHILD]
    while child:
        marks[nodes[child, _ACTION]], child = stamp, nodes[child, _SIBLING]
    if marks[_STOP] != stamp and size >= limits.least:
        return _STOP
    while size < limits.most:
        best, best_key = _STOP, -1.0
        for clause in range(space.base, len(space.slots)):
            if marks[clause] != stamp:
                key = uniform(state) * (space.cumulative[clause + 1] - space.cumulative[clause])
                key += 1e6 * tree.rave[clause] * (tactics.rave > 0)
                best, best_key = (clause, key) if key > best_key else (best, best_key)
        if best == _STOP:
            break
        if allowed(space, model, size, best, limits):
            return best
        marks[best] = stamp
    nodes[node, _COMPLETE] = 1
    return _STOP


@bare
def _by_uct(tree: Tree, node: int, exploration: float, rave: float) -> int:
    nodes, best, best_bound = tree.nodes, 0, -1.0
    visits = max(nodes[node, _VISITS], 1)
    beta, spread = np.sqrt(rave / (3 * visits + rave)), np.log(visits)
    child = nodes[node, _CHILD]
    while child:
        action, value = nodes[child, _ACTION], tree.values[child]
        if action != _STOP:
            value += beta * (tree.rave[action] - value)
        bound = value + exploration * np.sqrt(spread / nodes[child, _VISITS])
        if bound > best_bound and (action != _STOP or not best):
            best, best_bound = child, bound
        child = nodes[child, _SIBLING]
    return best


@bare
def _roll_out(
    space: Space, model: Counts, size: int, limits: Limits, stop: float, state: Words
) -> int:
    failures = 0 if len(space.slots) > space.base else _REDRAWS
    while failures < _REDRAWS and size < limits.most:
        if size >= limits.least and uniform(state) < stop:
            break
        clause = draw(space, space.base, len(space.slots), state)
        if allowed(space, model, size, clause, limits):
            model[size], size, failures = clause, size + 1, 0
        else:
            failures += 1
    return size


@bare
def _back_up(tree: Tree, node: int, root: int, model: Counts, size: int, value: float) -> None:
    for at in range(size):
        tree.rave[model[at]] = max(tree.rave[model[at]], value)
    while True:
        tree.nodes[node, _VISITS] += 1
        tree.values[node] = max(tree.values[node], value)
        if node == root:
            return
        node = tree.nodes[node, _PARENT]


@bare
def _best_action(tree: Tree, node: int) -> int:
    best, best_value, child = _STOP, -1.0, tree.nodes[node, _CHILD]
    while child:
        if tree.values[child] > best_value:
            best, best_value = tree.nodes[child, _ACTION], tree.values[child]
        child = tree.nodes[child, _SIBLING]
    return best


@bare
def _child(tree: Tree, node: int, action: int) -> int:
    child = tree.nodes[node, _CHILD]
    while child and tree.nodes[child, _ACTION] != action:
        child = tree.nodes[child, _SIBLING]
    return int(child)
