"""The lab queue: request sheets go to an outbox, and people put results in an inbox."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import count, groupby
from pathlib import Path

import psutil

from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import write_atomically
from ableloop.logic.formats.tables.experiments import read_table
from ableloop.logic.records.queries import Query
from ableloop.oracles.interface import Abilities, Delivery
from ableloop.oracles.sheets import write_sheet

_UNFINISHED = (".part", ".partial", ".tmp", ".crdownload", ".filepart", ".swp", "~")
_Stamp = tuple[int, int, int]


class LabQueue:
    """A file is taken once it has been still for `settle_seconds` and nothing has it open."""

    def __init__(
        self,
        genes: Sequence[str],
        folder: Path,
        sheet_format: str = "csv",
        settle_seconds: float = 5,
    ) -> None:
        if sheet_format not in ("csv", "xlsx"):
            raise InputError(f'sheet_format is {sheet_format!r}. Use "csv" or "xlsx".')
        self._genes, self._format, self._settle_seconds = genes, sheet_format, float(settle_seconds)
        self.outbox, self.inbox = folder / "outbox", folder / "inbox"
        self._still_since: dict[tuple[Path, _Stamp], float] = {}

    def abilities(self) -> Abilities:
        return Abilities(self._genes)

    def submit(self, queries: Sequence[Query]) -> None:
        self.outbox.mkdir(exist_ok=True)
        for number, members in groupby(queries, lambda query: query.round):
            path = self.outbox / f"round-{number:03}.{self._format}"
            if not path.exists():
                write_sheet(path, list(members), self._genes)

    def collect(self, pending: Sequence[Query]) -> Iterator[Delivery]:
        for path, stamp in self._finished_files():
            try:
                results = read_table(path, self._genes)
            except InputError as error:
                self._file_away(path, stamp, False, str(error))
                continue
            if _stamp(path) == stamp:
                yield Delivery(results, partial(self._file_away, path, stamp))

    def _finished_files(self) -> list[tuple[Path, _Stamp]]:
        self.inbox.mkdir(exist_ok=True)
        now, seen = time.time(), self._still_since
        self._still_since = {
            (path, stamp): seen.get((path, stamp), min(now, max(stamp[1:]) / 1e9))
            for path in sorted(self.inbox.iterdir())
            if path.is_file() and not _unfinished(path) and (stamp := _stamp(path))
        }
        still = [
            key for key, since in self._still_since.items() if now - since >= self._settle_seconds
        ]
        busy = _files_being_written() if still else set()
        return [(path, stamp) for path, stamp in still if stamp[0] and path.resolve() not in busy]

    def _file_away(self, path: Path, stamp: _Stamp, accepted: bool, account: str) -> None:
        """Move the file beside its account, unless it was saved again since. Never overwrite."""
        if _stamp(path) != stamp:
            return
        folder = self.inbox / ("done" if accepted else "refused")
        folder.mkdir(exist_ok=True)
        names = (path.name if n == 1 else f"{path.stem}-{n}{path.suffix}" for n in count(1))
        target = next(folder / name for name in names if not (folder / name).exists())
        write_atomically(target.with_name(f"{target.name}.log"), f"{account}\n".encode())
        path.rename(target)


def _stamp(path: Path) -> _Stamp | None:
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def _unfinished(path: Path) -> bool:
    """A temporary file, or one that Excel or LibreOffice has open."""
    locks = path.with_name(f"~${path.name}"), path.with_name(f".~lock.{path.name}#")
    return (
        path.name.startswith((".", "~"))
        or path.name.lower().endswith(_UNFINISHED)
        or any(lock.exists() for lock in locks)
    )


def _files_being_written() -> set[Path]:
    return {
        Path(file.path)
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
        if getattr(file, "mode", "w") != "r"
    }
