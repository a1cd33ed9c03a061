import ast
import subprocess
import sys

import pytest

from ableloop.agent import simulated
from tests.helpers import ROOT

MAY_IMPORT = {
    "logic": set(),
    "inference": {"logic"},
    "protocols": {"logic", "inference"},
    "store": {"logic"},
    "oracles": {"logic"},
    "agent": {"logic", "inference", "protocols", "store", "oracles"},
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imported_by(folder):
    return {name for path in (ROOT / folder).rglob("*.py") for name in imports(path)}


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_run_downwards(folder):
    ours = {name.split(".")[1] for name in imported_by(folder) if name.startswith("ableloop.")}
    assert ours - {folder} == MAY_IMPORT[folder]


@pytest.mark.parametrize("folder", ["inference", "protocols"])
def test_the_learner_sees_no_model_clock_or_file(folder):
    banned = (
        "ableloop.logic.network",
        "ableloop.logic.formats.models",
        "time",
        "datetime",
        "pathlib",
        "os",
    )
    assert not [
        name
        for name in imported_by(folder)
        if f"{name}.".startswith(tuple(f"{b}." for b in banned))
    ]


def test_nothing_is_evaluated():
    for path in (path for folder in MAY_IMPORT for path in (ROOT / folder).rglob("*.py")):
        names = {
            node.id for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Name)
        }
        assert not names & {"eval", "exec", "compile", "pickle"}, path


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", "numpy"),
        ("status", "numba"),
        ("status", "sqlalchemy.orm"),
        ("history", "numba"),
        ("ask --json", "numba"),
        ("verify", "ableloop.inference.kernels"),
    ],
)
def test_commands_load_only_what_they_need(tmp_path, small, command, unwanted):
    with simulated(tmp_path, small) as campaign:
        campaign.run()
    script = (
        "import sys; from ableloop.agent.cli.main import main;"
        f"main(sys.argv[1:], standalone_mode=False); sys.exit({unwanted!r} in sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", script, *command.split(), tmp_path], check=True, capture_output=True
    )
