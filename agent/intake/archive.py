"""What was ever reported under each id. The state keeps only the latest values, and no notes."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from ableloop.agent.views.moments import Entries
from ableloop.logic.records.observations import Observation
from ableloop.store.events import QueriesClosed, ResultsCorrected, ResultsRecorded


class Archive:
    """The log is read only on first use, since most batches need no earlier values."""

    def __init__(self, entries: Callable[[], Entries]) -> None:
        self._entries = entries

    @cached_property
    def versions(self) -> dict[str, list[Observation]]:
        found = defaultdict(list)
        for _, entry in self._entries():
            if isinstance(entry.event, ResultsRecorded | ResultsCorrected):
                for seen in entry.event.observations:
                    found[seen.id].append(seen)
        return found

    @cached_property
    def notes(self) -> dict[str, set[str]]:
        found = defaultdict[str, set[str]](set)
        for _, entry in self._entries():
            if isinstance(entry.event, ResultsRecorded | ResultsCorrected | QueriesClosed):
                for name, notes in entry.event.notes.items():
                    found[name].update(notes.values())
        return found
