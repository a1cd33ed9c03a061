"""The pages that only read."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import HTMLResponse, PlainTextResponse

from ableloop.agent.web.gene_list import Choice
from ableloop.agent.web.views import Views

Page = Annotated[int, Query(ge=1)]


def page_routes(views: Views) -> APIRouter:
    router = APIRouter(default_response_class=HTMLResponse)

    @router.get("/")
    def overview(choice: Annotated[Choice, Query()]) -> str:
        return views.page("overview", partial(views.overview, choice))

    @router.get("/queue")
    def queue() -> str:
        return views.page("queue", views.queue)

    @router.get("/plates/{name}")
    def plate(name: str) -> str:
        if all(request.plate != name for request in views.state.requests.values()):
            raise HTTPException(404, "There is no such plate.")
        return views.page("plate", partial(views.plate, name))

    @router.get("/well")
    def well(name: Annotated[str, Query(alias="id")]) -> str:
        if name not in views.state.requests and name not in views.state.unrequested:
            raise HTTPException(404, "There is no such well.")
        return views.page("well", partial(views.well, name))

    @router.get("/genes/{number}")
    def gene(number: int, page: Page = 1, at: str = "") -> str:
        if not 0 <= number < len(views.state.genes):
            raise HTTPException(404, "There is no such gene.")
        return views.page("gene", partial(views.gene, number, page, at))

    @router.get("/audit")
    def audit(at: str = "", page: Page = 1) -> str:
        return views.page("audit", partial(views.audit, at, page))

    @router.get("/verify")
    def verify(head: str = "") -> str:
        noted = head.strip().lower()
        return views.page("audit", lambda: views.audit() | views.verified(noted), follows=False)

    @router.get("/stamp", response_class=PlainTextResponse)
    def stamp() -> str:
        return views.stamp()

    return router
