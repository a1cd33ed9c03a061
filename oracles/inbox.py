"""A folder in which people leave files: which are finished, and where they go afterwards."""

import logging
import os
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil

from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import write_atomically

logger = logging.getLogger("ableloop.inbox")

_UNFINISHED = (".part", ".partial", ".tmp", ".crdownload", ".filepart", ".swp", "~")
_FOLDERS = {True: "done", False: "refused"}
_LONGEST_NAME = 200
"""In bytes. File systems allow 255, and a number, `.log` and a draft's ending may be added."""


class Version(NamedTuple):
    """A file as it was at one moment."""

    path: Path
    size: int
    times: tuple[int, int]

    @classmethod
    def of(cls, path: Path) -> "Version | None":
        with suppress(OSError):
            if path.is_file():
                status = path.stat()
                return cls(path, status.st_size, (status.st_mtime_ns, status.st_ctime_ns))
        return None

    def is_current(self) -> bool:
        return Version.of(self.path) == self


class Inbox:
    """A file is finished once it has been still for `settle_seconds` and nothing is writing it."""

    def __init__(self, folder: Path, settle_seconds: float) -> None:
        self._folder, self._settle_seconds = folder, settle_seconds
        self._still_since: dict[Version, float] = {}
        self._unmoved: dict[Version, tuple[bool, str]] = {}

    def finished(self) -> list[Version]:
        self._folder.mkdir(exist_ok=True)
        for version, outcome in list(self._unmoved.items()):
            self.file_away(version, *outcome)
        still = [v for v in self._still() if v.size and v not in self._unmoved]
        busy = _being_written([version.path for version in still])
        return [_plainly_named(version) for version in still if version.path not in busy]

    def file_away(self, version: Version, accepted: bool, account: str) -> None:
        """Move the file to `done` or `refused`, with a log. Leave it if it was saved again."""
        is_retry = self._unmoved.pop(version, None)
        if not version.is_current():
            return
        try:
            _move(version.path, self._folder / _FOLDERS[accepted], account)
        except (OSError, InputError) as error:
            self._unmoved[version] = accepted, account
            if not is_retry:
                logger.warning("%s was read, but cannot be moved yet: %s", version.path, error)

    def _still(self) -> list[Version]:
        """A file's own time counts only when it is first seen: the wall clock may be changed."""
        names, now = {path.name for path in self._folder.iterdir()}, time.monotonic()
        versions = (Version.of(self._folder / n) for n in sorted(names) if not _is_open(n, names))
        self._still_since = {
            v: self._still_since.get(v, now - max(0, time.time() - max(v.times) / 1e9))
            for v in filter(None, versions)
        }
        return [v for v, since in self._still_since.items() if now - since >= self._settle_seconds]


def _is_open(name: str, names: Collection[str]) -> bool:
    """A temporary file, or one that Excel or LibreOffice has open."""
    return (
        name.startswith((".", "~"))
        or name.lower().endswith(_UNFINISHED)
        or any(lock in names for lock in (f"~${name}", f".~lock.{name}#"))
    )


def _being_written(paths: list[Path]) -> set[Path]:
    if sys.platform == "win32":  # there, psutil's list of open files is slow, partial and may hang
        return {path for path in paths if not _can_be_renamed(path)}
    written = set[str]()
    for process in psutil.process_iter() if paths else ():
        with suppress(psutil.Error, OSError):
            written |= {f.path for f in process.open_files() if getattr(f, "mode", "w") != "r"}
    return {path for path in paths if str(path.resolve()) in written}


def _can_be_renamed(path: Path) -> bool:
    """Windows refuses to rename a file that is open, even to its own name."""
    with suppress(OSError):
        return bool(path.rename(path))
    return False


def _plainly_named(version: Version) -> Version:
    """The name goes into the log and into other names, so it must be text, and not too long."""
    name = "".join(letter if letter.isprintable() else "_" for letter in version.path.name)
    while len(os.fsencode(name)) > _LONGEST_NAME:
        name = name[: len(name) // 2] + name[len(name) // 2 + 1 :]
    if name != version.path.name:
        with suppress(OSError):
            return Version.of(version.path.rename(_vacant(version.path.parent / name))) or version
    return version


def _move(path: Path, folder: Path, account: str) -> None:
    name = path.name
    if os.path.lexists(folder) and not folder.is_dir():  # somebody's file has the folder's name
        aside = folder.rename(_vacant(folder))
        path = aside if not path.exists() else path
    folder.mkdir(exist_ok=True)
    target = _vacant(folder / name)
    log = target.with_name(f"{target.name}.log")
    write_atomically(log, f"{account}\n".encode(errors="backslashreplace"))
    try:
        path.rename(target)
    except OSError:
        log.unlink()
        raise


def _vacant(path: Path) -> Path:
    """The path, numbered if need be, such that neither it nor its account exists."""
    paths = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(p for p in paths if not (os.path.lexists(p) or os.path.lexists(f"{p}.log")))
