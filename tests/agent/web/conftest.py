import shutil
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import process

expect.set_options(timeout=15_000)


@contextmanager
def served(folder, port=0):
    """Runs `ableloop serve` on a folder. The process gets the `link` that it prints."""
    with process("serve", folder, "--port", port) as server:
        try:
            line = server.stdout.readline()
            assert line.startswith("Open http://127.0.0.1:"), server.stderr.read()
            server.link = line.split()[1]
            yield server
        finally:
            server.terminate()


@pytest.fixture
def serve():
    """Starts a server that lasts for the test, and returns its link."""
    with ExitStack() as stack:

        def start(folder, port=0):
            start.process = stack.enter_context(served(folder, port))
            return start.process.link

        yield start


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
