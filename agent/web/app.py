"""The web application: the guard, the pages, the API, and errors that people can read."""

from collections.abc import Collection
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from starlette.exceptions import HTTPException

from ableloop.agent.campaign import Campaign
from ableloop.agent.web.api import api_routes
from ableloop.agent.web.forms import form_routes
from ableloop.agent.web.guard import Guard
from ableloop.agent.web.pages import page_routes
from ableloop.agent.web.views import Views
from ableloop.logic.errors import AbleloopError, InputError, RefusedError


def application(
    reader: Campaign, writer: Campaign, scratch: Path, token: str, hosts: Collection[str]
) -> FastAPI:
    """Two handles on one campaign, so that pages do not wait while results are being assessed."""
    app = FastAPI(title="ableloop", docs_url=None, redoc_url=None, openapi_url="/api/openapi.json")
    views = Views(reader, live=True)
    views.warm_up()
    app.include_router(api_routes(reader, writer))
    app.include_router(page_routes(views, reader, scratch), include_in_schema=False)
    app.include_router(form_routes(views, writer, scratch), include_in_schema=False)
    app.add_middleware(Guard, token=token, hosts=hosts)

    def refuse(request: Request, error: Exception) -> Response:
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
        return HTMLResponse(views.problem(problems), code)

    for kind in AbleloopError, HTTPException, RequestValidationError:
        app.add_exception_handler(kind, refuse)
    return app
