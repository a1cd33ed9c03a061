"""Who may use the page: only a holder of the token, under a known host name, and no other site."""

from collections.abc import Collection
from contextlib import suppress
from secrets import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 32 * 2**20
LOOPBACK = ("127.0.0.1", "localhost", "::1")

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; "
    "connect-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; "
    "base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, hosts: Collection[str]) -> None:
        self._app, self._token, self._hosts = app, token, {host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._answer(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, with_headers)

    def _answer(self, request: Request) -> Response | None:
        """A refusal, or the redirect that trades the link's token for a cookie."""
        headers, name, port = request.headers, None, None
        with suppress(ValueError):
            address = urlsplit(f"//{headers.get('host', '')}")
            name, port = None if address.username else address.hostname, address.port
        if name not in self._hosts:
            return PlainTextResponse("Unknown host name. Allow it with --allow-host.", 400)
        cookie, linked = f"ableloop-{port or ''}", self._is_token(request.query_params.get("token"))
        shown = linked or self._is_token(headers.get("authorization", "").removeprefix("Bearer "))
        if not shown and not self._is_token(request.cookies.get(cookie)):
            return PlainTextResponse("Open the link that the server printed when it started.", 401)
        if request.method not in ("GET", "HEAD"):
            return _refused_write(request, shown)
        if not linked or request.scope["path"].startswith("/api/"):
            return None
        url = request.url.remove_query_params("token")
        response = RedirectResponse(f"/{url.path.lstrip('/')}?{url.query}".rstrip("?"), 303)
        secure = url.scheme == "https"
        response.set_cookie(cookie, self._token, httponly=True, samesite="lax", secure=secure)
        return response

    def _is_token(self, text: str | None) -> bool:
        return compare_digest((text or "").encode(errors="replace"), self._token.encode())


def _refused_write(request: Request, shown: bool) -> Response | None:
    """A browser may send the cookie for another site, so a write by it must name its origin."""
    headers = request.headers
    own = [f"{scheme}://{headers['host']}" for scheme in ("http", "https")]
    from_here = headers.get("sec-fetch-site", "same-origin") in ("same-origin", "none")
    if not from_here or headers.get("origin", own[0] if shown else None) not in own:
        return PlainTextResponse("Another site may not write to this campaign.", 403)
    if "transfer-encoding" in headers:
        return PlainTextResponse("Send the request with a Content-Length.", 411)
    if int(headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
        limit = MAX_UPLOAD_BYTES >> 20
        return PlainTextResponse(f"That is over {limit} MB. Split the file.", 413)
    return None
