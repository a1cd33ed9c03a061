import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from ableloop.agent import Campaign, simulated
from ableloop.inference.audits.cells import add_one_rivals, shortfalls, swap_one_rivals
from ableloop.logic import Certificate, Observation, Rule
from ableloop.logic.records.faults import ErrorRates
from ableloop.store.chain import Head, linked
from ableloop.store.checker import audits
from ableloop.store.checker.sets import Sets
from ableloop.store.checker.table import Table
from ableloop.store.events import CertificatesIssued
from ableloop.store.verification import verify_links
from tests.helpers import cli, cli_json, evidence_for, outputs_of


@pytest.fixture
def done(tmp_path, small):
    with simulated(tmp_path / "c", small) as campaign:
        campaign.run()
        yield campaign


def tamper(campaign, script):
    with closing(sqlite3.connect(campaign.path / "campaign.db")) as connection:
        connection.executescript(script.replace("EVENTS", "ableloop_events"))


@pytest.mark.parametrize(
    ("script", "diagnosis"),
    [
        ("UPDATE EVENTS SET body = replace(body, '0', '1') WHERE position = 4", "was altered"),
        ("UPDATE EVENTS SET hash = 'x' WHERE position = 4", "was altered"),
        ("UPDATE EVENTS SET body = x'ff00' WHERE position = 4", "was altered"),
        ("DELETE FROM EVENTS WHERE position = 4", "is missing"),
        (
            "UPDATE EVENTS SET position = position - 9 WHERE position IN (4, 5);"
            "UPDATE EVENTS SET position = -position WHERE position < 0",
            "is out of order",
        ),
    ],
)
def test_the_first_bad_event_is_named(done, script, diagnosis):
    tamper(done, script)
    assert done.verify().first_bad_event == 4
    for command in "verify", "status":
        assert f"Event 4 {diagnosis}" in cli(command, done.path, ok=False).stderr


def test_a_noted_head_shows_truncation_and_survives_growth(done):
    head = cli_json("verify", done.path)["head"]
    done.retract("Q0001", "a test")
    cli("verify", done.path, "--head", head)
    tamper(done, "DELETE FROM EVENTS WHERE position > 3")
    cli("verify", done.path)
    assert "cut short" in cli("verify", done.path, "--head", head, ok=False).stderr


@pytest.mark.parametrize(
    ("forgery", "complaint"),
    [
        ({"table": "0110"}, "contradicts"),
        ({"table": "01"}, "malformed"),
        ({"witnesses": ("Q0001",) * 4}, "does not witness"),
        ({"confirmations": ("Q0001",)}, "confirmations"),
        ({"fixed_after_round": 99}, "two rounds"),
    ],
)
def test_a_false_certificate_fails_even_in_a_sound_chain(done, forgery, complaint):
    def forged(entry):
        if not isinstance(entry.event, CertificatesIssued):
            return entry
        claims = tuple(
            c.model_copy(update=forgery) if c.gene == "C" else c for c in entry.event.certificates
        )
        return entry.model_copy(update={"event": CertificatesIssued(certificates=claims)})

    links = linked(Head(), [forged(entry) for _, entry in done.past().entries])
    assert complaint in verify_links(links).problems[0]
    assert "rewritten" in verify_links(links, done.verify().head).problems[-1]


@pytest.mark.parametrize("seed", range(60))
def test_the_checker_and_the_audits_agree(seed):
    before = np.random.default_rng(seed).integers(0, 2, (6 + seed // 2, 5))
    before[:4, 1:3] = [(0, 0), (1, 0), (0, 1), (1, 1)]
    rule = Rule((1, 2), 0b0010)
    outputs = outputs_of(rule, before)
    rows = enumerate(zip(before, outputs, strict=True))
    seen = [Observation(str(n), "".join(map(str, x)), f"{y}????") for n, (x, y) in rows]
    gaps = shortfalls(evidence_for(before, outputs), 0, rule)
    for audit, rivals in (
        ("add-one", add_one_rivals(gaps)),
        ("swap-one", swap_one_rivals(rule, gaps)),
    ):
        claim = Certificate.model_construct(
            gene="A",
            regulators=("B", "C"),
            table="0100",
            witnesses=tuple("0123"),
            audits=(audit,),
            fixed_after_round=0,
        )
        problems = list(audits.rivals(Table(Sets("ABCDE", seen, {}), claim, ErrorRates())))
        assert len(problems) == len(rivals)


def test_an_exported_log_verifies_alone_and_imports_whole(done, tmp_path, database):
    exported = tmp_path / "log.json"
    cli("export", done.path, "--log", "--out", exported)
    assert cli_json("verify", exported) == cli_json("verify", done.path)
    cli(
        "import",
        exported,
        tmp_path / "copy",
        *(["--database", *database.values()] if database else []),
    )
    with Campaign.open(tmp_path / "copy") as copy:
        assert (copy.history(), copy.verify()) == (done.history(), done.verify())
        assert copy.ask() == []
    document = json.loads(exported.read_text())
    exported.write_text(json.dumps(document | {"events": document["events"][:3]}))
    cli("verify", exported, ok=False)
    cli("import", exported, tmp_path / "short", ok=False)
    assert not (tmp_path / "short").exists()


def test_an_exported_certificate_verifies_alone(done, tmp_path):
    exported = tmp_path / "C.json"
    cli("export", done.path, "--certificate", "C", "--out", exported)
    assert cli_json("verify", exported)["certificates"] == 1
    assert "Errors: none.\nPossible regulators: all genes." in cli("verify", exported).stdout
    text = exported.read_text()
    exported.write_text(text.replace('"table": "0111"', '"table": "0110"'))
    assert "contradicts" in cli("verify", exported, ok=False).stderr
    exported.write_text(text.replace("are exact", "are perfect"))
    assert "altered" in cli("verify", exported, ok=False).stderr
    exported.write_text("[" * 100_000)
    assert "not an exported" in cli("verify", exported, ok=False).stderr
