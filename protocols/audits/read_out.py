"""The audit of the reporter: a dead one gives the same value for ever, and fits any such row."""

import numpy as np

from ableloop.inference.evidence.columns import flags_of
from ableloop.logic.records.observations import UNKNOWN
from ableloop.protocols.audits.base import Audit, Wants, remembered

_RECENT = 24
"""Read-outs, taken in whole rounds. Two small rounds' worth, so that a rare output finds room."""


class ReadOut(Audit):
    """The gene was lately read both off and on, as its rule says, or is known to be constant."""

    name = "read-out"

    @remembered
    def _unseen(self) -> list[int]:
        rounds, reads = self.situation.layout.rounds, self.evidence.observations.after[:, self.gene]
        recent = self.evidence.votes(self.gene, self.rule) > 0
        # A table's rows have no order in time. At rest, a rare output cannot be had at will.
        if self.situation.recorded is None and not self.evidence.at_rest:
            recent &= rounds >= np.sort(rounds[reads != UNKNOWN])[-_RECENT:].min(initial=2**62)
        return [value for value in (0, 1) if not (reads[recent] == value).any()]

    @property
    def passed(self) -> bool:
        return self.evidence.is_known_constant(self.gene, self.rule) or not self._unseen()

    def wants(self) -> Wants:
        outputs = flags_of(self.rule.table, 1 << self.rule.width)
        rows = np.zeros(len(outputs), np.int64)
        for value in self._unseen() if self.rule.width else ():
            reads = self.evidence.tally(self.gene, self.rule.regulators)[value]
            rows[np.where(outputs == value, reads, -1).argmax()] = 1
        return Wants(rows=rows)

    def remedy(self) -> str:
        if self.rule.width:
            return ""
        return (
            "Its reporter may be dead, or it may switch only in a rare combination of regulators. "
            "If it is constant, say so in `prior`."
        )
