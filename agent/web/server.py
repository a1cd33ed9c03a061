"""Serving a campaign. The agent has a process of its own, so pages answer while it plans."""

import logging
import multiprocessing
import re
import secrets
import signal
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import uvicorn

from ableloop.agent.campaign import Campaign
from ableloop.agent.loop import Agent, logger
from ableloop.agent.web.app import application
from ableloop.agent.web.guard import LOOPBACK
from ableloop.logic.errors import AbleloopError, InputError

_SHORTEST_TOKEN = 16
_RETRY_SECONDS = 5


def serve(
    path: str | PathLike[str],
    *,
    host: str = "127.0.0.1",
    port: int = 8765,
    allow_hosts: Sequence[str] = (),
    token: str | None = None,
    announce: Callable[[str], None] = print,
) -> None:
    """Run until interrupted. `announce` is given the link with the token. Port 0 takes any."""
    token = token or secrets.token_urlsafe(24)
    if not re.fullmatch(rf"[A-Za-z0-9_-]{{{_SHORTEST_TOKEN},}}", token):
        raise InputError(f"A token needs {_SHORTEST_TOKEN} or more letters, digits, - or _.")
    with (
        Campaign.open(path) as reader,
        Campaign.open(path) as writer,
        _listener(host, port) as listener,
        TemporaryDirectory() as scratch,
    ):
        app = application(reader, writer, Path(scratch), token, [*LOOPBACK, host, *allow_hosts])
        config = uvicorn.Config(
            app, access_log=False, log_level="warning", ws="none", lifespan="off"
        )
        name = next(iter(allow_hosts), LOOPBACK[0] if host in ("0.0.0.0", "::") else host)
        with _agent_process(reader.path), suppress(KeyboardInterrupt):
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


@contextmanager
def _agent_process(path: Path) -> Iterator[None]:
    process = multiprocessing.get_context("spawn").Process(target=_be_agent, args=(path,))
    process.start()
    try:
        yield
    finally:
        process.terminate()  # the log is safe at any moment
        process.join()


def _be_agent(path: Path) -> None:
    """It outlasts a finish, which a retraction can undo, and waits behind another agent."""
    logging.basicConfig(format="%(message)s")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent, complaint = multiprocessing.parent_process(), ""
    assert parent is not None

    def follow() -> None:
        parent.join()
        signal.raise_signal(signal.SIGTERM)

    Thread(target=follow, daemon=True).start()
    while True:
        try:
            with Campaign.open(path) as campaign:
                Agent(campaign).run(stay=True)
        except (AbleloopError, OSError) as error:
            if str(error) != complaint:
                logger.warning("The page is served, but its agent is waiting: %s", error)
            complaint = str(error)
        parent.join(_RETRY_SECONDS)
