import shutil
import socket
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from ableloop.agent.web import app
from ableloop.agent.web.guard import LOOPBACK, Guard
from tests.helpers import process

TOKEN = "the-tests-own-token"

expect.set_options(timeout=15_000)


@pytest.fixture
def serve():
    """Starts `ableloop serve` on a folder, and returns the link that it prints."""
    with ExitStack() as stack:

        def start(folder, port=0):
            server = stack.enter_context(process("serve", folder, "--port", port))
            stack.callback(server.terminate)
            line = server.stdout.readline()
            assert line.startswith("Open http://127.0.0.1:"), server.stderr.read()
            start.process = server
            return line.split()[1]

        yield start


@contextmanager
def shown(folder, port=0, token=TOKEN):
    """The link to a folder's pages, served from this process with no agent, which is quicker."""
    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", port)))
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        idle = nullcontext(SimpleNamespace(complaint=str))
        with patch.object(app, "AgentProcess", return_value=idle):
            site = Guard(app.Site(folder, scratch, stack), token, LOOPBACK)
        server = uvicorn.Server(uvicorn.Config(site, log_config=None, ws="none", lifespan="off"))
        (thread := Thread(target=server.run, args=([listener],))).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def show():
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(shown(*arguments))


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("put Chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    yield browser.new_page()
    for context in browser.contexts:
        context.close()
