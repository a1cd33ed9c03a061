"""Decoding: a beam over the network's actions, for many genes at once."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import torch

from ableloop.inference.neural.network import Encoding, RuleNetwork
from ableloop.inference.neural.rows import (
    CORE,
    KINDS,
    Actions,
    Prefix,
    Prefixes,
    Rows,
    core_of,
    steps_of,
)
from ableloop.logic.canalizing import rule_of
from ableloop.logic.rule import Rule

CANDIDATES = 8
_HOPELESS = 12.0
"""A prefix is dropped when it is this many nats less likely than a finished candidate."""
_BATCH_CELLS = 1_000_000

_Beam = dict[Prefix, float]


@torch.inference_mode()
def candidates(network: RuleNetwork, rows: Rows, flat: bool, max_width: int) -> list[list[Rule]]:
    """For each target, the network's likeliest rules, best first. They are not checked here."""
    encoding, size = network.encoder(rows), max(1, _BATCH_CELLS // sum(rows.literals.shape))
    varying = rows.counts.any(2).all(1).nonzero().flatten().tolist()
    beam = {Prefix(owner, flat): 0.0 for owner in varying}
    finished: list[dict[Rule, float]] = [{} for _ in rows.targets]
    for _ in range(max_width + 1):
        longer, prefixes = _Beam(), list(beam)
        for start in range(0, len(prefixes), size):
            batch = prefixes[start : start + size]
            for prefix, sequel, chance in _sequels(network, rows, encoding, batch):
                total = beam[prefix] + chance
                if isinstance(sequel, Rule):
                    found = finished[prefix.owner]
                    found[sequel] = np.logaddexp(found.get(sequel, -np.inf), total)
                else:
                    longer[sequel] = np.logaddexp(longer.get(sequel, -np.inf), total)
        beam = _best(longer, finished)
    return [sorted(found, key=found.__getitem__, reverse=True)[:CANDIDATES] for found in finished]


def _sequels(
    network: RuleNetwork, rows: Rows, encoding: Encoding, prefixes: Sequence[Prefix]
) -> Iterator[tuple[Prefix, Prefix | Rule, float]]:
    """Each prefix's likeliest extensions, and the rule that it ends in, with their log chances."""
    batch = Prefixes.of(rows, prefixes)
    chances, genes = network.decoder(rows, encoding, batch)
    stops = chances[:, -1].tolist()
    ending = [at for at, stop in enumerate(stops) if stop > -_HOPELESS and prefixes[at].actions]
    cored = [at for at in ending if prefixes[at].actions[-1] % KINDS == CORE]
    tables = dict(zip(cored, network.tables(batch, genes, cored, rows.noise), strict=True))
    for at in ending:
        actions, core = prefixes[at].actions, None
        if at in tables:
            outputs = "".join("1" if logit > 0 else "0" for logit in tables[at].tolist())
            core = Rule.from_outputs(core_of(actions), outputs)
        yield prefixes[at], rule_of(steps_of(actions), core).essential(), stops[at]
    best = chances[:, :-1].topk(min(CANDIDATES, chances.shape[1] - 1))
    for prefix, actions, values in zip(
        prefixes, best.indices.tolist(), best.values.tolist(), strict=True
    ):
        for action, chance in zip(actions, values, strict=True):
            if chance > -_HOPELESS:
                yield prefix, prefix._replace(actions=_ordered((*prefix.actions, action))), chance


def _ordered(actions: Actions) -> Actions:
    """Sorted within each layer, so that the orders of one layer pool their chances."""
    layers = groupby(actions, lambda action: CORE if action % KINDS == CORE else action % KINDS % 2)
    return tuple(action for _, layer in layers for action in sorted(layer))


def _best(beam: _Beam, finished: list[dict[Rule, float]]) -> _Beam:
    floors = [max(found.values(), default=-np.inf) - _HOPELESS for found in finished]
    kept, room = _Beam(), [CANDIDATES] * len(finished)
    for prefix in sorted(beam, key=beam.__getitem__, reverse=True):
        if room[prefix.owner] and beam[prefix] > floors[prefix.owner]:
            kept[prefix] = beam[prefix]
            room[prefix.owner] -= 1
    return kept
