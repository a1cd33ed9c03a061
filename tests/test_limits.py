"""Input past a limit is refused with a message, in little memory; and damage never crashes."""

import os
import random
import resource
from contextlib import suppress

import pytest

from ableloop.logic import InputError
from tests import fuzz
from tests.helpers import process


def sparse(path):
    with path.open("wb") as file:
        file.truncate(8 * 2**30)


def header(genes):
    return ",".join(f"{part}:G{gene}" for part in ("before", "after") for gene in range(genes))


def settings(genes, more=""):
    return f"genes = {[f'G{gene}' for gene in range(genes)]}\n{more}"


@pytest.mark.parametrize(
    ("words", "make", "complaint"),
    [
        ("fit big.csv", sparse, "256 MB"),
        ("fit big.csv", lambda path: path.symlink_to("/dev/zero"), "256 MB"),
        ("fit big.csv", lambda path: path.write_text(header(100_001)), "100,000 genes"),
        ("init new --config big.toml", lambda path: path.write_text(settings(5001)), "5,000 genes"),
        ("init new --config big.toml", lambda path: path.write_text("a = " + "[" * 10**5), "TOML"),
        ("verify big.json", lambda path: path.write_text("[" * 10**6), "not an exported"),
    ],
    ids=range(6),
)
def test_too_much_is_refused_under_a_memory_cap(tmp_path, words, make, complaint):
    make(tmp_path / words.split()[-1])
    with process(
        *words.split(),
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
    ) as command:
        message = command.communicate(timeout=60)[1]
    assert message.startswith("Error:") and complaint in message
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(("name", "text"), fuzz.SAMPLES, ids=[name for name, _ in fuzz.SAMPLES])
def test_a_damaged_file_is_read_or_refused(tmp_path, name, text):
    (path := tmp_path / name).write_text(text)
    assert fuzz.read(path)
    rng, pieces = random.Random(0), ["", *'\n,"!&|=[]<>#.-0', "1e99", "nan", "\0", "é", "[]", '""']
    for _ in range(300):
        start = rng.randrange(len(text))
        path.write_text(text[:start] + rng.choice(pieces) + text[start + rng.randrange(6) :])
        with suppress(InputError):
            fuzz.read(path)
