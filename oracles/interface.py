"""What an oracle is: something that takes queries and, sooner or later, has results."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from ableloop.logic.records.observations import Observations
from ableloop.logic.records.queries import Query
from ableloop.logic.records.results import Reading, Results
from ableloop.logic.rule import Rule


@dataclass(frozen=True)
class Abilities:
    """What an oracle can and cannot do. By default it can set every gene, as often as asked."""

    genes: Sequence[str]
    recorded: Observations | None = None
    """If it can answer only these rows: their ids and states, with `after` 1 for each read gene."""


@dataclass(frozen=True)
class Delivery:
    """A batch of results. The campaign takes it whole or refuses it whole."""

    results: Mapping[str, Reading] | Results
    settle: Callable[[bool, str], None] | None = None
    """Called once the batch is safely in the log (True) or refused (False), with the account."""


class Oracle(Protocol):
    def abilities(self) -> Abilities: ...

    def submit(self, queries: Sequence[Query]) -> None:
        """Start these experiments. An id that was submitted before must not be run again."""

    def collect(self, pending: Sequence[Query]) -> Iterable[Delivery]:
        """The results that are ready now. It must not wait, and must not forget what it hands over:
        after a crash the same queries are pending again.
        """


@runtime_checkable
class Challenger(Protocol):
    """An oracle that already holds results which nobody asked for."""

    def challenge(self, rules: Mapping[int, Rule], used: Collection[str]) -> Iterable[Delivery]:
        """Any results that contradict these genes' rules, other than the rows already `used`."""
