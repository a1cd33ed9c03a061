"""The state at any earlier moment."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from ableloop.logic.errors import InputError
from ableloop.store import events
from ableloop.store.chain import Head
from ableloop.store.events import Entry
from ableloop.store.state import State

Moment = int | str | date
Entries = Iterable[tuple[Head, Entry]]

_AFTERTHOUGHTS = (
    events.ResultsRetracted,
    events.ResultsRestored,
    events.ResultsCorrected,
    events.SettingsChanged,
)


def state_at(entries: Entries, moment: Moment, zone: str) -> State:
    """`moment` is an event number, `round:N` (once its results were in), a date or a time.

    Events that were appended together took effect together, so they are never split.
    """
    everything, state = list(entries), State()
    last = _position(everything, moment, ZoneInfo(zone))
    for _, entry in everything[: everything[last - 1][1].commit]:
        state.apply(entry.event, entry.at)
    return state


def _position(entries: list[tuple[Head, Entry]], moment: Moment, zone: ZoneInfo) -> int:
    text = (moment.isoformat() if isinstance(moment, date) else str(moment)).strip()
    if found := re.fullmatch(r"(event|round|r)?[ :=]?(\d{1,12})", text, re.I):
        number = int(found[2])
        if (found[1] or "event").lower() == "event":
            if not 1 <= number <= len(entries):
                raise InputError(f"There is no event {number}. Give 1 to {len(entries)}.")
            return number
        return _end_of_round([entry for _, entry in entries], number)
    try:
        until = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(
            f"Cannot read {text!r} as a moment. Give an event (12), a round (round:3), "
            "a date (2027-01-31) or a time (2027-01-31T14:00)."
        ) from None
    if len(text) <= len("2027-01-31"):
        until = datetime.combine(until, time.max)
    until = until if until.tzinfo else until.replace(tzinfo=zone)
    if until < entries[0][1].at:
        began = entries[0][1].at.astimezone(zone)
        raise InputError(f"The campaign began at {began:%Y-%m-%d %H:%M} {zone.key}, after that.")
    return max(head.position for head, entry in entries if entry.at <= until)


def _end_of_round(entries: list[Entry], number: int) -> int:
    """A round ends when the next is planned, or at the first afterthought to its last result."""
    starts = [
        at for at, entry in enumerate(entries) if isinstance(entry.event, events.RoundPlanned)
    ]
    if number > len(starts):
        raise InputError(f"There is no round {number}. Give 0 to {len(starts)}.")
    bounds = [0, *starts, len(entries)]
    span = entries[bounds[number] : bounds[number + 1]]
    first = span[0].event
    awaited = {r.id for r in first.requests} if isinstance(first, events.RoundPlanned) else set()
    end, over = span[0].commit, False
    for entry in span:
        answered = _answered(entry.event)
        if awaited & answered or (answered and not number):
            awaited -= answered
            end, over = entry.commit, False
        elif entry.commit > end and isinstance(entry.event, _AFTERTHOUGHTS):
            over = True
        elif not over:
            end = entry.commit
    return end


def _answered(event: events.Event) -> set[str]:
    if isinstance(event, events.ResultsRecorded):
        return {seen.id for seen in event.observations}
    return set(event.ids) if isinstance(event, events.QueriesClosed) else set()
