"""The account that a user gets of a batch of results or a retraction."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from ableloop.logic.records.claims import Record
from ableloop.store.events import CertificateRevoked, CertificatesIssued, Event

Action = Literal[
    "recorded", "completed", "corrected", "imported", "failed", "infeasible", "retracted", "skipped"
]


class RowAccount(Record):
    place: str
    id: str
    action: Action
    reason: str = ""


class Receipt(Record):
    """What came, or in a dry run would come, of a batch. With any problem, nothing is recorded."""

    rows: list[RowAccount]
    problems: list[str]
    certified: tuple[str, ...] = ()
    revoked: tuple[str, ...] = ()

    def with_effects(self, events: Sequence[Event]) -> "Receipt":
        issued = (c for e in events if isinstance(e, CertificatesIssued) for c in e.certificates)
        revoked = tuple(event.gene for event in events if isinstance(event, CertificateRevoked))
        return self.model_copy(
            update={"certified": tuple(c.gene for c in issued), "revoked": revoked}
        )

    def lines(self) -> list[str]:
        counts = Counter(row.action for row in self.rows)
        lines = [", ".join(f"{n} {action}" for action, n in counts.items()) or "No rows"]
        lines += [
            f"{' '.join(filter(None, (row.place, row.id)))}: {row.action}, {row.reason}"
            for row in self.rows
            if row.reason
        ]
        lines += [f"Problem: {problem}" for problem in self.problems]
        for label, genes in ("Revoked", self.revoked), ("Certified", self.certified):
            lines += [f"{label}: {', '.join(genes)}"] * bool(genes)
        return lines
