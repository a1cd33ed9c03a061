"""ableloop outside its checkout. Dependencies are borrowed, so nothing is downloaded."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from importlib.metadata import packages_distributions

import pytest

from tests.helpers import ROOT
from tests.test_layout import MAY_IMPORT, imported_by


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the files that a commit would hold now."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    folder = tmp_path_factory.mktemp("source")
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).stdout
    for name in (name for name in listed.splitlines() if (ROOT / name).is_file()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    for words in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]:
        run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", *words, cwd=folder)
    return folder


def pip(*words):
    run(sys.executable, "-m", "pip", *words, "--no-deps", "--no-build-isolation", "--no-index")


def ableloop_in(target, *words, **environment):
    """`-S` keeps the checkout's editable install out of sight."""
    path = os.pathsep.join([str(target), sysconfig.get_path("purelib")])
    environment = os.environ | {"PYTHONPATH": path, **environment}
    return run(sys.executable, "-S", target / "bin/ableloop", *words, cwd=target, env=environment)


def test_every_imported_library_is_declared():
    def plain(requirement):
        return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [group for name, group in project["optional-dependencies"].items() if name != "dev"]
    declared = {plain(entry) for group in (project["dependencies"], *extras) for entry in group}
    modules = {name.split(".")[0] for folder in MAY_IMPORT for name in imported_by(folder)}
    owners = packages_distributions()
    assert [
        module
        for module in sorted(modules - sys.stdlib_module_names - {"ableloop"})
        if not declared & set(map(plain, owners.get(module, [module])))
    ] == []


def test_a_wheel_and_a_git_url_both_run_the_demo(source, tmp_path):
    pip("wheel", source, "--wheel-dir", tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    assert {name.split("/")[0].split("-")[0] for name in zipfile.ZipFile(wheel).namelist()} == {
        "ableloop"
    }
    for name, origin in ("wheel", wheel), ("git", f"git+{source.as_uri()}"):
        pip("install", origin, "--target", tmp_path / name)
        first = ableloop_in(tmp_path / name, "demo")
        assert "Compiling" in first.stderr
        assert "10 of 10 rules are exact" in first.stdout
    later = ableloop_in(tmp_path / "git", "demo")
    assert "Compiling" not in later.stderr
    assert later.stdout == first.stdout
    ableloop_in(tmp_path / "git", "example", "cell-cycle", tmp_path / "example")
    table = tmp_path / "example/observations.csv"
    assert "E2F & !Rb" in ableloop_in(tmp_path / "git", "fit", table, "--proposer", "neural").stdout
