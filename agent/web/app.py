"""The web application: the pages, the API, and errors that people can read."""

from contextlib import ExitStack
from functools import partial
from importlib.resources import files
from pathlib import Path
from threading import Lock
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from ableloop.agent.campaign import Campaign
from ableloop.agent.folder import existing_log
from ableloop.agent.views.health import Health
from ableloop.agent.web.agent_process import AgentProcess
from ableloop.agent.web.api import api_routes
from ableloop.agent.web.downloads import download_routes
from ableloop.agent.web.forms import change_routes, well_routes
from ableloop.agent.web.pages import page_routes
from ableloop.agent.web.predicting import prediction_routes
from ableloop.agent.web.previews import Previews
from ableloop.agent.web.steering import start_routes, steering_routes
from ableloop.agent.web.templating import render
from ableloop.agent.web.views import Views
from ableloop.inference.fitting import fit
from ableloop.logic.errors import AbleloopError, InputError, RefusedError


class Site:
    """A folder's pages: a form that starts a campaign until it holds one, and then the rest.

    Whatever it opens is closed with `stack`.
    """

    def __init__(self, path: Path, scratch: Path, stack: ExitStack) -> None:
        self._path, self._scratch, self._stack, self._previews = path, scratch, stack, Previews()
        _load_search()
        self._opening, self._app = Lock(), self._without_campaign()
        self._is_open = False
        self._open()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)

    def _open(self) -> bool:
        """Turn to the campaign if there is one by now, whoever started it."""
        with self._opening:
            if not self._is_open and (log := existing_log(self._path)):
                log.close()
                self._app, self._is_open = self._with_campaign(), True
            return self._is_open

    def _with_campaign(self) -> FastAPI:
        """Two handles on one campaign, so that pages do not wait while results are assessed."""
        reader, writer = (self._stack.enter_context(Campaign.open(self._path)) for _ in range(2))
        agent = self._stack.enter_context(AgentProcess(self._path, self._scratch))
        health, previews = Health(reader), self._previews
        views = Views(reader, live=True, troubles=lambda: health.troubles(agent.complaint()))
        views.warm_up()
        app = self._application(
            page_routes(views),
            download_routes(reader, self._scratch),
            well_routes(previews, writer, self._scratch),
            steering_routes(previews, writer),
            change_routes(previews, lambda shown: views.page("receipt", shown.copy, follows=False)),
        )
        app.include_router(api_routes(reader, writer))
        app.include_router(prediction_routes(views))
        return app

    def _without_campaign(self) -> FastAPI:
        router, name = APIRouter(), self._path.name

        @router.get("/{anything:path}")
        def start(anything: str) -> Response:
            if self._open():
                return RedirectResponse("/", 303)
            if anything.startswith("api/"):
                raise HTTPException(503, "There is no campaign yet. Start one on the page.")
            return (
                RedirectResponse("/", 303) if anything else HTMLResponse(render("start", name, {}))
            )

        return self._application(
            start_routes(self._previews, self._create),
            change_routes(self._previews, partial(render, "receipt", name)),
            router,
        )

    def _create(self, settings: dict[str, Any]) -> None:
        Campaign.create(self._path, **settings).close()
        self._open()

    def _application(self, *routers: APIRouter) -> FastAPI:
        schema = "/api/openapi.json"
        app = FastAPI(title="ableloop", docs_url=None, redoc_url=None, openapi_url=schema)
        app.add_api_route("/live.js", _script, include_in_schema=False)
        for router in routers:
            app.include_router(router, include_in_schema=False)
        for kind in AbleloopError, HTTPException, RequestValidationError:
            app.add_exception_handler(kind, partial(_refuse, self._path))
        return app


def _script() -> Response:
    text = (files(__package__) / "templates" / "live.js").read_text("utf-8")
    return Response(text, media_type="text/javascript")


def _refuse(folder: Path, request: Request, error: Exception) -> Response:
    code, problems = 422 if isinstance(error, InputError) else 503, [str(error)]
    if isinstance(error, RefusedError):
        problems = error.problems
    elif isinstance(error, HTTPException):
        code, problems = error.status_code, [error.detail]
    elif isinstance(error, RequestValidationError):
        code = 422
        problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
    if request.url.path.startswith("/api/"):
        return JSONResponse({"problems": problems}, code)
    return HTMLResponse(render("problem", folder.name, {"problems": problems}), code)


def _load_search() -> None:
    """Load the compiled search now, so that no page waits for it."""
    before, after = [[0, 0], [0, 1], [1, 0], [1, 1]], [[0, 0], [1, 0], [1, 0], [0, 1]]
    for noise in 0, 0.1:
        fit(before * 9, after * 9, noise=noise)
