"""States to ask for again: to measure the noise, or to test the claim that there is none."""

from collections.abc import Iterator

import numpy as np

from ableloop.inference.certifier import objections
from ableloop.inference.evidence.columns import Evidence
from ableloop.logic.records.observations import UNKNOWN
from ableloop.protocols.situation import Situation

_TO_CHECK, _TO_ESTIMATE = 200, 1500  # comparisons
_FIRST_REPEATS, _LATER_REPEATS = 8, 3
_SUSPECT_WIDTH = 6
_SUSPECT_NOISE = 0.05


def for_the_estimate(situation: Situation, rng: np.random.Generator) -> list[int]:
    """Earlier observations whose repeats would estimate the noise, or check the stated rate."""
    stated = situation.design.noise == situation.evidence.noise
    if not situation.design.noise or situation.comparisons >= (
        _TO_CHECK if stated else _TO_ESTIMATE
    ):
        return []
    whole = np.flatnonzero((situation.evidence.observations.before != UNKNOWN).all(axis=1))
    count = _LATER_REPEATS if situation.comparisons else _FIRST_REPEATS
    return list(rng.permutation(whole)[:count].tolist())


def in_doubt(situation: Situation) -> Iterator[tuple[int, int]]:
    """(gene, observation) where a far simpler rule would fit, were that one read-out wrong.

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
    if evidence.noise or not suspects:
        return
    tolerant = Evidence(evidence.observations, _SUSPECT_NOISE, evidence.beliefs)
    single = np.bincount(evidence.states)[evidence.states] == 1
    single &= (evidence.observations.before != UNKNOWN).all(axis=1)
    for gene in suspects:
        for _, simpler in situation.proposer.propose(tolerant, gene):
            strays = objections(tolerant, gene, simpler)
            if simpler.width <= len(findings[gene].regulators) - 3 + noisy:
                yield from ((gene, at) for at in [at for at in strays if single[at]][:1])
