"""The lab queue: request sheets go to an outbox, and people put results in an inbox."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from ableloop.logic.errors import InputError
from ableloop.logic.formats.plates.reading import read_results
from ableloop.logic.records.queries import Query
from ableloop.oracles.inbox import Inbox
from ableloop.oracles.interface import Abilities, Delivery
from ableloop.oracles.sheets import write_sheet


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
        self._genes, self._format = genes, sheet_format
        self.outbox, self.inbox = folder / "outbox", folder / "inbox"
        self._files = Inbox(self.inbox, float(settle_seconds))

    def abilities(self) -> Abilities:
        return Abilities(self._genes)

    def submit(self, queries: Sequence[Query]) -> None:
        self.outbox.mkdir(exist_ok=True)
        for number, members in groupby(queries, lambda query: query.round):
            path = self.outbox / f"round-{number:03}.{self._format}"
            if not path.exists():
                write_sheet(path, list(members), self._genes)

    def collect(self, pending: Sequence[Query]) -> Iterator[Delivery]:
        for file in self._files.finished():
            try:
                results = read_results(file.path, self._genes)
            except Exception as error:  # no one file may keep the others waiting
                unforeseen = f"{file.path} cannot be read ({error!r}). Save it again."
                account = str(error) if isinstance(error, InputError) else unforeseen
                self._files.file_away(file, False, account)
                continue
            if file.is_current():
                yield Delivery(results, partial(self._files.file_away, file))
