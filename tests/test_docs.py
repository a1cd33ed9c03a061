"""The manual's code is run: `sh` and `python` blocks, after writing out those marked as files."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ableloop.agent import Settings
from ableloop.agent.cli.main import main
from tests.helpers import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
WORKED_EXAMPLE = ROOT / "docs" / "worked-example.md"
BLOCK = re.compile(r"^```(\w+)\n(?:# file: (\S+)\n)?(.*?)^```$", re.S | re.M)


def script_of(page):
    parts = []
    for language, name, code in BLOCK.findall(page.read_text()):
        if name or language == "python":
            parts.append(f"{f'cat > {name}' if name else 'python -'} <<'END'\n{code}END")
        elif language == "sh":
            parts.append(code)
    return "\n".join(parts)


def run(page, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euxo", "pipefail", "-c", script_of(page)],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


@pytest.mark.parametrize(
    "page", [p for p in PAGES if script_of(p) and p != WORKED_EXAMPLE], ids=lambda page: page.name
)
def test_the_commands_of_a_page_run(page, tmp_path):
    run(page, tmp_path)


def test_the_worked_example_quotes_its_real_output(shared, tmp_path):
    (data := tmp_path / "caspo/data/LiverDREAM").mkdir(parents=True)
    shutil.copy(shared / "midas/LiverDREAM.csv", data / "dataset.csv")
    shutil.copy(shared / "midas/LiverDREAM.sif", data / "pkn.sif")
    printed = [line.split() for line in run(WORKED_EXAMPLE, tmp_path).splitlines()]
    blocks = BLOCK.findall(WORKED_EXAMPLE.read_text())
    quoted = "".join(text for language, _, text in blocks if language == "text").splitlines()
    assert quoted and [line for line in quoted if line.split() not in printed] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], anchor


def test_every_setting_and_command_is_in_the_manual():
    settings, readme = (ROOT / "docs/settings.md").read_text(), (ROOT / "README.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in settings] == []
    assert [name for name in main.commands if f"`{name}`" not in readme] == []
