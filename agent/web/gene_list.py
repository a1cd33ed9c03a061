"""The table of genes: which are listed, in what order, and how each stood in each round."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple
from urllib.parse import urlencode

from pydantic import BaseModel, Field

from ableloop.agent.web.charts import spread
from ableloop.agent.web.templating import Context, paged
from ableloop.logic.records.claims import Status
from ableloop.logic.records.report import GeneReport, Report

_PAGE, _MOST_COLUMNS = 50, 40
_URGENCY = ("conflicting", "open", "unique", "certified", "input")


class Row(NamedTuple):
    number: int
    name: str
    gene: GeneReport

    @property
    def needs_next(self) -> str:
        """Only its first audit, to keep the row short. Its own page lists them all."""
        return self.gene.model_copy(update={"awaiting": self.gene.awaiting[:1]}).lacking


_ORDERS: dict[str, Callable[[Row], Any]] = {
    "status": lambda row: _URGENCY.index(row.gene.status),
    "name": lambda row: (row.name.rstrip("0123456789").casefold(), len(row.name), row.name),
    "regulators": lambda row: -len(row.gene.regulators),
}


class Choice(BaseModel):
    """What a reader has chosen to see. It is all in the address, so it outlasts any update."""

    find: str = ""
    status: Status | Literal[""] = ""
    sort: Literal["status", "name", "regulators"] = "status"
    page: int = Field(default=1, ge=1)
    around: str = ""
    """The gene in the middle of the graph."""
    wells: int = Field(default=96, ge=1)
    """The further wells of which the forecast says what they would buy."""

    def address(self, **changes: object) -> str:
        chosen = self.model_copy(update={"page": 1} | changes)
        return f"?{urlencode(chosen.model_dump(exclude_defaults=True))}"

    def admits(self, row: Row) -> bool:
        sought, names = self.find.strip().casefold(), [row.name, *row.gene.regulators]
        return self.status in ("", row.gene.status) and any(sought in n.casefold() for n in names)


def gene_list(
    report: Report, choice: Choice | None = None, statuses: Sequence[Sequence[str]] = ()
) -> Context:
    """With no choice, all are listed at once. `statuses` has every gene's for each round."""
    rows: Sequence[Row] = [Row(at, *item) for at, item in enumerate(report.genes.items())]
    chosen = choice or Choice()
    rows = sorted(filter(chosen.admits, rows), key=_ORDERS[chosen.sort])
    rows, paging = paged(rows, chosen.page, _PAGE if choice else len(report.genes))
    shown = [statuses[at] for at in spread(len(statuses), _MOST_COLUMNS)] if statuses else []
    return {
        "rows": rows,
        "paging": paging,
        "choice": choice,
        "costs": report.outlook.genes if report.outlook else {},
        "rounds": len(statuses),
        "strips": {
            row.name: [(s, len(list(run))) for s, run in groupby(x[row.number] for x in shown)]
            for row in rows
        },
    }
