"""A campaign's folder: its settings file, and the log that it holds or points to."""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from ableloop.agent.settings import Settings, read_settings
from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import read_bytes, read_toml, write_atomically
from ableloop.store.log import Log

SETTINGS_FILE, LOG_FILE = "campaign.toml", "campaign.db"
_ADDRESS = ("database", "log_name")


def stored_settings(folder: Path) -> Settings | None:
    path = folder / SETTINGS_FILE
    return Settings.of(read_settings(path), str(path)) if path.exists() else None


def store_settings(folder: Path, settings: Settings) -> None:
    """Only its owner may read a file that may hold a password."""
    private = settings.database or settings.oracle not in ("lab", "simulator", "replay")
    write_atomically(folder / SETTINGS_FILE, settings.toml().encode(), 0o600 if private else 0o666)


def existing_log(folder: Path) -> Log | None:
    """The folder's log, if it has one with any events. Never makes a new database."""
    if (folder / LOG_FILE).is_file():
        log = Log.in_file(folder / LOG_FILE)
    elif address := _address_in(folder / SETTINGS_FILE):
        log = Log.on_server(*address)
    else:
        return None
    if log.is_empty():
        log.close()
        return None
    return log


def _address_in(path: Path) -> tuple[str, str] | None:
    """The `database` and `log_name` of a settings file, even if its other lines are invalid."""
    if not path.is_file():
        return None
    try:
        values = read_toml(path)
    except InputError:
        if len(values := _address_lines(path)) < len(_ADDRESS):
            raise
    values = _address_lines(path) | values
    if all(key in values for key in _ADDRESS):
        return str(values["database"]), str(values["log_name"])
    return None


def _address_lines(path: Path) -> dict[str, Any]:
    """Each line is read alone. Dropping zero bytes recovers plain letters saved as UTF-16."""
    values: dict[str, Any] = {}
    for line in read_bytes(path).replace(b"\0", b"").decode("utf-8-sig", "ignore").splitlines():
        if line.partition("=")[0].strip() in _ADDRESS:
            with suppress(tomllib.TOMLDecodeError, RecursionError):
                values = tomllib.loads(line) | values
    return values


def new_log(folder: Path, settings: Settings, files: Mapping[str, bytes]) -> Log:
    """Lay the folder out. Until the log has its first event, this can be done again."""
    if log := existing_log(folder):
        log.close()
        raise InputError(f"{folder} already holds a campaign. Open it, or choose another folder.")
    log = None
    if url := settings.database:
        settings = settings.model_copy(update={"log_name": settings.log_name or uuid4().hex})
        log = Log.on_server(url, str(settings.log_name), create=True)
        if not log.is_empty():
            log.close()
            raise InputError(
                f"The database already has a log named {settings.log_name}. Rename it."
            )
    for name, content in {**files, SETTINGS_FILE: settings.toml().encode()}.items():
        _make_room(folder / name, content)
    for name, content in files.items():
        write_atomically(folder / name, content)
    store_settings(folder, settings)
    return log or Log.in_file(folder / LOG_FILE, create=True)


def _make_room(path: Path, content: bytes) -> None:
    """Rename any other file that has this name, since it is the user's and must be kept."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{path.parent} cannot be made: {error.strerror}. Check the path."
        ) from None
    if path.exists() and read_bytes(path) != content:
        path.replace(path.with_name(f"{path.name}.{uuid4().hex[:6]}.bak"))
