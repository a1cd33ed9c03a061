"""Reporters that have stopped working, and give one value whatever the gene does."""

from typing import NamedTuple

import numpy as np

from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.evidence.weights import read_weights
from ableloop.inference.kernels import Counts
from ableloop.logic.records.faults import Diagnosis
from ableloop.logic.records.observations import UNKNOWN

_LONG_RUN = 20
"""The planner tries both outputs of a rule, so this many equal read-outs in a row are unusual."""
_PROOF = 16.0  # bits from repeats that now fail; every gene is tested in every round
_PROBES, _MOST_PROBES = 3, 9  # a round's usually give that proof; where errors are common, three
_WORDS = ("off", "on")


class Run(NamedTuple):
    """The latest rounds, in which a gene has read only `value`, apart from noise."""

    value: int
    wells: Counts
    earlier: Counts
    """The wells before the run that read the other value."""


def trailing_run(evidence: Evidence, rounds: Counts, gene: int) -> Run | None:
    """None unless the run is long, and the other value was read before it."""
    reads = evidence.observations.after[:, gene]
    counts = np.array([np.bincount(rounds, reads == value)[:0:-1] for value in (0, 1)])
    if not (totals := counts.sum(axis=0)).any():
        return None
    value = int(counts[:, np.flatnonzero(totals)[0]].argmax())
    rates = evidence.model.usual
    noise = min(rates.false_on, rates.false_off, 0.05)
    lively = np.flatnonzero(counts[1 - value] > noise * totals + 2 * np.sqrt(noise * totals))
    if not len(lively):
        return None
    inside = rounds > len(totals) - lively[0]
    wells = np.flatnonzero(inside & (reads != UNKNOWN))
    earlier = np.flatnonzero(~inside & (reads == 1 - value))
    return Run(value, wells, earlier) if len(wells) >= _LONG_RUN else None


def probes(evidence: Evidence, run: Run) -> list[int]:
    """Earlier wells to repeat: a working reporter would give the other value again."""
    tried = np.isin(evidence.states[run.earlier], evidence.states[run.wells])
    return list(run.earlier[~tried][-_PROBES:].tolist()) if tried.sum() < _MOST_PROBES else []


def has_failed(evidence: Evidence, gene: int, run: Run) -> bool:
    """Whether states that once gave the other value have stopped, more than errors explain."""
    states, reads = evidence.states, evidence.observations.after[:, gene]
    bits = read_weights(evidence.model.usual)[reads, evidence.classes(gene)].clip(0, _PROOF)
    for_run = np.where(reads == run.value, bits, -bits)
    now, then = (np.bincount(states[w], for_run[w], len(states)) for w in (run.wells, run.earlier))
    # A rare value may be nothing but errors, which is why its wells were picked for repeats.
    picked = np.log2((len(reads) - len(run.wells)) / len(run.earlier))
    proofs = np.minimum(now, -then - picked)[(then < 0) & (now != 0)]
    return bool((proofs > 0).sum() > 1 and proofs.sum() >= _PROOF)


def stopped_reporter(evidence: Evidence, name: str, run: Run) -> Diagnosis:
    message = (
        f"{name} reads {_WORDS[run.value]} even in states where it read {_WORDS[1 - run.value]} "
        "before, so its reporter has failed. Its read-outs in these wells are set aside. Once the "
        "reporter is mended, run `ableloop resume`."
    )
    return _diagnosis(evidence, name, run.wells, message)


def constant_reporter(evidence: Evidence, name: str, gene: int, value: int) -> Diagnosis:
    message = (
        f"{name} reads {_WORDS[value]} whatever is set, so its reporter may be dead. If so, mend "
        "it and run `ableloop resume`. If the gene really is constant, say so in `prior`. It could "
        "also switch only in a rare combination of many regulators, which no well has had."
    )
    wells = np.flatnonzero(evidence.observations.after[:, gene] != UNKNOWN)
    return _diagnosis(evidence, name, wells, message)


def _diagnosis(evidence: Evidence, name: str, wells: Counts, message: str) -> Diagnosis:
    ids = tuple(str(evidence.observations.ids[at]) for at in wells.tolist())
    return Diagnosis(kind="dead-reporter", genes=(name,), wells=ids, message=message)
