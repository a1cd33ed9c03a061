"""What every audit offers, and the review of one gene's rule by all of a protocol's audits."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, reduce, wraps
from typing import ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.kernels import Counts
from ableloop.logic.records import claims
from ableloop.logic.rule import Rule
from ableloop.protocols.planning.demands import Demands
from ableloop.protocols.situation import Situation

_Result = TypeVar("_Result")
_Audit = TypeVar("_Audit", bound="Audit")


class Repeat(NamedTuple):
    observation: int
    times: int
    why: str


class Wants(NamedTuple):
    """The experiments that would help an audit pass."""

    rows: Counts | int = 0
    """Read-outs for each row of the table."""
    cells: NDArray[np.int32] | None = None
    """Read-outs for each row with each other gene off and on: shape (rows, value, genes)."""
    tests: tuple[Demands, ...] = ()
    blind_spots: Callable[[], tuple[Demands, Demands]] | None = None
    """Gives the sample that is audited, and another to aim at. They are dear to draw."""
    repeats: tuple[Repeat, ...] = ()
    fresh_states: int = 0
    random_states: int = 0

    def with_those_of(self, other: "Wants") -> "Wants":
        """One well can serve both."""
        return Wants(
            np.maximum(self.rows, other.rows),
            other.cells if self.cells is None else self.cells,
            self.tests + other.tests,
            self.blind_spots or other.blind_spots,
            self.repeats + other.repeats,
            *map(max, self[-2:], other[-2:]),
        )


class Audit(ABC):
    """One audit of one gene's best rule."""

    name: ClassVar[claims.Audit]
    listed: ClassVar[bool] = True
    """Whether certificates name it. The others show in their figures."""
    lapses: ClassVar[bool] = False
    """Whether later results can undo it, so that a certificate has to keep passing it."""

    def __init__(self, review: "Review") -> None:
        self.review, self.situation, self.gene, self.rule = review, *review.case
        self.evidence, self.finding = self.situation.evidence, self.situation.findings[self.gene]

    @property
    @abstractmethod
    def passed(self) -> bool: ...

    @abstractmethod
    def wants(self) -> Wants: ...

    def remedy(self) -> str:
        """What the user could do if nothing that it wants can be had, beyond a more able lab."""
        return ""


def remembered(method: Callable[[_Audit], _Result]) -> Callable[[_Audit], _Result]:
    """Work it out once for this evidence and rule, whether the assessment or the planner asks."""

    @wraps(method)
    def recall(audit: _Audit) -> _Result:
        results = audit.review.results
        if (key := (audit.gene, method.__qualname__)) not in results:
            results[key] = method(audit)
        result: _Result = results[key]
        return result

    return recall


class Review:
    def __init__(self, situation: Situation, gene: int, audits: Sequence[type[Audit]]) -> None:
        rule = situation.findings[gene].rule
        assert rule is not None
        self.case: tuple[Situation, int, Rule] = situation, gene, rule
        self.results, self._kinds = {} if situation.large else situation.results, audits

    def audit(self, kind: type[_Audit]) -> _Audit:
        return kind(self)

    @property
    def audits(self) -> list[Audit]:
        return [kind(self) for kind in self._kinds]

    @cached_property
    def failed(self) -> tuple[claims.Audit, ...]:
        return tuple(audit.name for audit in self.audits if not audit.passed)

    def wants(self) -> Wants:
        start = Wants(rows=np.zeros(1 << self.case[2].width, np.int64))
        return reduce(Wants.with_those_of, (audit.wants() for audit in self.audits), start)


Reviewer = Callable[[Situation, int], Review]
