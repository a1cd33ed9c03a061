"""A campaign's workers, its oracle, and the rows to plan from if that oracle is a table.

Those rows are always read from the campaign's folder, so that every process plans the same round,
whether or not it holds the oracle.
"""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from ableloop.agent.folder import SETTINGS_FILE, stored_settings
from ableloop.agent.reading import CampaignReader
from ableloop.agent.settings import Settings
from ableloop.inference.executors import Workers, workers_of
from ableloop.logic.errors import AbleloopError, InputError
from ableloop.logic.formats.files import read_bytes, write_atomically
from ableloop.logic.records.base import Record
from ableloop.logic.records.observations import Observations, texts_of, values_of
from ableloop.oracles.interface import Oracle
from ableloop.oracles.registry import BUILT_IN, open_oracle

RECORDED_FILE = "oracle/recorded.json"


class Connection:
    def __init__(self, campaign: CampaignReader) -> None:
        self._campaign = campaign
        self._connected: Oracle | None = None
        self._opened: dict[tuple[str, ...], Oracle] = {}
        """By the campaign's genes, which may grow."""

    @property
    def oracle(self) -> Oracle:
        if self._connected is None and self._settings().oracle not in BUILT_IN:
            self.connect(self._named)
        return self._named if self._connected is None else self._connected

    def connect(self, oracle: Oracle) -> None:
        """Take an oracle of the user's, and keep its table, if it has one."""
        abilities = oracle.abilities()
        if tuple(abilities.genes) != self._campaign.genes:
            raise InputError("The oracle's genes are not the campaign's. Check the model or table.")
        _keep_table(self._campaign.path, self._settings().oracle, abilities.recorded)
        self._connected = oracle

    def recorded(self, name: str) -> Observations | None:
        """The rows that can be asked for while the log's settings name this oracle."""
        kept = _kept_table(self._campaign.path, name, len(self._campaign.genes))
        return self._named.abilities().recorded if kept is None and name == "replay" else kept

    @contextmanager
    def workers(self) -> Iterator[Workers]:
        """Those that the settings name, or else this machine's: results must not be turned away."""
        with ExitStack() as stack:
            try:
                settings = self._settings()
                pool = stack.enter_context(workers_of(settings.workers, settings.cluster))
            except AbleloopError as error:
                logging.getLogger("ableloop").warning("%s\nSearching on this machine.", error)
                pool = stack.enter_context(workers_of())
            yield pool

    @property
    def _named(self) -> Oracle:
        if (genes := self._campaign.genes) not in self._opened:
            self._opened = {genes: self._open()}
        return self._opened[genes]

    def _open(self) -> Oracle:
        settings, path = self._settings(), self._campaign.path
        settings.check_oracle_options(str(path / SETTINGS_FILE))
        return open_oracle(settings.oracle, self._campaign.genes, path, settings.oracle_options)

    def _settings(self) -> Settings:
        return stored_settings(self._campaign.path) or self._campaign.settings


class _Table(Record):
    oracle: str
    """The setting under which it was kept. Naming another oracle sets it aside."""
    rows: list[tuple[str, str, str]]


def _keep_table(folder: Path, oracle: str, table: Observations | None) -> None:
    path = folder / RECORDED_FILE
    if table is None:
        path.unlink(missing_ok=True)
        return
    before, after = (texts_of(np.asarray(part, np.int8)) for part in (table.before, table.after))
    rows = list(zip(map(str, table.ids), before, after, strict=True))
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, _Table(oracle=oracle, rows=rows).model_dump_json().encode())


def _kept_table(folder: Path, oracle: str, genes: int) -> Observations | None:
    if not (path := folder / RECORDED_FILE).is_file():
        return None
    content = read_bytes(path)
    try:
        table = _Table.model_validate_json(content)
        before, after = (values_of([row[part] for row in table.rows], genes) for part in (1, 2))
    except ValueError:
        raise InputError(f"{path} is damaged. Run the campaign with its oracle again.") from None
    ids = [row[0] for row in table.rows]
    return Observations(ids, before, after) if table.oracle == oracle else None
