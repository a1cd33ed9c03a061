"""A campaign's past, kept up to date by reading only the events that are new."""

from threading import RLock
from typing import NamedTuple

from ableloop.agent.views.changes import Change, Narrator
from ableloop.store import events
from ableloop.store.chain import Head, unlinked
from ableloop.store.events import Entry
from ableloop.store.log import Log
from ableloop.store.state import State


class Point(NamedTuple):
    """The wells that were spent and no longer pending, and the genes of each status by then."""

    spent: int
    certified: int
    unique: int


class Past(NamedTuple):
    entries: list[tuple[Head, Entry]]
    changes: list[Change]
    progress: list[Point]
    statuses: list[list[str]]
    """For each round, every gene's status when the next began, or now."""


class Chronicle:
    def __init__(self, log: Log) -> None:
        self._log, self._narrator, self._lock = log, Narrator(), RLock()
        self._entries: list[tuple[Head, Entry]] = []
        self._past = Past([], [], [Point(0, 0, 0)], [])

    def entries(self) -> list[tuple[Head, Entry]]:
        """The events alone, which is much less work than telling what they changed."""
        with self._lock:
            last = self._entries[-1][0] if self._entries else Head()
            self._entries += list(unlinked(last, self._log.read(last.position)))
            return list(self._entries)

    def folded(self) -> tuple[Head, State]:
        """The last event, and the state that telling the past has led to."""
        with self._lock:
            return self.past().entries[-1][0], self._narrator.state.fork()

    def past(self) -> Past:
        with self._lock:
            (entries, changes, progress, statuses), state = self._past, self._narrator.state
            for head, entry in self.entries()[len(entries) :]:
                if isinstance(entry.event, events.RoundPlanned) and state.rounds:
                    statuses.append([finding.status for finding in state.findings])
                entries.append((head, entry))
                changes += self._narrator.tell(head, entry)
                unique = sum(finding.status == "unique" for finding in state.findings)
                point = Point(state.spent - len(state.pending), len(state.certificates), unique)
                if head.position == entry.commit and point != progress[-1]:
                    progress.append(point)
            now: list[str] = [finding.status for finding in state.findings]
            rounds = [then + ["open"] * (len(now) - len(then)) for then in statuses]  # genes added
            return Past(list(entries), list(changes), list(progress), [*rounds, now])
