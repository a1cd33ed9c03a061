"""States to ask for again: to measure the noise, to test a reporter, or to settle a doubt."""

from collections.abc import Iterable, Iterator

import numpy as np

from ableloop.inference.certifier import objections
from ableloop.inference.diagnoses.reporters import probes, trailing_run
from ableloop.logic.records.faults import ErrorModel, ErrorRates
from ableloop.logic.records.observations import UNKNOWN
from ableloop.protocols.audits.base import Repeat
from ableloop.protocols.benches.base import Bench, Planned
from ableloop.protocols.situation import Situation

_TO_CHECK, _TO_ESTIMATE = 200, 600
"""Comparisons that show a stated rate to be far too low, and that anchor an estimate. The rules'
own errors soon tell the rest."""
_FIRST_REPEATS, _LATER_REPEATS = 8, 3  # wells, so that most of a small round is still new
_SUSPECT_WIDTH = 6  # few true rules are wider, while one wrong read-out soon makes them so
_TOLERANT = ErrorModel(usual=ErrorRates.flips(0.05))  # a usual bench


def with_repeats(
    situation: Situation, bench: Bench, queries: Iterator[Planned]
) -> Iterator[Planned]:
    """Repeats come early, so that a small round has room for them. Only probes make one alone."""
    yield from repeated(situation, bench, _of_reporters(situation))
    if (first := next(queries, None)) is not None:
        yield from repeated(situation, bench, [*_in_doubt(situation), *for_the_estimate(situation)])
        yield first
        yield from queries


def repeated(situation: Situation, bench: Bench, repeats: Iterable[Repeat]) -> Iterator[Planned]:
    """A state that several genes ask for is repeated as often as the keenest one asks."""
    for at, times, why in sorted(repeats, key=lambda repeat: -repeat.times):
        if times and (choice := bench.again(at)):
            why = f"Repeats {situation.evidence.observations.ids[at]}, {why}"
            planned = Planned(choice, why, repeat=True)
            yield from [planned] * (1 if choice.record else times)


def for_the_estimate(situation: Situation) -> list[Repeat]:
    """Earlier observations whose repeats would estimate the noise, or check the stated rate."""
    if not situation.design.noise:
        return []
    evidence, stated = situation.evidence, situation.design.noise == situation.noise
    if (comparisons := evidence.repeats.compared.sum()) >= (_TO_CHECK if stated else _TO_ESTIMATE):
        return []
    whole = np.flatnonzero(evidence.observations.repeatable)
    drawn = situation.rng("repeats", situation.rounds).permutation(whole)
    count = _LATER_REPEATS if comparisons else _FIRST_REPEATS
    return [Repeat(at, 1, "to measure the noise") for at in drawn[:count].tolist()]


def _of_reporters(situation: Situation) -> Iterator[Repeat]:
    for gene, found in enumerate(situation.findings):
        if found.status != "certified" and not found.too_wide and gene not in situation.silent:
            why = f"to see whether {situation.design.genes[gene]} can still be read"
            yield from (Repeat(at, 1, why) for at in _probes(situation, gene))


def _probes(situation: Situation, gene: int) -> list[int]:
    """None if the gene has lately read both ways, or if a lasting rule explains why not."""
    evidence, found = situation.evidence, situation.findings[gene]
    if (run := trailing_run(evidence, situation.layout.rounds, gene)) is None:
        return []
    if (rule := found.rule) and rule.width and found.since_round < situation.rounds:
        wrong, reads = evidence.votes(gene, rule) < 0, evidence.observations.after[:, gene]
        if not (wrong & (reads == run.value))[run.wells].any():
            return []
        run = run._replace(earlier=run.earlier[~wrong[run.earlier]])
    return probes(evidence, run)


def _in_doubt(situation: Situation) -> Iterator[Repeat]:
    """Where data are declared exact, and a far simpler rule would fit were one read-out wrong.

    Without a repeat, a wrong read-out would be explained by ever more invented regulators.
    """
    evidence, findings = situation.evidence, situation.findings
    noisy = any(found.status == "conflicting" for found in findings)
    suspects = [
        gene
        for gene, found in enumerate(findings)
        if found.status == "open"
        and not found.too_wide
        and len(found.regulators) >= _SUSPECT_WIDTH - 2 * noisy
    ]
    if not evidence.exact or not suspects:
        return
    tolerant = evidence.under(_TOLERANT)
    single = np.bincount(evidence.states)[evidence.states] == 1
    single &= (evidence.observations.before != UNKNOWN).all(axis=1)
    for gene in suspects:
        for _, simpler in situation.proposer.propose(tolerant, gene):
            strays = [at for at in objections(tolerant, gene, simpler) if single[at]]
            if strays and simpler.width <= len(findings[gene].regulators) - 3 + noisy:
                yield Repeat(strays[0], 1, f"whose {situation.design.genes[gene]} is in doubt")
