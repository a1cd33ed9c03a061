"""The base of every record."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Validated when made, and never changed."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
