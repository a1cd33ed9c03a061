"""The agent's alarm clock, which keeps its pace when the computer's clock is changed."""

import math
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Self

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

_LATE_SECONDS = 0.25


class _Pause(BaseTrigger):  # type: ignore[misc]
    """An interval counted from now, so that a clock set forward causes no burst of calls."""

    def __init__(self, length: timedelta) -> None:
        self._length = length

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime:
        return now + self._length


class Alarm:
    """Calls `wake` at once and then at each interval, on a thread of its own."""

    def __init__(self, wake: Callable[[], None], interval: timedelta) -> None:
        self._wake, self._seconds = wake, interval.total_seconds()
        self._expected = time.monotonic()
        self._scheduler = BackgroundScheduler(timezone=UTC)
        self._scheduler.add_executor(DebugExecutor())  # so calls never overlap or queue up
        self._job = self._scheduler.add_job(
            self._ring, _Pause(interval), next_run_time=datetime.now(UTC), misfire_grace_time=None
        )

    def __enter__(self) -> Self:
        self._scheduler.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._scheduler.shutdown()

    def keep_time(self) -> None:
        """Wake the scheduler, which would oversleep if the clock went back. Call this often."""
        if time.monotonic() > self._expected + _LATE_SECONDS:
            self._job.modify(next_run_time=datetime.now(UTC))

    def _ring(self) -> None:
        self._expected = math.inf
        self._wake()
        self._expected = time.monotonic() + self._seconds
