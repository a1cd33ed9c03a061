"""The account that a user gets of a batch of results, a retraction or a restoration."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from ableloop.logic.errors import InputError
from ableloop.logic.records.base import Record
from ableloop.store.events import CertificateRevoked, CertificatesIssued, Event
from ableloop.store.state import State

Action = Literal[
    "recorded",
    "completed",
    "corrected",
    "imported",
    "failed",
    "infeasible",
    "retracted",
    "restored",
    "skipped",
]
_NAMED = ("failed", "infeasible", "retracted", "restored")


class RowAccount(Record):
    place: str
    id: str
    action: Action
    reason: str = ""
    well: str = ""
    """Such as `P1:A07`, if it was asked for."""

    @property
    def notable(self) -> bool:
        """Whether a person should see this row by itself, and not only in a count."""
        return bool(self.reason) or self.action in _NAMED


def account(
    state: State, name: str, action: Action, reason: str = "", place: str = ""
) -> RowAccount:
    request = state.requests.get(name)
    well = f"{request.plate}:{request.well}" if request else ""
    return RowAccount(place=place, id=name, action=action, reason=reason, well=well)


class OutdatedError(InputError):
    """The campaign has changed since a preview, so that the outcome would be another."""


class Receipt(Record):
    """What came, or in a dry run would come, of a batch. With any problem, nothing is recorded."""

    rows: list[RowAccount]
    problems: list[str]
    certified: tuple[str, ...] = ()
    revoked: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    """How the file was understood, such as which plate it was taken for."""

    def with_effects(self, events: Sequence[Event]) -> "Receipt":
        issued = (c for e in events if isinstance(e, CertificatesIssued) for c in e.certificates)
        revoked = tuple(event.gene for event in events if isinstance(event, CertificateRevoked))
        return self.model_copy(
            update={"certified": tuple(c.gene for c in issued), "revoked": revoked}
        )

    def lines(self) -> list[str]:
        counts = Counter(row.action for row in self.rows)
        lines = [", ".join(f"{n} {action}" for action, n in counts.items()) or "No rows"]
        lines += self.remarks
        for action in filter(counts.__contains__, _NAMED):
            wells = (f"{r.id} {r.well}".strip() for r in self.rows if r.action == action)
            lines.append(f"{action.capitalize()}: {', '.join(wells)}")
        lines += self._reasons()
        lines += [f"Problem: {problem}" for problem in self.problems]
        for label, genes in ("Revoked", self.revoked), ("Certified", self.certified):
            lines += [f"{label}: {', '.join(genes)}"] * bool(genes)
        return lines

    def _reasons(self) -> list[str]:
        """Rows with the same reason share a line, so that a part-filled sheet hides no problem."""
        groups: dict[str, list[str]] = {}
        for row in filter(lambda row: row.reason, self.rows):
            label = " ".join(filter(None, (row.place, row.id)))
            groups.setdefault(f"{row.action}, {row.reason}", []).append(label)
        return [f"{', '.join(labels)}: {reason}" for reason, labels in groups.items()]
