"""Connecting to SQLite and PostgreSQL, with errors that a user can act on."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

from sqlalchemy import Connection, Engine, QueuePool, create_engine, make_url
from sqlalchemy.exc import (
    ArgumentError,
    DBAPIError,
    IntegrityError,
    InterfaceError,
    OperationalError,
)

from ableloop.logic.errors import AbleloopError, InputError, needs_extra
from ableloop.logic.secrets import redacted

_BUSY_SECONDS = 60
_WHOLE_SIZE = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
_PATIENCE = {
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}
"""Without these, a server that falls silent is waited on for hours. The URL can override them."""


class StoreError(AbleloopError):
    """The database could not be read or written."""


class OutageError(StoreError):
    """The database is out of reach, busy or full. The same call may succeed later."""


class ConflictError(StoreError):
    """Another writer appended first. Nothing was written: read on, and decide again."""


def sqlite_uri(path: PurePath) -> str:
    """SQLite allows no host in a URI, so a Windows share's server goes at the path's start."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def file_engine(path: Path, *, create: bool) -> Engine:
    """SQLite, with its rollback journal: the one file is then always a whole copy."""
    file = path.resolve()
    uri = f"{sqlite_uri(file)}?mode={'rwc' if create else 'rw'}"

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(uri, _BUSY_SECONDS, uri=True, check_same_thread=False)
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        connection.execute("PRAGMA synchronous = FULL")
        (whole,) = connection.execute(_WHOLE_SIZE).fetchone()
        if file.stat().st_size < whole:  # SQLite would fill the last page up with zeros
            connection.close()
            raise sqlite3.DatabaseError("its end is missing")
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=QueuePool)


def server_engine(url: str) -> Engine:
    try:
        address = make_url(url)
        if address.get_backend_name() not in ("postgres", "postgresql"):
            raise ArgumentError
    except (ArgumentError, ValueError):
        raise InputError("`database` must look like postgresql://user@host/name.") from None
    address = address.set(drivername="postgresql+psycopg", query={**_PATIENCE, **address.query})
    with needs_extra("postgres"):
        return create_engine(address, pool_pre_ping=True)


@contextmanager
def transaction(engine: Engine, place: str) -> Iterator[Connection]:
    with explained(place), engine.begin() as connection:
        yield connection


@contextmanager
def explained(place: str) -> Iterator[None]:
    """Turn a driver's errors into ours."""
    try:
        yield
    except IntegrityError:
        raise ConflictError(f"{place} has changed since it was read.") from None
    except DBAPIError as error:
        passing = isinstance(error, OperationalError | InterfaceError)
        passing |= error.connection_invalidated
        cause = redacted(str(error.orig)).strip().partition("\n")[0]
        kind = OutageError if passing else StoreError
        raise kind(f"{place}: {cause}. {_remedy(error)}") from None


def _remedy(error: DBAPIError) -> str:
    if not isinstance(error.orig, sqlite3.Error):  # a commit may have arrived, and its reply not
        return "Check the server, its free space and the permissions, and try again."
    if isinstance(error, OperationalError):
        return "Nothing was written. Check the disk's free space and permissions, and try again."
    return (
        "The file is damaged, perhaps by a copy that was cut short. "
        "Put back a backup, or `import` an exported log into a new folder."
    )
