"""The table that holds every log. Only a new log needs this module, which is slow to load."""

from sqlalchemy import Connection, Text
from sqlmodel import Field, SQLModel


class EventRow(SQLModel, table=True):
    __tablename__ = "ableloop_events"

    log: str = Field(primary_key=True)
    position: int = Field(primary_key=True)
    hash: str
    body: str = Field(sa_type=Text)


def create_table(connection: Connection) -> None:
    SQLModel.metadata.tables[str(EventRow.__tablename__)].create(connection, checkfirst=True)
