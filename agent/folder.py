"""A campaign's folder: its settings file, and the log that it holds or points to."""

from collections.abc import Mapping
from pathlib import Path
from uuid import uuid4

from ableloop.agent.settings import Settings, read_settings
from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import read_bytes, write_atomically
from ableloop.store.log import Log

SETTINGS_FILE, LOG_FILE = "campaign.toml", "campaign.db"


def stored_settings(folder: Path) -> Settings | None:
    path = folder / SETTINGS_FILE
    return Settings.of(read_settings(path), str(path)) if path.exists() else None


def store_settings(folder: Path, settings: Settings) -> None:
    """Only its owner may read a file that may hold a password."""
    private = settings.database or settings.oracle not in ("lab", "simulator", "replay")
    write_atomically(folder / SETTINGS_FILE, settings.toml().encode(), 0o600 if private else 0o666)


def existing_log(folder: Path) -> Log | None:
    """The folder's log, if it has one with any events. Never makes a new database."""
    path = folder / SETTINGS_FILE
    # Only these two keys are read, so that a typo elsewhere cannot hide the results.
    values = read_settings(path) if path.is_file() else {}
    if (folder / LOG_FILE).is_file():
        log = Log.in_file(folder / LOG_FILE)
    elif "database" in values and "log_name" in values:
        log = Log.on_server(str(values["database"]), str(values["log_name"]))
    else:
        return None
    if log.is_empty():
        log.close()
        return None
    return log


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
    """A different file of the same name is the user's, and is kept under another."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{path.parent} cannot be made: {error.strerror}. Check the path."
        ) from None
    if path.exists() and read_bytes(path) != content:
        path.replace(path.with_name(f"{path.name}.{uuid4().hex[:6]}.bak"))
