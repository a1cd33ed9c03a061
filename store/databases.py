"""Connecting to SQLite and PostgreSQL, with errors that a user can act on."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, Engine, QueuePool, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError
from sqlmodel import create_engine

from ableloop.logic.errors import AbleloopError, InputError, needs_extra
from ableloop.logic.secrets import redacted

_BUSY_SECONDS = 60


class StoreError(AbleloopError):
    """The database could not be read or written."""


class ConflictError(StoreError):
    """Another writer appended first. Nothing was written: read on, and decide again."""


def file_engine(path: Path, *, create: bool) -> Engine:
    """SQLite, with its rollback journal: the one file is then always a whole copy."""
    uri = f"{path.resolve().as_uri()}?mode={'rwc' if create else 'rw'}"

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(uri, _BUSY_SECONDS, uri=True, check_same_thread=False)
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        connection.execute("PRAGMA synchronous = FULL")
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=QueuePool)


def server_engine(url: str) -> Engine:
    try:
        address = make_url(url)
        if address.get_backend_name() not in ("postgres", "postgresql"):
            raise ArgumentError
    except (ArgumentError, ValueError):
        raise InputError("`database` must look like postgresql://user@host/name.") from None
    with needs_extra("postgres"):
        return create_engine(address.set(drivername="postgresql+psycopg"), pool_pre_ping=True)


@contextmanager
def transaction(engine: Engine, place: str) -> Iterator[Connection]:
    try:
        with engine.begin() as connection:
            yield connection
    except IntegrityError:
        raise ConflictError(f"{place} has changed since it was read.") from None
    except DBAPIError as error:
        raise StoreError(
            f"{place}: {redacted(str(error.orig)).strip()}. It holds what it held before. "
            "Check the disk's free space, the permissions or the server, and try again."
        ) from None
