"""The models that ensemble searches have found, in a SQLite file, each of them once."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy.dialects.sqlite import insert
from sqlmodel import Field, SQLModel, col, select

from ableloop.logic.errors import InputError
from ableloop.store.databases import file_engine, transaction

Model = tuple[int, ...]
Found = tuple[int, Model, int, Model]
"""A cost and a model, as found and after pruning."""


class _Problem(SQLModel, table=True):
    __tablename__ = "problem"

    fingerprint: str = Field(primary_key=True)
    worst_cost: int


class _Clause(SQLModel, table=True):
    __tablename__ = "clauses"

    number: int = Field(primary_key=True)
    text: str


class _Model(SQLModel, table=True):
    __tablename__ = "models"

    clauses: str = Field(primary_key=True)
    cost: int
    pruned: str
    pruned_cost: int


class _Search(SQLModel, table=True):
    __tablename__ = "searches"

    number: int = Field(primary_key=True)
    iterations: int
    best: str | None


class ModelStore:
    def __init__(
        self, path: Path, fingerprint: str, worst_cost: int, clauses: Sequence[str]
    ) -> None:
        """Make the file, or open it if it was made for the same problem and settings."""
        self._engine, self._place = file_engine(path, create=True), str(path)
        tables = (_Problem, _Clause, _Model, _Search)
        with transaction(self._engine, self._place) as connection:
            for table in tables:
                SQLModel.metadata.tables[str(table.__tablename__)].create(
                    connection, checkfirst=True
                )
            if (known := connection.scalar(select(_Problem.fingerprint))) is None:
                connection.execute(
                    insert(_Problem), {"fingerprint": fingerprint, "worst_cost": worst_cost}
                )
                for number, text in enumerate(clauses):
                    connection.execute(insert(_Clause), {"number": number, "text": text})
        if known not in (None, fingerprint):
            self.close()
            raise InputError(f"{path} is from other data or settings. Choose another folder.")

    def add(self, number: int, iterations: int, found: Sequence[Found]) -> None:
        """One search, durably and whole. Its best model comes first."""
        rows = [
            {"cost": cost, "clauses": _text(model), "pruned_cost": least, "pruned": _text(pruned)}
            for cost, model, least, pruned in found
        ]
        search = {
            "number": number,
            "iterations": iterations,
            "best": rows[0]["clauses"] if rows else None,
        }
        with transaction(self._engine, self._place) as connection:
            connection.execute(insert(_Search).on_conflict_do_nothing(), search)
            if rows:
                connection.execute(insert(_Model).on_conflict_do_nothing(), rows)

    def searches(self) -> list[tuple[int, int, list[Found]]]:
        """Each search's number and iterations, with its best model if it found one."""
        query = select(_Search, _Model).outerjoin(_Model, col(_Search.best) == _Model.clauses)
        with transaction(self._engine, self._place) as connection:
            return [
                (row.number, row.iterations, [] if row.best is None else [_found(row)])
                for row in connection.execute(query)
            ]

    def models(self) -> Iterator[Found]:
        with transaction(self._engine, self._place) as connection:
            yield from map(_found, connection.execute(select(_Model)))

    def close(self) -> None:
        self._engine.dispose()


def _text(model: Model) -> str:
    return " ".join(map(str, model))


def _found(row: Any) -> Found:
    model, pruned = (tuple(map(int, text.split())) for text in (row.clauses, row.pruned))
    return row.cost, model, row.pruned_cost, pruned
