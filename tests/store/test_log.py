"""One suite for every database."""

import json
import resource
import signal
import sqlite3

import pytest

from ableloop.agent import Campaign
from ableloop.logic import AbleloopError, InputError, random_network
from ableloop.store.chain import Head, linked
from ableloop.store.databases import ConflictError
from ableloop.store.events import CampaignStopped, Entry
from tests.helpers import answers, cli, filled, finish, process, read_rows, write_rows


def test_a_reopened_log_folds_to_the_same_state(tmp_path, database, small):
    with Campaign.create(tmp_path, small.genes, **database) as live:
        finish(live, small)
        live.retract("P1", "a test")
        with Campaign.open(tmp_path) as reopened:
            assert reopened.journal.current() == live.journal.current()
            assert reopened.verify().ok


def test_only_one_writer_gets_each_position(tmp_path, database, clock):
    with Campaign.create(tmp_path, ["A"], **database) as campaign:
        log, head = campaign.journal.log, campaign.journal.head
        entry = Entry(at=clock(), commit=2, event=CampaignStopped(reason="first"))
        log.append(head, linked(head, [entry]))
        with pytest.raises(ConflictError):
            log.append(head, linked(head, [entry, entry]))
        with pytest.raises(AbleloopError, match="removed or replaced"):
            log.append(Head(7, "x"), linked(Head(7, "x"), [entry]))
        assert [link.position for link in log.read()] == [1, 2]


def test_campaigns_in_one_database_stay_apart(tmp_path, database):
    with (
        Campaign.create(tmp_path / "a", ["A"], **database) as a,
        Campaign.create(tmp_path / "b", ["B"], **database) as b,
        a.journal.log.sole_agent(),
        b.journal.log.sole_agent(),
    ):
        assert (a.genes, b.genes) == (("A",), ("B",))


def test_there_is_one_agent_at_a_time(tmp_path, database):
    with Campaign.create(tmp_path, ["A"], **database) as one, Campaign.open(tmp_path) as other:
        with one.journal.log.sole_agent(), pytest.raises(AbleloopError, match="Another agent"):
            other.run()
        with other.journal.log.sole_agent():
            assert one.ask()


def test_eight_processes_telling_at_once_lose_and_double_nothing(tmp_path, database):
    network = random_network(12, seed=0)
    with Campaign.create(tmp_path / "c", network.genes, first_round=88, **database) as campaign:
        queries = campaign.ask(out=tmp_path / "sheet.csv")
        rows = filled(network, read_rows(tmp_path / "sheet.csv"))
        sheets = [write_rows(tmp_path / f"{n}.csv", rows[n::8] + rows[:3]) for n in range(8)]
        tellers = [process("tell", tmp_path / "c", sheet, "--json") for sheet in sheets]
        receipts = [json.loads(teller.communicate()[0])["receipt"] for teller in tellers]
        ids = sorted(query.id for query in queries)
        assert (
            sorted(r["id"] for x in receipts for r in x["rows"] if r["action"] == "recorded") == ids
        )
        assert (
            sorted(i for c in campaign.history() if c.kind == "recorded" for i in c.evidence) == ids
        )
        assert campaign.verify().ok


def test_a_full_disk_gives_a_clear_error_and_an_intact_log(tmp_path):
    network, folder = random_network(40, seed=0), tmp_path / "c"
    with Campaign.create(folder, network.genes, first_round=400) as campaign:
        queries = campaign.ask(out=tmp_path / "sheet.csv")
        campaign.tell(answers(network, queries[:20]))
        sheet = write_rows(
            tmp_path / "done.csv", filled(network, read_rows(tmp_path / "sheet.csv"))
        )
        head, size = campaign.verify().head, (folder / "campaign.db").stat().st_size

        def no_more_room():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size + 4096, size + 4096))

        teller = process("tell", folder, sheet, preexec_fn=no_more_room)
        _, error = teller.communicate()
        assert teller.returncode == 1
        assert "free space" in error
        assert "Traceback" not in error
        assert (campaign.verify().ok, campaign.verify().head) == (True, head)
        campaign.tell(sheet)
        assert campaign.status().observations == 400


def test_opening_never_creates_and_creating_never_overwrites(tmp_path, database):
    with pytest.raises(InputError, match="holds no campaign"):
        Campaign.open(tmp_path / "typo")
    assert not list(tmp_path.iterdir())
    Campaign.create(tmp_path, ["A"], **database).close()
    with pytest.raises(InputError, match="already holds"):
        Campaign.create(tmp_path, ["B"])


def test_a_later_format_is_refused_not_misread(tmp_path, clock):
    with Campaign.create(tmp_path, ["A"]) as campaign:
        entry = Entry(version=2, at=clock(), commit=2, event=CampaignStopped(reason=""))
        campaign.journal.log.append(campaign.journal.head, linked(campaign.journal.head, [entry]))
    assert "upgrade" in cli("status", tmp_path, ok=False).stderr


def test_a_file_that_is_no_database_is_explained(tmp_path):
    (tmp_path / "campaign.db").write_text("not a database" * 100)
    assert "not a database" in cli("status", tmp_path, ok=False).stderr
    (tmp_path / "campaign.db").unlink()
    sqlite3.connect(tmp_path / "campaign.db").close()
    Campaign.create(tmp_path, ["A"]).close()


def test_no_password_reaches_an_event_or_a_message(tmp_path, postgres):
    password = postgres.partition("@")[0].rpartition(":")[2]
    options = {"oracle_options": {"token": "hunter2"}}
    with Campaign.create(tmp_path / "c", ["A"], database=postgres, **options) as campaign:
        campaign.export_log(tmp_path / "log.json")
    assert not any(
        secret in (tmp_path / "log.json").read_text() for secret in (password, "hunter2")
    )
    assert (tmp_path / "c" / "campaign.toml").stat().st_mode & 0o077 == 0
    with pytest.raises(AbleloopError) as refusal:
        Campaign.create(
            tmp_path / "d", ["A"], database=postgres.replace(password, "hunter2") + "_no"
        )
    assert "hunter2" not in str(refusal.value)
    assert not (tmp_path / "d").exists()
