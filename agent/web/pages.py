"""The pages that only read."""

from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import HTMLResponse, Response

from ableloop.agent.campaign import Campaign
from ableloop.agent.web.views import Views

Page = Annotated[int, Query(ge=1)]


def page_routes(views: Views, campaign: Campaign, scratch: Path) -> APIRouter:
    router = APIRouter(default_response_class=HTMLResponse)

    @router.get("/")
    def overview() -> str:
        return views.page("overview", views.overview())

    @router.get("/queue")
    def queue() -> str:
        return views.page("queue", views.queue())

    @router.get("/genes/{number}")
    def gene(number: int, page: Page = 1) -> str:
        if not 0 <= number < len(campaign.genes):
            raise HTTPException(404, "There is no such gene.")
        return views.page("gene", views.gene(number, page))

    @router.get("/audit")
    def audit(at: str = "", page: Page = 1) -> str:
        return views.page("audit", views.audit(at, page))

    @router.get("/verify")
    def verify(head: str = "") -> str:
        verification = campaign.verify(head.strip().lower() or None)
        return views.page("audit", views.audit("", 1) | {"verification": verification})

    @router.get("/live.js")
    def script() -> Response:
        text = (files(__package__) / "templates" / "live.js").read_text()
        return Response(text, media_type="text/javascript")

    @router.get("/download/{kind}.{extension}")
    def download(kind: str, extension: str) -> Response:
        writers = {
            "sheet": campaign.export_sheet,
            "model": campaign.export,
            "log": campaign.export_log,
            "report": campaign.export_report,
        }
        if kind not in writers or not (extension.isascii() and extension.isalpha()):
            raise HTTPException(404, "There is no such download.")
        with TemporaryDirectory(dir=scratch) as folder:
            writers[kind](path := Path(folder, f"{kind}.{extension[:9]}"))
            attached = {"Content-Disposition": f'attachment; filename="{path.name}"'}
            return Response(path.read_bytes(), 200, attached, "application/octet-stream")

    return router
