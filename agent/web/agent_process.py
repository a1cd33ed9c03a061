"""The page's agent. It has a process of its own, so pages answer while it plans."""

import logging
import multiprocessing
import signal
from collections.abc import Callable
from pathlib import Path
from threading import Thread
from typing import Self

from ableloop.agent.campaign import Campaign
from ableloop.agent.loop import Agent, logger
from ableloop.logic.errors import AbleloopError
from ableloop.logic.formats.files import write_atomically
from ableloop.logic.secrets import redacted
from ableloop.store.locks import AnotherAgentError

_RETRY_SECONDS = 5


class AgentProcess:
    def __init__(self, path: Path, scratch: Path) -> None:
        self._note = scratch / "complaint.txt"
        self._note.touch()
        context = multiprocessing.get_context("spawn")
        self._process = context.Process(target=_be_agent, args=(path, self._note))

    def __enter__(self) -> Self:
        self._process.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._process.terminate()  # the log is safe at any moment
        self._process.join()

    def complaint(self) -> str:
        """Why it is not working, if it is not. To wait behind another agent is no trouble."""
        if not self._process.is_alive():
            return "The agent has stopped, so no round is planned by itself. Restart the server."
        if reason := self._note.read_text("utf-8"):
            return f"The agent cannot work, and keeps trying. {reason}"
        return ""


def _be_agent(path: Path, note: Path) -> None:
    """It outlasts a finish, which a retraction can undo, and waits behind another agent."""
    logging.basicConfig(format="%(message)s")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent, complain = multiprocessing.parent_process(), _complainer(note)
    assert parent is not None

    def follow() -> None:
        parent.join()
        signal.raise_signal(signal.SIGTERM)

    Thread(target=follow, daemon=True).start()
    while True:
        try:
            with Campaign.open(path) as campaign:
                Agent(campaign, lambda report: complain(None)).run(stay=True)
        except (AbleloopError, OSError) as error:
            complain(error)
        parent.join(_RETRY_SECONDS)


def _complainer(note: Path) -> Callable[[Exception | None], None]:
    last = ""

    def complain(error: Exception | None) -> None:
        nonlocal last
        if (reason := redacted(str(error)) if error else "") != last:
            write_atomically(note, b"" if isinstance(error, AnotherAgentError) else reason.encode())
            last = reason
            if reason:
                logger.warning("The page is served, but its agent is waiting: %s", reason)

    return complain
