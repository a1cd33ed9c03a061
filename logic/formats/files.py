"""Reading and writing users' files, with errors that name them."""

import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import charset_normalizer

from ableloop.logic.errors import InputError

MAX_FILE_BYTES = 256 * 2**20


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
    """The file's text, from UTF-8, UTF-16 or Windows-1252."""
    match = charset_normalizer.from_bytes(
        read_bytes(path), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10
    ).best()
    if match is None:
        raise InputError(f"{path} is not a text file. Save it as UTF-8.")
    return str(match)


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
