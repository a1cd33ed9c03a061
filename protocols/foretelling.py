"""What a round's wells should read, by the rules and by two predictors that know no biology."""

from collections.abc import Sequence

import numpy as np

from ableloop.inference.kernels import Floats
from ableloop.logic.records.guesses import Guesses
from ableloop.logic.records.observations import UNKNOWN, Values, texts_of
from ableloop.logic.records.queries import Request
from ableloop.protocols.benches import holds
from ableloop.protocols.benches.holds import Flags, Model
from ableloop.protocols.situation import Situation

_LATEST = 500  # observations that the additive model learns from, since its cost is cubic
_RUNS = 5  # orders of updates, which vote where a system can end in several ways


def guesses_for(situation: Situation, requests: Sequence[Request]) -> dict[str, Guesses]:
    """Only for experiments that are new: a repeat would flatter every predictor."""
    genes, seen = situation.genes, situation.evidence.observations
    model = Model.found(situation.findings)
    if (model.offsets < 0).all():
        return {}
    starts, held = holds.starts_and_holds(requests, genes)
    if situation.evidence.at_rest:
        seeds = situation.rng("guesses", situation.rounds).integers(2**62, size=_RUNS).tolist()
        expected = np.sort([holds.settled(starts, held, model, seed) for seed in seeds], axis=0)
        rules = expected[_RUNS // 2]
    else:
        rules = holds.stepped(starts, model)
    rules[held | (model.offsets < 0)] = UNKNOWN
    done = (seen.rest.starts, seen.rest.held) if seen.rest else (seen.before, seen.before > 1)
    known, asked = _features(*done), _features(starts, held)
    plain = _plain(known[-_LATEST:], seen.after[-_LATEST:], asked)
    texts = zip(*map(texts_of, (rules, *plain)), strict=True)
    taken, guesses = {row.tobytes() for row in known}, {}
    for request, features, guess in zip(requests, asked, texts, strict=True):
        if features.tobytes() not in taken:
            taken.add(features.tobytes())
            guesses[request.id] = Guesses(*guess)
    return guesses


def _features(starts: Values, held: Flags) -> Values:
    """What was done: which genes started on, and which were held off."""
    return np.hstack([starts == 1, held & (starts == 0)], dtype=np.int8)


def _plain(known: Values, reads: Values, asked: Values) -> tuple[Values, Values]:
    """Each gene's commoner value; and ridge regression on what was done."""
    read = reads != UNKNOWN
    means: Floats = (reads == 1).sum(axis=0) / np.maximum(1, read.sum(axis=0))
    centre = known.sum(axis=0) / max(1, len(known))
    varied = centre % 1 > 0
    x, new, y = (known - centre)[:, varied], (asked - centre)[:, varied], (reads - means) * read
    if len(x) < len(x.T):  # the same fit, by the smaller system
        effects = new @ x.T @ np.linalg.solve(x @ x.T + np.eye(len(x)), y)
    else:
        effects = new @ np.linalg.solve(x.T @ x + np.eye(len(x.T)), x.T @ y)
    return np.tile(means > 0.5, (len(asked), 1)).astype(np.int8), (means + effects > 0.5).astype(
        np.int8
    )
