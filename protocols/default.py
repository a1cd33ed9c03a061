"""The default protocol: every audit, and queries that serve all genes at once."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from ableloop.protocols.audits.errors import Rivals, Strays, Variation
from ableloop.protocols.audits.hidden import HiddenRegulators
from ableloop.protocols.audits.one_regulator import AddOne, SwapOne
from ableloop.protocols.audits.read_out import ReadOut
from ableloop.protocols.audits.trial import Confirmation, RandomStates, Stability
from ableloop.protocols.base import Protocol
from ableloop.protocols.benches.base import Bench, Planned
from ableloop.protocols.planning.queries import packed_round, screen, small_round
from ableloop.protocols.planning.repeats import with_repeats
from ableloop.protocols.situation import Situation

_FIRST_ROUND = 16  # enough for a first guess at most rules; aimed wells do better from then on


class Default(Protocol):
    name = "default"
    audits = (
        SwapOne,
        AddOne,
        Variation,
        Rivals,
        Stability,
        Confirmation,
        HiddenRegulators,
        Strays,
        ReadOut,
        RandomStates,
    )

    def first_size(self, situation: Situation) -> int:
        return max(_FIRST_ROUND, 2 * small_round(situation) * situation.large)

    def first_round(self, situation: Situation, bench: Bench) -> Iterator[Planned]:
        return chain(_extremes(situation, bench), screen(bench))

    def later_round(self, situation: Situation, bench: Bench) -> Iterator[Planned]:
        queries = chain(_extremes(situation, bench), packed_round(situation, bench, self.review))
        return with_repeats(situation, bench, queries)


def _extremes(situation: Situation, bench: Bench) -> Iterator[Planned]:
    """An AND or OR whose regulators all have one sign shows in these two states, however wide."""
    genes, seen = situation.genes, situation.evidence.observations
    tried = seen.before, situation.outstanding.fruitless.before, situation.barred
    for value, word in enumerate(("off", "on")):
        fresh = not any((states == value).all(axis=1).any() for states in tried)
        if fresh and (choice := bench.within(value * genes + np.arange(genes))):
            yield Planned(choice, f"Every gene {word}, which shows wide rules")
