"""All that a protocol may know: the design, the observations and its own earlier findings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np

from ableloop.inference.evidence.columns import Evidence
from ableloop.inference.evidence.noise import estimate_noise
from ableloop.inference.evidence.prior_knowledge import beliefs_of
from ableloop.inference.kernels import Counts
from ableloop.inference.search.proposer import Proposer
from ableloop.inference.search.registry import proposer_named
from ableloop.inference.search.wiring import Wiring
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.observations import Observations, Values
from ableloop.protocols.design import Design

PATIENCE = 32
"""After this many fruitless tries, a piece of evidence counts as beyond the oracle."""

_LARGE = 100
_GUESSED_NOISE = 0.03
_ENOUGH_TO_OVERRULE = 100


def evidence_of(design: Design, observations: Observations) -> tuple[Evidence, int]:
    """The observations under the design's noise and prior, and the comparisons behind any estimate.

    A stated rate gives way to the estimate if repeats show it to be far too low.
    """
    noise = design.noise
    rate, comparisons = estimate_noise(observations) if noise else (0.0, 0)
    if isinstance(noise, str):
        noise = rate if comparisons else _GUESSED_NOISE
    elif comparisons >= _ENOUGH_TO_OVERRULE and rate > 1.5 * noise + 0.02:
        noise = rate
    beliefs = beliefs_of(design.prior, design.genes)
    return Evidence(observations, noise, beliefs, design.claim == "monotone"), comparisons


@dataclass(frozen=True)
class Situation:
    design: Design
    evidence: Evidence
    comparisons: int
    """The number of repeated read-outs from which the noise is estimated."""
    asked_in: Counts
    """The round that asked for each observation; 0 if none did."""
    findings: Sequence[Finding]
    rounds: int
    spent: int
    """How much of the budget is used."""
    pending: Values
    """The states whose results are expected."""
    fruitless: Observations
    """The states that were asked for in vain. `after` is 1 for each gene that went unread."""
    fruitless_in: Counts
    """The round that asked for each of those."""
    overdue: Values
    """The states that are still out, but no longer counted on."""
    infeasible: Values
    recorded: Observations | None = None
    """If the oracle is a table, its unused rows. `after` is 1 for a read gene, never its value."""
    assumptions: tuple[str, ...] = ()
    """What the user declared in order to supply these observations."""

    @property
    def genes(self) -> int:
        return len(self.design.genes)

    @property
    def noise(self) -> float | None:
        """None while it is to be estimated and no state has been repeated."""
        return (
            None
            if self.design.noise == "estimate" and not self.comparisons
            else self.evidence.noise
        )

    @property
    def large(self) -> bool:
        """Whether the genes are too many to weigh each one as a missed regulator of each other."""
        return self.genes > _LARGE

    @cached_property
    def barred(self) -> Values:
        """The states not to ask for."""
        return np.concatenate([self.pending, self.overdue, self.infeasible])

    @cached_property
    def proposer(self) -> Proposer:
        design = self.design
        return proposer_named(design.proposer, design.max_regulators, design.checkpoint)

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring([finding.rule for finding in self.findings])

    def rng(self, purpose: str, *keys: int) -> np.random.Generator:
        """Randomness that depends on nothing but the seed and these arguments."""
        return np.random.default_rng([self.design.seed, crc32(purpose.encode()), *keys])
