"""What each page shows. The live pages and the static report render the same templates."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from hashlib import sha256
from itertools import groupby
from zoneinfo import ZoneInfo

from ableloop.agent.reading import CampaignReader
from ableloop.agent.settings import Settings
from ableloop.agent.views import plates, remedies, wells
from ableloop.agent.views.changes import Change
from ableloop.agent.views.dossiers import Dossier, Dossiers
from ableloop.agent.views.levels import levels_by_row
from ableloop.agent.views.moments import state_at
from ableloop.agent.web import charts, graph
from ableloop.agent.web.advice import next_step
from ableloop.agent.web.gene_list import Choice, gene_list
from ableloop.agent.web.links import Links
from ableloop.agent.web.templating import Context, Paging, paged, render
from ableloop.logic.errors import InputError
from ableloop.logic.records.report import Report
from ableloop.store.chain import Head
from ableloop.store.state import State

_PAGE = 256
_MINOR = {"proposed", "open", "unique", "threshold"}
"""Changes that the timeline leaves to the genes' own pages."""


class Views:
    def __init__(
        self, campaign: CampaignReader, live: bool, troubles: Callable[[], list[str]] = list
    ) -> None:
        self.campaign, self._live, self._troubles = campaign, live, troubles
        self._dossiers_at = lru_cache(maxsize=2)(self._dossiers)

    @property
    def state(self) -> State:
        return self.campaign.journal.current()

    def stamp(self) -> str:
        """It changes whenever a page may have."""
        return sha256(repr((self.campaign.head, self._troubles())).encode()).hexdigest()

    def page(self, name: str, view: Callable[[], Context], follows: bool = True) -> str:
        stamp = self.stamp()  # read first, so that the page notices any later event
        common = {"head": self.campaign.head, "stamp": stamp * follows, "live": self._live}
        context, settings, state = view(), self.campaign.settings, self.state
        common |= {"settings": settings, "zone": ZoneInfo(settings.time_zone)}
        common |= {"links": Links(state, self._live, context.get("at", ""))}
        common |= {"round": state.rounds, "troubles": self._troubles()}
        return render(name, self.campaign.path.name, common | context)

    def warm_up(self) -> None:
        """Read the log and compile the templates now, so that no page waits for them."""
        self.page("overview", partial(self.overview, Choice()))
        self.page("queue", self.queue)
        self.page("gene", partial(self.gene, 0))
        self.page("audit", self.audit)

    def whole(self) -> str:
        """The static report."""
        return self.page("report", self._everything)

    def overview(self, choice: Choice | None) -> Context:
        past, state = self.campaign.past(), self.state
        report = state.report()
        ruled = len(report.genes) - report.counts()["input"]
        return {
            "report": report,
            "ruled": ruled,
            "advice": next_step(self.campaign, report, bool(self._troubles())),
            "cases": remedies.cases(state),
            "can_resume": remedies.can_resume(state),
            "spent": past.progress[-1].spent + report.pending,
            "curve": charts.curve(past.progress, max(ruled, 1)),
            "plot": charts.PLOT,
            "drawing": _drawing(report, choice.around if choice else ""),
            "listing": gene_list(report, choice, past.statuses),
        }

    def queue(self) -> Context:
        state, report, shelf = self.state, self.campaign.status(), self.campaign.settings.shelf()
        return {
            "plates": plates.plates_of(state, state.pending),
            "reagents_in": partial(plates.reagents_in, genes=state.genes, shelf=shelf),
            "contents": partial(plates.contents, genes=state.genes),
            "outcome": partial(wells.outcome, state),
            "advice": next_step(self.campaign, report, bool(self._troubles())),
            "finished": report.finished,
            "withdrawn": {name: wells.outcome(state, name) for name in self.campaign.withdrawn()},
        }

    def plate(self, name: str) -> Context:
        state = self.state
        ids = [request.id for request in state.requests.values() if request.plate == name]
        (plate,), shelf = plates.plates_of(state, ids), self.campaign.settings.shelf()
        pending = plates.plates_of(state, filter(state.pending.__contains__, ids))
        return {
            "plate": plate,
            "round": state.asked_in[ids[0]],
            "pending": pending[0] if pending else None,
            "totals": Counter(wells.outcome(state, one) for one in ids),
            "additions": plates.additions(pending[0], state.genes, shelf) if pending else [],
            "outcome": partial(wells.outcome, state),
        }

    def well(self, name: str) -> Context:
        state = self.state
        story = wells.story(state, self.campaign.past(), name)
        return {
            "well": story,
            "timeline": _lines(story.changes),
            "plates": plates.plates_of(state, [name]),
            "contents": partial(plates.contents, genes=state.genes),
        }

    def gene(self, number: int, page: int = 1, at: str = "") -> Context:
        state, name = self.state, self.state.genes[number]
        if at:
            dossiers = self._dossiers_at(at, self.campaign.head)
            if number >= len(dossiers.state.genes):
                raise InputError(f"{name} had not been added to the campaign then.")
            state, dossier = dossiers.state, dossiers.of(number)
        else:
            dossier = self.campaign.dossier(name)
        rows, paging = paged(dossier.rows, page, _PAGE)
        report = state.report()
        return _evidence(state, number, dossier._replace(rows=list(rows))) | {
            "at": at,
            "changes": self.campaign.history(name),
            "paging": paging,
            "report": report,
            "drawing": graph.neighbourhood(graph.signs_of(report), state.genes, number),
        }

    def audit(self, at: str = "", page: int | None = 1) -> Context:
        lines = _lines(change for change in self.campaign.history() if change.kind not in _MINOR)
        timeline, paging = paged(lines[::-1], page, _PAGE) if page else (lines, Paging())
        then = self._state_at(at).report() if at else None
        return {
            "timeline": timeline,
            "paging": paging,
            "at": at,
            "then": then,
            "listing_then": then and gene_list(then),
            "verification": None,
        }

    def verified(self, noted: str) -> Context:
        """`found` is the event that has the noted hash, if any has."""
        verification = self.campaign.verify(noted or None)
        heads = (head for head, _ in self.campaign.past().entries)
        found = next((head.position for head in heads if head.hash == noted), None)
        return {"verification": verification, "found": found}

    def _everything(self) -> Context:
        state, changes = self.state, dict[str | None, list[Change]]()
        for change in self.campaign.history():
            changes.setdefault(change.gene, []).append(change)
        genes = [
            _evidence(state, at, self.campaign.dossier(name)) | {"changes": changes.get(name, [])}
            for at, name in enumerate(state.genes)
        ]
        index = partial(wells.index, state, self.campaign.past().entries)
        context = self.overview(None) | self.queue() | self.audit(page=None) | self.verified("")
        return context | {"genes": genes, "index": index}

    def _state_at(self, at: str) -> State:
        """Times are shown to the minute, so one that is typed back covers its whole minute."""
        if re.fullmatch(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d", at.strip()):
            at = f"{at.strip()}:59.999999"
        return state_at(self.campaign.past().entries, at, self.campaign.settings.time_zone)

    def _dossiers(self, at: str, head: Head) -> Dossiers:
        """A date may mean another state once the head has moved, so they are kept by both."""
        state = self._state_at(at)
        return Dossiers(state, Settings.of(state.settings))


def _lines(changes: Iterable[Change]) -> list[list[Change]]:
    """A timeline has a line for each kind of change in each event."""
    return [list(group) for _, group in groupby(changes, lambda c: (c.event, c.kind))]


def _evidence(state: State, gene: int, dossier: Dossier) -> Context:
    threshold = state.thresholds.get(gene)
    strips = charts.strips(levels_by_row(state, gene), threshold.band if threshold else None)
    return {"dossier": dossier, "strips": strips, "threshold": threshold}


def _drawing(report: Report, around: str) -> graph.Drawing | None:
    """A large network opens on its best connected gene."""
    names, signs = list(report.genes), graph.signs_of(report)
    if not signs:
        return None
    if around in names:
        return graph.neighbourhood(signs, names, names.index(around))
    if len(names) <= graph.MOST_DRAWN:
        return graph.whole(signs, names)
    ((hub, _),) = Counter(gene for pair in signs for gene in pair).most_common(1)
    return graph.neighbourhood(signs, names, hub)
