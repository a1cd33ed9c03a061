"""What each page shows. The live pages and the static report render the same templates."""

from collections.abc import Collection, Sequence
from functools import cache, partial
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ableloop.agent.reading import CampaignReader
from ableloop.agent.views.changes import Change
from ableloop.agent.web import charts
from ableloop.agent.web.advice import next_step
from ableloop.logic.records.queries import Query, Request
from ableloop.protocols.planning.plates import SHAPES

Context = dict[str, Any]

_PAGE = 256
_MOST_COLUMNS = 40
_MOST_NAMED = 24
_MINOR = {"proposed", "open", "unique", "threshold"}
"""Changes that the timeline leaves to the genes' own pages."""


@cache
def _templates() -> Environment:
    loader = PackageLoader("ableloop.agent.web")
    return Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


class Views:
    def __init__(self, campaign: CampaignReader, live: bool) -> None:
        self.campaign, self._live = campaign, live

    def page(self, name: str, context: Context) -> str:
        campaign, link = self.campaign, "/genes/" if self._live else "#gene-"
        common = {"title": campaign.path.name, "live": self._live, "section": name}
        common |= {"links": {gene: f"{link}{at}" for at, gene in enumerate(campaign.genes)}}
        common |= {"head": campaign.head}
        return _templates().get_template(f"{name}.html").render(common | context)

    def problem(self, problems: Sequence[str]) -> str:
        """It reads nothing, so it works even when the log cannot be read."""
        shown = {"title": self.campaign.path.name, "live": True, "section": "", "head": None}
        return _templates().get_template("problem.html").render(shown, problems=problems)

    def warm_up(self) -> None:
        """Read the log and load the compiled search now, so that no page waits for them."""
        from ableloop.inference.fitting import fit

        for noise in 0, 0.1:
            fit(
                [[0, 0], [0, 1], [1, 0], [1, 1]] * 9,
                [[0, 0], [1, 0], [1, 0], [0, 1]] * 9,
                noise=noise,
            )
        pages = {"overview": self.overview(), "queue": self.queue(), "gene": self.gene(0, 1)}
        for name, context in (pages | {"audit": self.audit("", 1)}).items():
            self.page(name, context)

    def whole(self) -> str:
        """The static report."""
        verification, changes = self.campaign.verify(), dict[str | None, list[Change]]()
        for change in self.campaign.history():
            changes.setdefault(change.gene, []).append(change)
        dossiers = [
            {"dossier": self.campaign.dossier(name), "changes": changes.get(name, [])}
            for name in self.campaign.genes
        ]
        context = self.overview() | self.queue() | self.audit("", None)
        return self.page("report", context | {"genes": dossiers, "verification": verification})

    def overview(self) -> Context:
        campaign, head, past = self.campaign, self.campaign.head, self.campaign.past()
        report, rounds = campaign.status(), len(past.statuses)
        shown = sorted(
            {round(n * (rounds - 1) / (_MOST_COLUMNS - 1)) for n in range(_MOST_COLUMNS)}
        )
        columns = zip(*(past.statuses[at] for at in shown), strict=True)
        drawn = len(report.genes) <= charts.MOST_DRAWN
        return {
            "head": head,  # read first, so that the page notices any later event
            "report": report,
            "settings": campaign.settings,
            "advice": next_step(report, campaign.next_round_due()),
            "spent": past.progress[-1].spent + report.pending,
            "curve": charts.curve(past.progress, len(report.genes)),
            "plot": charts.PLOT,
            "ring": charts.ring(report.rules(), campaign.genes) if drawn else None,
            "rounds": [at + 1 for at in shown],
            "runs": [[(status, len(list(run))) for status, run in groupby(row)] for row in columns],
        }

    def queue(self) -> Context:
        head, settings = self.campaign.head, self.campaign.settings
        report, plates = self.campaign.status(), dict[str, dict[str, Request]]()
        for request in self.campaign.requests():
            plates.setdefault(request.plate, {})[request.well] = request
        return {
            "head": head,
            "plates": plates,
            "shapes": {
                plate: _shape(wells, settings.plate_wells) for plate, wells in plates.items()
            },
            "setting": partial(_setting, settings.genes),
            "advice": next_step(report, self.campaign.next_round_due()),
            "planned": report.rounds,
            "withdrawn": self.campaign.withdrawn(),
        }

    def gene(self, number: int, page: int) -> Context:
        name = self.campaign.genes[number]
        dossier = self.campaign.dossier(name)
        return {
            "dossier": dossier._replace(rows=_paged(dossier.rows, page)),
            "changes": self.campaign.history(name),
            "paging": (page, -(-len(dossier.rows) // _PAGE)),
            "settings": self.campaign.settings,
        }

    def audit(self, at: str, page: int | None) -> Context:
        """The timeline has a line for each kind of change in each event."""
        major = (change for change in self.campaign.history() if change.kind not in _MINOR)
        lines = [list(group) for _, group in groupby(major, lambda c: (c.event, c.kind))]
        return {
            "timeline": _paged(lines[::-1], page) if page else lines,
            "paging": (page or 1, -(-len(lines) // _PAGE) if page else 1),
            "at": at,
            "then": self.campaign.status(at) if at else None,
            "verification": None,
        }


def _paged(items: list[Any], page: int) -> list[Any]:
    return items[(page - 1) * _PAGE : page * _PAGE]


def _shape(wells: Collection[str], size: int) -> tuple[int, int]:
    """A plate keeps the size that it was issued in, whatever the setting is now."""
    small = all(well[0] <= "H" and int(well[1:]) <= SHAPES[96][1] for well in wells)
    return SHAPES[size if small else 384]


def _setting(genes: Sequence[str], request: Request) -> str:
    if request.condition:
        return Query.of(request, genes).do
    if len(genes) > _MOST_NAMED:
        return f"{request.before.count('1')} genes on: see the sheet"
    on = [gene for gene, value in zip(genes, request.before, strict=True) if value == "1"]
    return (
        "All off"
        if not on
        else "All on"
        if len(on) == len(genes)
        else f"On: {', '.join(on)}. The rest off."
    )
