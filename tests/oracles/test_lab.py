import os
import time
from pathlib import Path

import openpyxl
import pytest

from ableloop.agent import Agent, Campaign
from ableloop.logic import parse_bnet
from ableloop.oracles.inbox import Inbox
from tests.helpers import filled, read_rows, write_rows


@pytest.fixture
def lab(tmp_path, small):
    with Campaign.create(tmp_path, small.genes, oracle_options={"settle_seconds": 0}) as campaign:
        agent = Agent(campaign)
        agent.tick()
        yield agent, filled(small, read_rows(tmp_path / "outbox" / "round-001.csv"))


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_results_come_in_and_the_next_sheet_goes_out(lab, tmp_path):
    agent, rows = lab
    (tmp_path / "outbox" / "round-001.csv").unlink()
    for part in rows[:5], rows[5:]:
        write_rows(tmp_path / "inbox" / "results.csv", part)
        agent.tick()
    assert agent.campaign.status().observations == len(rows)
    assert names(tmp_path / "outbox") == ["round-002.csv"], (
        "a sheet that was taken is not issued again"
    )
    assert names(tmp_path / "inbox" / "done")[::2] == ["results-2.csv", "results.csv"]


def test_a_bad_file_is_set_aside_with_its_problems(lab, tmp_path):
    agent, rows = lab
    write_rows(tmp_path / "inbox" / "bad.csv", [*rows[1:], rows[0] | {"after:A": "maybe"}])
    (tmp_path / "inbox" / "photo.png").write_bytes(bytes(range(256)))
    agent.tick()
    assert agent.campaign.status().observations == 0
    assert "'maybe'" in (tmp_path / "inbox" / "refused" / "bad.csv.log").read_text()
    assert names(tmp_path / "inbox") == ["refused"]


def test_a_file_that_is_still_being_written_is_left(lab, tmp_path):
    agent, rows = lab
    inbox = tmp_path / "inbox"
    write_rows(inbox / "upload.csv.part", rows)
    write_rows(inbox / "edited.csv", rows)
    (inbox / ".~lock.edited.csv#").touch()
    with write_rows(inbox / "open.csv", rows[:3]).open("a"):
        agent.tick()
        assert agent.campaign.status().observations == 0
    agent.tick()
    assert agent.campaign.status().observations == 3


def test_a_file_must_have_been_still_for_a_while(tmp_path, small):
    with Campaign.create(tmp_path, small.genes, oracle_options={"settle_seconds": 1.5}) as campaign:
        (agent := Agent(campaign)).tick()
        write_rows(
            tmp_path / "inbox" / "r.csv",
            filled(small, read_rows(tmp_path / "outbox" / "round-001.csv")),
        )
        assert not agent.tick()
        time.sleep(1.6)
        assert agent.tick()


def test_names_that_spreadsheets_mangle_come_back_as_themselves(tmp_path):
    network = parse_bnet('"=SUM(1)", MARCH1\nMARCH1, !"=SUM(1)"\n"+β,1", "+β,1"')
    with Campaign.create(tmp_path / "c", network.genes) as campaign:
        while campaign.ask(out=tmp_path / "sheet.xlsx"):
            book = openpyxl.load_workbook(tmp_path / "sheet.xlsx")
            assert not any(str(cell.value)[0] in "=+-@" for row in book.active for cell in row)
            header, *cells = book.active.values
            rows = filled(network, [dict(zip(header, row, strict=True)) for row in cells])
            book.active.delete_rows(2, len(rows))
            for row in rows:
                book.active.append(list(row.values()))
            book.save(tmp_path / "sheet.xlsx")
            campaign.tell(tmp_path / "sheet.xlsx")
        genes = campaign.status().genes
    assert tuple(genes) == network.genes
    assert (genes["=SUM(1)"].rule, genes["MARCH1"].regulators) == ("MARCH1", ["=SUM(1)"])


@pytest.mark.parametrize(
    ("name", "filed"),
    [
        (os.fsdecode(b"r\xe9sultats.csv"), "r_sultats.csv"),
        ("two\nlines.csv", "two_lines.csv"),
        ("x" * 240 + ".csv", "x" * 196 + ".csv"),
        ("é" * 125 + ".csv", "é" * 98 + ".csv"),
        ("done", "done"),
        ("refused", "refused"),
    ],
    ids=range(6),
)
def test_any_name_will_do(lab, tmp_path, name, filed):
    agent, rows = lab
    write_rows(tmp_path / "inbox" / name, rows)
    (tmp_path / "inbox" / "a.txt").write_text("no table")
    agent.tick()
    agent.tick()
    assert agent.campaign.status().observations == len(rows)
    assert (tmp_path / "outbox" / "round-002.csv").exists()
    assert names(tmp_path / "inbox") == ["done", "refused"]
    assert names(tmp_path / "inbox" / "done")[0] in (filed, f"{filed}-2")


def test_a_file_that_cannot_be_moved_yet_holds_nothing_up(lab, tmp_path, monkeypatch, caplog):
    def in_use(path, target):
        raise PermissionError("in use")

    agent, rows = lab
    write_rows(tmp_path / "inbox" / "r.csv", rows)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", in_use)
        agent.tick()
        agent.tick()
    assert (agent.campaign.status().rounds, caplog.text.count("cannot be moved")) == (2, 1)
    agent.tick()
    assert names(tmp_path / "inbox" / "done") == ["r.csv", "r.csv.log"]


def test_settling_ignores_a_clock_that_is_set_back(tmp_path, monkeypatch):
    inbox = Inbox(tmp_path, settle_seconds=0.3)
    (tmp_path / "r.csv").write_text("id")
    assert inbox.finished() == []
    monkeypatch.setattr(time, "time", lambda: 0.0)
    time.sleep(0.3)
    assert [file.path.name for file in inbox.finished()] == ["r.csv"]
