"""What every protocol offers: the audits by which it assesses, and the way in which it plans."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import islice
from typing import ClassVar

from ableloop.protocols.audits.base import Audit, Review
from ableloop.protocols.benches.base import Bench, Choice, Planned
from ableloop.protocols.benches.free import FreeBench
from ableloop.protocols.benches.limited import LimitedBench
from ableloop.protocols.benches.recorded import RecordedBench
from ableloop.protocols.situation import Situation


class Protocol(ABC):
    name: ClassVar[str]
    audits: ClassVar[tuple[type[Audit], ...]]

    def review(self, situation: Situation, gene: int) -> Review:
        return Review(situation, gene, self.audits)

    def plan(self, situation: Situation) -> Iterator[Planned]:
        """The next round's experiments, the most useful first. None if nothing would help."""
        design, bench = situation.design, self.bench(situation)
        if len(situation.evidence.observations) or situation.rounds:
            return islice(self.later_round(situation, bench), design.round_size)
        size = design.first_round or self.first_size(situation)
        return islice(self.first_round(situation, bench), size)

    def spare(self, situation: Situation) -> Iterator[Choice]:
        """Random experiments, from a stream of their own. A table's rows cost no plates."""
        if situation.recorded is None:
            bench = self.bench(situation)
            bench.rng = situation.rng("spare", situation.rounds)
            yield from iter(bench.drawn, None)

    def bench(self, situation: Situation) -> Bench:
        rng = situation.rng("round", situation.rounds)
        if situation.recorded is not None:
            return RecordedBench(situation, rng)
        return (LimitedBench if situation.design.conditions else FreeBench)(situation, rng)

    @abstractmethod
    def first_size(self, situation: Situation) -> int: ...

    @abstractmethod
    def first_round(self, situation: Situation, bench: Bench) -> Iterator[Planned]: ...

    @abstractmethod
    def later_round(self, situation: Situation, bench: Bench) -> Iterator[Planned]: ...
