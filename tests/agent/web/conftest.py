import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from tests.helpers import process


@pytest.fixture
def serve():
    """Starts `ableloop serve` on a folder, and returns the link that it prints."""
    with ExitStack() as stack:

        def start(folder):
            server = stack.enter_context(process("serve", folder, "--port", 0))
            stack.callback(server.terminate)
            line = server.stdout.readline()
            assert line.startswith("Open http://127.0.0.1:"), server.stderr.read()
            start.process = server
            return line.split()[1]

        yield start


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("put Chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page()
        browser.close()
