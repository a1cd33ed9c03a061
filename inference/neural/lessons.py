"""The training loss on one synthetic dataset."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ableloop.inference.evidence.columns import flags_of
from ableloop.inference.neural.network import RuleNetwork
from ableloop.inference.neural.rows import CORE, KINDS, Prefix, Prefixes, Rows, action_of
from ableloop.inference.neural.synthetic import random_dataset
from ableloop.logic.canalizing import layers_of
from ableloop.logic.rule import Rule

_TARGETS = 12
_FLAT, _WIDEST_FLAT = 0.2, 7
_STOP = -1


def lesson(network: RuleNetwork, rng: np.random.Generator, device: str) -> tuple[Tensor, int]:
    """The summed loss, and the number of rules in it. Wide rules teach more, so are preferred.

    The steps of a layer may come in any order, so the loss is that of naming any one of them.
    """
    rules, before, after, noise = random_dataset(rng)
    keys = rng.random(len(rules)) ** [1 / (1 + rule.width) for rule in rules]
    targets = np.argsort(-keys)[:_TARGETS].tolist()
    prefixes, ends, tables = list[Prefix](), [], []
    right = np.zeros((sum(rules[gene].width + 1 for gene in targets), KINDS * len(rules) + 1), bool)
    for owner, gene in enumerate(targets):
        flat = bool(rng.random() < _FLAT and rules[gene].width <= _WIDEST_FLAT)
        layers, core = ([], rules[gene]) if flat else layers_of(rules[gene])
        groups = [[action_of(step) for step in layer] for layer in layers]
        for actions, choices in _walk(groups, core, rng):
            right[len(prefixes), choices] = True
            prefixes.append(Prefix(owner, flat, actions))
        if core.width:
            ends.append(len(prefixes) - 1)
            tables.append(torch.tensor(flags_of(core.table, 1 << core.width), device=device))
    rows = Rows.of(before, after, targets, noise, device)
    batch = Prefixes.of(rows, prefixes)
    chances, genes = network.decoder(rows, network.encoder(rows), batch)
    loss = -chances.masked_fill(torch.tensor(~right, device=device), -torch.inf).logsumexp(1).sum()
    for logits, table in zip(network.tables(batch, genes, ends, noise), tables, strict=True):
        loss += binary_cross_entropy_with_logits(logits, table.float()) * len(table) ** 0.5
    return loss, len(targets)


def _walk(
    groups: list[list[int]], core: Rule, rng: np.random.Generator
) -> Iterator[tuple[tuple[int, ...], list[int]]]:
    """Each prefix of one random order, with the actions that could rightly follow it."""
    taken: list[int] = []
    for group in [*groups, [KINDS * gene + CORE for gene in core.regulators]]:
        rng.shuffle(group)
        for at, action in enumerate(group):
            yield tuple(taken), group[at:]
            taken.append(action)
    yield tuple(taken), [_STOP]
