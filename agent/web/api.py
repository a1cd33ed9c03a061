"""The JSON API, by which a robot or a LIMS is the oracle. Repeating a request is harmless."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, StrictBool

from ableloop.agent.campaign import Campaign
from ableloop.agent.intake.receipts import Receipt
from ableloop.logic.records.base import Record
from ableloop.logic.records.queries import Query
from ableloop.logic.records.report import Report
from ableloop.logic.records.results import Closure


class Asked(Record):
    queries: list[Query]
    finished: bool


class Body(BaseModel):
    """What a request sends. A misspelt key is refused."""

    model_config = ConfigDict(extra="forbid")


class Told(Body):
    results: dict[
        str, dict[str, StrictBool | Annotated[float, Field(strict=True)] | None] | Closure
    ]
    dry_run: bool = False
    correct: str = ""
    by: str = "API"


def api_routes(reader: Campaign, writer: Campaign) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/status")
    def status(at: str | None = None) -> Report:
        """The report, now or at an event, a round or a date."""
        return reader.status(at)

    @router.get("/head")
    def head() -> dict[str, int | str]:
        """The position and the hash of the last event."""
        return reader.head._asdict()

    @router.post("/ask")
    def ask() -> Asked:
        """The queries that await a result, after planning a round if one is due."""
        return Asked(queries=writer.ask(), finished=writer.status().finished)

    @router.post("/tell")
    def tell(told: Told) -> Receipt:
        """Record results by query id: all of them, or with any problem none."""
        return writer.tell(told.results, dry_run=told.dry_run, correct=told.correct, by=told.by)

    return router
