"""Serving a campaign's folder, behind the guard."""

import re
import secrets
import socket
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn

from ableloop.agent.web.app import Site
from ableloop.agent.web.guard import LOOPBACK, Guard
from ableloop.logic.errors import InputError

_SHORTEST_TOKEN = 16


def serve(
    path: str | PathLike[str],
    *,
    host: str = "127.0.0.1",
    port: int = 8765,
    allow_hosts: Sequence[str] = (),
    token: str | None = None,
    announce: Callable[[str], None] = print,
) -> None:
    """Run until interrupted. `announce` is given the link with the token. Port 0 takes any.

    If the folder holds no campaign, the page offers to start one.
    """
    token = token or secrets.token_urlsafe(24)
    if not re.fullmatch(rf"[A-Za-z0-9_-]{{{_SHORTEST_TOKEN},}}", token):
        raise InputError(f"A token needs {_SHORTEST_TOKEN} or more letters, digits, - or _.")
    with _listener(host, port) as listener, TemporaryDirectory() as scratch, ExitStack() as stack:
        site = Site(Path(path).absolute(), Path(scratch), stack)
        app = Guard(site, token, [*LOOPBACK, host, *allow_hosts])
        config = uvicorn.Config(
            app, access_log=False, log_level="warning", ws="none", lifespan="off"
        )
        name = next(iter(allow_hosts), LOOPBACK[0] if host in ("0.0.0.0", "::") else host)
        with suppress(KeyboardInterrupt):
            address = f"[{name}]" if ":" in name else name
            announce(f"http://{address}:{listener.getsockname()[1]}/?token={token}")
            uvicorn.Server(config).run([listener])


def _listener(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}:{port} ({error}). Choose another.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
