"""Reading and writing users' files, with errors that name them."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ableloop.logic.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
_ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "cp1252")


@contextmanager
def naming(source: Path | str) -> Iterator[None]:
    """Start any complaint from within with the file's name."""
    try:
        yield
    except InputError as error:
        if str(error).startswith((f"{source},", f"{source} ", f"{source}:")):
            raise
        raise InputError(f"{source}: {error}") from None


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            content = (
                b"" if size > MAX_FILE_BYTES else file.read(-1 if size else MAX_FILE_BYTES + 1)
            )
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    if max(size, len(content)) > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MB. Split it.")
    return content


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark."""
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line} is not UTF-8 text. Save it as UTF-8.") from None


def read_users_text(path: Path) -> str:
    """Text as spreadsheets save it: UTF-16 with its mark, UTF-8, or else Windows-1252."""
    from bs4 import UnicodeDammit  # slow to load, and most commands read no table

    if not (content := read_bytes(path)):
        return ""
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"])
    text = decoded.unicode_markup or ""
    if decoded.original_encoding not in _ENCODINGS or "\0" in text or text.startswith("%PDF"):
        raise InputError(f"{path} is not a text file. Export what it holds as CSV, in UTF-8.")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(re.sub(r"\r\n?", "\n", read_text(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def write_atomically(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Whoever watches `path` sees the old file or the whole new one, even after a crash."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise InputError(f"{path} cannot be written: {error.strerror}. Check the folder.") from None
