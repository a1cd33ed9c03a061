"""The tests that every oracle should pass. Subclass `OracleContract` in a pytest module."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ableloop.logic.records.observations import texts_of
from ableloop.logic.records.queries import Query, Request
from ableloop.logic.records.results import Result, Results
from ableloop.oracles.interface import Oracle

_PROMPT_SECONDS = 5


class OracleContract(ABC):
    @abstractmethod
    def open(self, folder: Path) -> Oracle:
        """The oracle under test. Called again with the same folder, it stands for a restart."""

    def work(self, oracle: Oracle) -> None:  # noqa: B027 (optional)
        """Finish all that was submitted, as the lab or the robot would."""

    def test_has_nothing_before_it_is_asked(self, tmp_path: Path) -> None:
        assert _collected(self.open(tmp_path), []) == []

    def test_does_not_wait_for_results(self, tmp_path: Path) -> None:
        oracle = self.open(tmp_path)
        oracle.submit(queries := _queries(oracle))
        started = time.monotonic()
        _collected(oracle, queries)
        assert time.monotonic() - started < _PROMPT_SECONDS, "collect must not block"

    def test_answers_each_id_once_however_often_it_is_submitted(self, tmp_path: Path) -> None:
        oracle = self.open(tmp_path)
        oracle.submit(queries := _queries(oracle))
        self.work(oracle)
        first = _collected(oracle, queries)
        assert [row.id for row in first] == [query.id for query in queries]
        self.open(tmp_path).submit(queries)
        self.work(oracle)
        assert _collected(oracle, queries) == first

    def test_keeps_results_that_a_crash_left_unrecorded(self, tmp_path: Path) -> None:
        oracle = self.open(tmp_path)
        oracle.submit(queries := _queries(oracle))
        self.work(oracle)
        first = _collected(oracle, queries)
        assert first
        assert _collected(self.open(tmp_path), queries) == first


def _queries(oracle: Oracle) -> list[Query]:
    abilities = oracle.abilities()
    requests = [
        Request(f"Q000{n + 1}", value * len(abilities.genes), "") for n, value in enumerate("01")
    ]
    if (table := abilities.recorded) is not None:
        rows = enumerate(zip(table.ids[:2], texts_of(table.before[:2]), strict=True))
        requests = [
            Request(f"Q000{n + 1}", state, "", record=str(name)) for n, (name, state) in rows
        ]
    placed = (replace(one, plate="P1", well=f"A0{n}") for n, one in enumerate(requests, 1))
    return [Query.of(request, abilities.genes, 1, "") for request in placed]


def _collected(oracle: Oracle, pending: Sequence[Query]) -> list[Result]:
    rows: list[Result] = []
    for delivery in oracle.collect(pending):
        results = delivery.results
        if not isinstance(results, Results):
            results = Results.of(results, oracle.abilities().genes)
        assert not results.problems
        rows += results.rows
    return sorted(rows, key=lambda row: row.id)
