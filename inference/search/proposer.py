"""What every proposer offers."""

from typing import NamedTuple, Protocol

from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.search.wiring import Wiring
from ableloop.logic.rule import Rule


class Candidate(NamedTuple):
    """A rule that fits. Its `cost` is a description length: one bit less is twice as likely."""

    cost: float
    rule: Rule


class Proposer(Protocol):
    def propose(
        self, evidence: Evidence, gene: int, wiring: Wiring | None = None, count: int = 1
    ) -> list[Candidate]:
        """Up to `count` distinct rules that fit the gene's observations, the likeliest first.

        `wiring` holds earlier guesses, at this gene and at the others, as hints. The list is empty
        when nothing fits. The same arguments always give the same list.
        """
