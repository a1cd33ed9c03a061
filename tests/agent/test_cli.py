import re
from typing import get_args

import pytest

from ableloop.agent import Campaign
from ableloop.logic import read_bnet
from ableloop.logic.equivalence import equivalent
from ableloop.logic.records.claims import Audit
from ableloop.logic.records.wording import PURPOSES
from tests.helpers import answers, cli, cli_json


@pytest.fixture
def example(tmp_path):
    cli("example", "cell-cycle", tmp_path / "example")
    return tmp_path / "example"


def test_the_demo_shows_progress_a_table_and_the_comparison():
    result = cli("demo")
    assert "pending" in result.stderr
    assert "CycE    certified  E2F & !Rb" in result.stdout
    assert "10 of 10 rules are exact" in result.stdout


def test_run_status_and_export_agree(example, tmp_path):
    folder, model = tmp_path / "c", example / "model.bnet"
    report = cli_json("run", folder, "--simulate", model, "--seed", 3)
    assert cli_json("run", folder) == cli_json("run", folder, "--simulate", model) == report
    assert report.pop("comparison")["exact"] == 10
    assert cli_json("status", folder) == report
    cli("export", folder, "--out", tmp_path / "found.bnet")
    assert all(
        map(
            equivalent, read_bnet(tmp_path / "found.bnet").expressions, read_bnet(model).expressions
        )
    )
    assert "another `seed`" in cli("run", folder, "--seed", 4, ok=False).stderr
    model.write_text("A, A")
    assert "another model or table" in cli("run", folder, "--simulate", model, ok=False).stderr


def test_an_export_marks_what_is_not_certified(example, tmp_path):
    shown = cli("run", tmp_path / "c", "--simulate", example / "model.bnet", "--budget", 40).stdout
    assert "budget exhausted" in shown
    assert "Wrong certificates: none" in shown
    cli("export", tmp_path / "c", "--out", tmp_path / "found.bnet")
    assert "# CycA: NOT CERTIFIED" in (tmp_path / "found.bnet").read_text()


def test_status_says_in_words_what_each_gene_needs(example, tmp_path):
    cli("run", tmp_path / "c", "--simulate", example / "model.bnet", "--budget", 100)
    shown = cli("status", tmp_path / "c", "--at", "round:2").stdout
    assert re.search(r" unique .* about \d+0 more wells to (rule out|show|test) ", shown)
    assert re.search(r" open .* wells with (\w+=[01] ?)+, and \d+ more rows of its truth", shown)
    assert PURPOSES.keys() == set(get_args(Audit))


def test_fit_reads_a_table_and_accounts_for_its_rows(example):
    table = example / "observations.csv"
    table.write_text("My screen\n" + table.read_text())
    shown = cli("fit", table)
    assert "Skipped line 1: above the header" in shown.stderr
    assert "Only a campaign can rule out further regulators" in shown.stdout
    report = cli_json("fit", table)
    assert (report["observations"], report["genes"]["CycB"]["rule"]) == (200, "!Cdc20 & !Cdh1")


def test_rows_that_are_skipped_for_one_reason_share_a_line(tmp_path):
    cli("init", tmp_path / "c", "--genes", "A,B")
    cli("ask", tmp_path / "c", "--out", sheet := tmp_path / "sheet.csv")
    shown = cli("tell", tmp_path / "c", sheet).stdout
    assert "line 2 Q0001, line 3 Q0002" in shown and shown.count("no read-out yet") == 1


def test_status_shows_any_past_state(tmp_path, small, clock):
    with Campaign.create(tmp_path, small.genes, clock=clock) as campaign:
        past = []
        while queries := campaign.ask():
            clock.advance(days=1)
            campaign.tell(answers(small, queries))
            past.append((campaign.journal.head.position, campaign.status().model_dump()))
    for number, (event, report) in enumerate(past, 1):
        assert cli_json("status", tmp_path, "--at", event) == report
        assert cli_json("status", tmp_path, "--at", f"round:{number}") == report
        assert (
            cli_json("status", tmp_path, "--at", f"2027-01-{4 + number:02}")["genes"]
            == report["genes"]
        )
    for moment in "0", "9999", "round:99", "2020-01-01", "yesterday":
        cli("status", tmp_path, "--at", moment, ok=False)


def test_names_are_never_taken_for_markup(tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    cli("init", tmp_path, "--genes", "[bold]A[/x], :smile:")
    shown = cli("status", tmp_path).stdout
    assert "[bold]A[/x]" in shown
    assert ":smile:" in shown


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("status nowhere", "holds no campaign"),
        ("run new --simulate absent.bnet", "absent.bnet: No such file"),
        ("run new --simulate bad.bnet", "bad.bnet, line 2"),
        ("fit bad.csv", "bad.csv, line 2: after:A is 'x'"),
        ("fit .", "directory"),
        ("init new --genes A,A", "twice"),
        ("init new --config bad.bnet", "not valid TOML"),
        ("init lab --genes A", "already holds"),
        ("example nothing new", "cell-cycle"),
        ("export lab --out model.doc", ".bnet"),
        ("export lab --certificate A --out a.json", "no certificate"),
        ("ask lab --out new/sheet.csv", "no folder"),
        ("history lab Z", "not a gene"),
        ("retract lab Q0001 --reason oops", "not an id"),
    ],
)
def test_failure_is_one_message_and_changes_nothing(tmp_path, monkeypatch, command, complaint):
    monkeypatch.chdir(tmp_path)
    cli("init", "lab", "--genes", "A,B")
    (tmp_path / "bad.bnet").write_text("A, B\nB, A &")
    (tmp_path / "bad.csv").write_text("before:A,after:A\n0,x\n")
    files = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    assert complaint in cli(*command.split(), ok=False).stderr
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == files
