"""All that a protocol may know: the design, the evidence and its own earlier findings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.diagnoses.wells import Flags, Layout, WellCheck
from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.kernels import Counts
from ableloop.inference.search.proposer import Proposer
from ableloop.inference.search.registry import proposer_named
from ableloop.inference.search.wiring import Wiring
from ableloop.logic.records.claims import Certificate, Finding
from ableloop.logic.records.observations import Observations, Values
from ableloop.logic.records.queries import Request
from ableloop.protocols.design import Design

PATIENCE = 32
"""After this many fruitless tries, a piece of evidence counts as beyond the oracle. A bench that
loses two thirds of its read-outs fails so often in a row once in 400,000 times."""

_FULL_RISK_FROM = 200  # wells
_DEARER = 14  # for each unit of noise: at 5%, a campaign takes about 1.7 times the wells
_DEAREST = 2.5  # a bench that is worse may be broken, and should not be given more at once
_LARGE = 100  # genes; from here, keeping every gene's audits in memory costs more than redoing them


class Outstanding(NamedTuple):
    """The states that were asked for, and gave no result or not yet."""

    pending: Values
    overdue: Values
    """Still out, but no longer counted on."""
    infeasible: Values
    waiting: Sequence[Request]
    refused: Sequence[Request]
    """The requests behind the first two, and behind the third."""
    fruitless: Observations
    """Asked for in vain. `after` is 1 for each gene that went unread."""
    fruitless_in: Counts
    """The round that asked for each of those."""


@dataclass(frozen=True)
class Situation:
    design: Design
    evidence: Evidence
    layout: Layout
    drawn: Flags
    """The observations whose states were drawn at random."""
    findings: Sequence[Finding]
    certificates: Mapping[str, Certificate]
    rounds: int
    spent: int
    """How much of the budget is used."""
    outstanding: Outstanding
    silent: frozenset[int] = frozenset()
    """The genes whose reporters have failed, and are not yet mended."""
    recorded: Observations | None = None
    """If the oracle is a table, its unused rows. `after` is 1 for a read gene, never its value."""
    assumptions: tuple[str, ...] = ()
    """What the user declared in order to supply these observations."""
    endings: Callable[[Values, Values], NDArray[np.float32]] | None = None
    """If there is an ensemble: from starts and holds to where each of its searches' models ends."""
    results: dict[tuple[int, str], Any] = field(default_factory=dict)
    """What the audits have worked out, by gene and name, for the planner to read."""

    @property
    def genes(self) -> int:
        return len(self.design.genes)

    @property
    def noise(self) -> float | None:
        """None while it is to be estimated and no state has been repeated."""
        unknown = self.design.noise == "estimate" and not self.evidence.repeats.compared.any()
        return None if unknown else self.evidence.model.usual.noise

    @property
    def large(self) -> bool:
        """Whether the genes are too many to weigh each one as a missed regulator of each other."""
        return self.genes > _LARGE

    def risk_limit(self, more_wells: int = 0) -> float:
        """While wells are few, a few more lower the risk a lot. So it is then held lower."""
        wells = max(1, len(self.evidence.observations) + more_wells)
        return self.design.risk_limit * min(1.0, wells / _FULL_RISK_FROM)

    @property
    def dearness(self) -> float:
        """About how many of these wells do the work of an exact one. Rounds grow by as much."""
        return min(1 + _DEARER * self.evidence.model.usual.noise, _DEAREST)

    @cached_property
    def barred(self) -> Values:
        """The states not to ask for."""
        return np.concatenate(self.outstanding[:3])

    @cached_property
    def proposer(self) -> Proposer:
        design = self.design
        return proposer_named(design.proposer, design.max_regulators, design.checkpoint)

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring([finding.rule for finding in self.findings])

    @cached_property
    def well_check(self) -> WellCheck:
        return WellCheck(self.evidence, self.layout, self.wiring.rules)

    @cached_property
    def has_hidden_regulator(self) -> bool:
        return any(finding.erratic for finding in self.findings)

    def rng(self, purpose: str, *keys: int) -> np.random.Generator:
        """Randomness that depends on nothing but the seed and these arguments."""
        return np.random.default_rng([self.design.seed, crc32(purpose.encode()), *keys])
