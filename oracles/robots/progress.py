"""How far a robot has got with each well, kept so that it survives a crash or a power cut."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ableloop.logic.records.results import Reading

Stage = Literal["queued", "dosing", "dosed", "finished"]


@dataclass(frozen=True)
class WellProgress:
    stage: Stage
    since: float
    reading: Reading | None


class Progress:
    """A well only ever moves on, from `queued` to `finished`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._transaction() as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS wells"
                " (id TEXT PRIMARY KEY, stage TEXT, since REAL, reading TEXT)"
            )

    def wells(self) -> dict[str, WellProgress]:
        with self._transaction() as database:
            rows = database.execute("SELECT id, stage, since, reading FROM wells").fetchall()
        return {name: WellProgress(stage, at, json.loads(text)) for name, stage, at, text in rows}

    def queue(self, ids: Iterable[str]) -> None:
        """An id that is already known stays where it is."""
        with self._transaction() as database:
            rows = [(name, time.time()) for name in ids]
            database.executemany(
                "INSERT OR IGNORE INTO wells VALUES (?, 'queued', ?, 'null')", rows
            )

    def reach(self, name: str, stage: Stage) -> None:
        self._update(stage, {name: None})

    def finish(self, readings: Mapping[str, Reading]) -> None:
        self._update("finished", readings)

    def fail_interrupted(self) -> None:
        """Mark as failed each well that was left `dosing`, since its contents are unknown."""
        self.finish(
            {name: "failed" for name, well in self.wells().items() if well.stage == "dosing"}
        )

    def _update(self, stage: Stage, readings: Mapping[str, Reading | None]) -> None:
        rows = [(stage, time.time(), json.dumps(one), name) for name, one in readings.items()]
        with self._transaction() as database:
            database.executemany("UPDATE wells SET stage=?, since=?, reading=? WHERE id=?", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
            database.execute("PRAGMA synchronous = EXTRA")  # the folder's entry is synced too
            yield database
