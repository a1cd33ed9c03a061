"""The append-only log, in SQLite or PostgreSQL. It can be read and appended to, nothing else."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import Connection, Engine, bindparam, column, func, insert, inspect, select, table

from ableloop.logic.secrets import redacted
from ableloop.store.chain import BrokenLogError, Head, Link
from ableloop.store.databases import file_engine, server_engine, transaction

_EVENTS = table("ableloop_events", *map(column, ("log", *Link._fields)))
_ROW = _EVENTS.c
_ENDLESS = 2**31 - 1
_LATER_ROWS = (
    select(_ROW.position, _ROW.hash, _ROW.body)
    .where(_ROW.log == bindparam("log"), _ROW.position > bindparam("after"))
    .where(_ROW.position <= bindparam("end"))
    .order_by(_ROW.position)
)


class Log:
    """One campaign's events. A database on a server holds many logs, each under its own name."""

    def __init__(self, engine: Engine, name: str, place: str, end: int = _ENDLESS) -> None:
        self._engine, self._name, self._place, self._end = engine, name, place, end

    @classmethod
    def in_file(cls, path: Path, *, create: bool = False) -> "Log":
        log = cls(file_engine(path, create=create), "", str(path))
        return log._with_table() if create else log

    @classmethod
    def on_server(cls, url: str, name: str, *, create: bool = False) -> "Log":
        log = cls(server_engine(url), name, redacted(url))
        return log._with_table() if create else log

    def until(self, head: Head) -> "Log":
        """A view that sees nothing later."""
        return Log(self._engine, self._name, self._place, head.position)

    def is_empty(self) -> bool:
        with self._transaction() as connection:
            return not inspect(connection).has_table(_EVENTS.name) or not connection.scalar(
                select(func.max(_ROW.position)).where(_ROW.log == self._name)
            )

    def read(self, after: int = 0) -> list[Link]:
        """The links past that position, in order."""
        with self._transaction() as connection:
            rows = connection.execute(
                _LATER_ROWS, {"log": self._name, "after": after, "end": self._end}
            )
            return [Link(*row) for row in rows]

    def append(self, head: Head, links: Sequence[Link]) -> None:
        """Add all the links after `head`, durably, or none.

        The primary key lets only one writer have each position, so no lock is held between calls.
        """
        at_head = select(_ROW.hash).where(_ROW.log == self._name, _ROW.position == head.position)
        with self._transaction() as connection:
            if head.position and connection.scalar(at_head) != head.hash:
                raise BrokenLogError(head.position, "was removed or replaced since it was read")
            connection.execute(insert(_EVENTS), [{"log": self._name, **x._asdict()} for x in links])

    @contextmanager
    def sole_agent(self) -> Iterator[Callable[[], None]]:
        """Be this log's one agent. Call what it yields before acting, to make sure of it again."""
        from ableloop.store.locks import AgentLock, LockInFile, LockOnServer  # few commands lock

        lock: AgentLock = (
            LockInFile(self._place)
            if self._engine.name == "sqlite"
            else LockOnServer(self._engine, self._name, self._place)
        )
        lock.hold()
        try:
            yield lock.hold
        finally:
            lock.release()

    def close(self) -> None:
        self._engine.dispose()

    def _with_table(self) -> "Log":
        from ableloop.store.event_table import create_table

        with self._transaction() as connection:
            if self._engine.name != "sqlite":  # two servers' clients may both find it missing
                connection.execute(select(func.pg_advisory_xact_lock(0)))
            create_table(connection)
        return self

    def _transaction(self) -> AbstractContextManager[Connection]:
        return transaction(self._engine, self._place)
