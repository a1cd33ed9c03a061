"""The right to be a log's one agent. It lapses when the process dies."""

from collections.abc import Mapping
from contextlib import suppress
from threading import Lock
from typing import Any, Protocol
from zlib import crc32

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Engine, func, select, text

from ableloop.logic.errors import AbleloopError
from ableloop.store.databases import OutageError, explained

_THIS_SESSION = text("SELECT pid, backend_start FROM pg_stat_activity WHERE pid = pg_backend_pid()")
_END_SESSION = text(
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
    "WHERE pid = :pid AND backend_start = :backend_start"
)


class AnotherAgentError(AbleloopError):
    def __str__(self) -> str:
        return "Another agent is running this campaign. Stop it first."


class AgentLock(Protocol):
    def hold(self) -> None:
        """Take the lock, or make sure that it is still held. Raises if another agent has it."""

    def release(self) -> None: ...


class LockInFile:
    def __init__(self, place: str) -> None:
        self._lock = FileLock(f"{place}.agent", blocking=False, thread_local=False)

    def hold(self) -> None:
        try:
            if not self._lock.is_locked:
                self._lock.acquire()
        except Timeout:
            raise AnotherAgentError() from None

    def release(self) -> None:
        self._lock.release()


class LockOnServer:
    """An advisory lock lives only as long as its connection, so it is taken again after a drop."""

    def __init__(self, engine: Engine, name: str, place: str) -> None:
        self._engine, self._key, self._place = engine, crc32(name.encode()), place
        self._connection: Connection | None = None
        self._session: Mapping[str, Any] = {}
        self._turn = Lock()  # threads must not share the connection at one moment

    def hold(self) -> None:
        with self._turn, explained(self._place):
            if not self._is_held():
                self._take()

    def release(self) -> None:
        if self._connection:
            with suppress(OutageError), explained(self._place):
                self._connection.execute(select(func.pg_advisory_unlock(self._key)))
            self._disconnect()

    def _is_held(self) -> bool:
        if self._connection:
            with suppress(OutageError), explained(self._place):
                return bool(self._connection.scalar(select(1)))
            self._disconnect()
        return False

    def _take(self) -> None:
        connection = self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        self._connection = connection
        try:
            # The server should soon notice a host that has vanished, and free its lock.
            connection.execute(text("SET tcp_keepalives_idle = 30"))
            connection.execute(text("SET tcp_keepalives_interval = 5"))
            # Until it does, our own last session may be the one that has the lock.
            lingering = self._session and connection.scalar(_END_SESSION, self._session)
            if not connection.scalar(select(func.pg_try_advisory_lock(self._key))):
                ending = OutageError(f"{self._place}: the last connection has not ended yet.")
                raise ending if lingering else AnotherAgentError()
            self._session = dict(connection.execute(_THIS_SESSION).mappings().one())
        except BaseException:
            self._disconnect()
            raise

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.invalidate()  # it must not go back to the pool
            self._connection.close()
        self._connection = None
