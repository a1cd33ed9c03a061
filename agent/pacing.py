"""When the next round is due. It is worked out from the log, so it survives any restart."""

import re
from datetime import UTC, datetime, time, timedelta
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BeforeValidator, Field, PlainSerializer, field_validator

from ableloop.logic.records.base import Record
from ableloop.store.state import State

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_DAYS: tuple[Day, ...] = get_args(Day)
_DAY_NAMES = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_UNITS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_HOURS = re.compile(r"(\d\d?):([0-5]\d)\s*-\s*(\d\d?):([0-5]\d)")
_FIRST_RETRY, _LONGEST_RETRY = timedelta(seconds=2), timedelta(hours=1)


def _duration(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not (found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([wdhms])", value.strip().lower())):
        raise ValueError('write a number and a unit, such as "30s", "15m", "4h", "2d" or "1w"')
    return float(found[1]) * _UNITS[found[2]]


def _written(duration: timedelta) -> str:
    seconds = duration.total_seconds()
    unit = next((unit for unit, size in _UNITS.items() if seconds and seconds % size == 0), "s")
    return f"{seconds / _UNITS[unit]:.6f}".rstrip("0").rstrip(".") + unit


Duration = Annotated[
    timedelta,
    Field(ge=timedelta(0), le=timedelta(days=3650)),
    BeforeValidator(_duration),
    PlainSerializer(_written),
]


class Pacing(Record):
    min_interval: Duration = timedelta(0)
    working_days: tuple[Day, ...] = Field(_DAYS, min_length=1)
    working_hours: str = "00:00-24:00"
    time_zone: str = "UTC"
    share_back: float = Field(1.0, gt=0, le=1)
    timeout: Duration = Field(timedelta(weeks=1), gt=timedelta(0))
    poll_interval: Duration = Field(timedelta(seconds=2), ge=timedelta(milliseconds=10))

    @field_validator("working_days", mode="before")
    @classmethod
    def _short_days(cls, days: Any) -> Any:
        if not isinstance(days, list | tuple):
            return days
        names = (str(day).lower() for day in days)
        return [name[:3] if name in _DAY_NAMES else name for name in names]

    @field_validator("working_hours")
    @classmethod
    def _valid_hours(cls, hours: str) -> str:
        _minutes(hours)
        return hours

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError('use a name such as "Europe/Berlin" or "UTC"') from None
        return name

    def is_overdue(self, state: State, query_id: str, now: datetime) -> bool:
        """An overdue result still counts if it comes, but no plan relies on it."""
        return now >= state.round_times[state.asked_in[query_id] - 1] + self.timeout

    def due(self, state: State, now: datetime) -> datetime:
        """The first moment from `now` at which a round may be planned, if no more results come."""
        if state.rounds:
            asked = [name for name, number in state.asked_in.items() if number == state.rounds]
            back = sum(name not in state.pending for name in asked)
            waiting = self.timeout if back < self.share_back * len(asked) - 1e-9 else timedelta(0)
            if wait := max(self.min_interval, waiting):
                now = max(now, state.round_times[-1] + wait)
        return self._working_from(now)

    def _working_from(self, moment: datetime) -> datetime:
        """A shift belongs to the day on which it starts, and follows the clock on the wall."""
        zone, (start, end) = ZoneInfo(self.time_zone), _minutes(self.working_hours)
        day = moment.astimezone(zone).date() - timedelta(days=1)
        while True:
            midnight = datetime.combine(day, time(), zone)
            opens, closes = (
                (midnight + timedelta(minutes=m)).astimezone(UTC) for m in (start, end)
            )
            if _DAYS[day.weekday()] in self.working_days and max(moment, opens) < closes:
                return max(moment, opens)
            day += timedelta(days=1)


def may_retry(failures: list[datetime], now: datetime) -> bool:
    """After each failure in a row, an oracle is left alone for twice as long.

    A failure that seems to lie ahead means that the clock was set back, and is not waited for.
    """
    if not failures:
        return True
    pause = min(_FIRST_RETRY * (1 << min(len(failures) - 1, 20)), _LONGEST_RETRY)
    return not failures[-1] <= now < failures[-1] + pause


def _minutes(hours: str) -> tuple[int, int]:
    if found := _HOURS.fullmatch(hours.strip()):
        start, end = (60 * int(found[at]) + int(found[at + 1]) for at in (1, 3))
        if start < 1440 and end <= 1440 and start != end:
            return start, end if end > start else end + 1440
    raise ValueError('write a range such as "09:00-17:00"')
