"""A log together with its folded state, kept in step with other writers."""

import random
import time
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import count
from threading import RLock
from typing import TypeVar

from ableloop.store.chain import Head, linked, unlinked
from ableloop.store.databases import ConflictError
from ableloop.store.events import Entry, Event
from ableloop.store.log import Log
from ableloop.store.state import State

Clock = Callable[[], datetime]
_Outcome = TypeVar("_Outcome")


def utc_now() -> datetime:
    return datetime.now(UTC)


class Draft:
    """Events that are not yet in the log, and the state as it would be with them."""

    def __init__(self, state: State, now: datetime) -> None:
        self.state, self.now = state, now
        self.events: list[Event] = []

    def add(self, event: Event) -> None:
        if not self.events:
            self.state = self.state.fork()
        self.events.append(event)
        self.state.apply(event, self.now)


class Journal:
    def __init__(self, log: Log, clock: Clock = utc_now) -> None:
        self.log, self.clock = log, clock
        self.head = Head()
        self._state = State()
        self._lock = RLock()

    def current(self) -> State:
        """The state, with all that any process has appended. It will not change once returned."""
        with self._lock:
            if links := self.log.read(self.head.position):
                state = self._state.fork()
                for _, entry in unlinked(self.head, links):
                    state.apply(entry.event, entry.at)
                self._state, self.head = state, links[-1].head
            return self._state

    def skip_to(self, head: Head, state: State) -> None:
        """Take a state that was folded from the same log, instead of folding it again."""
        with self._lock:
            self._state, self.head = state, head

    def commit(self, decide: Callable[[Draft], _Outcome]) -> _Outcome:
        """Append all that `decide` adds to a draft, or nothing if it raises.

        No lock is held on the database while it thinks. If another process appends meanwhile, it
        decides again on the newer state, so it must have no other effect.
        """
        for attempt in count(1):
            with self._lock:
                draft, started = Draft(self.current(), self.clock()), time.monotonic()
                outcome = decide(draft)
                try:
                    self._append(draft)
                except ConflictError:
                    pass
                else:
                    break
            time.sleep(random.random() * min(attempt, 4) * min(time.monotonic() - started, 0.25))
        return outcome

    def _append(self, draft: Draft) -> None:
        if draft.events:
            last = self.head.position + len(draft.events)
            entries = [Entry(at=draft.now, commit=last, event=event) for event in draft.events]
            links = linked(self.head, entries)
            self.log.append(self.head, links)
            self._state, self.head = draft.state, links[-1].head
