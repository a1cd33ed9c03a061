"""Outages, changed clocks, damaged files and Windows' ways."""

import os
import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import PureWindowsPath
from threading import Thread

import pytest
from sqlalchemy import make_url

from ableloop.agent import Agent, Campaign, alarm
from ableloop.logic import AbleloopError
from ableloop.store.databases import sqlite_uri
from tests.agent.test_loop import Flaky
from tests.helpers import cli, cli_json, filled, process, read_rows, wait_for, write_rows

QUICK = {"poll_interval": "0.05s", "oracle_options": {"settle_seconds": 0}}


class Cable:
    """A loopback relay to the test database that can be unplugged."""

    def __init__(self, url):
        self.server, self.listener = make_url(url), socket.create_server(("127.0.0.1", 0))
        relayed = self.server.set(host="127.0.0.1", port=self.listener.getsockname()[1])
        self.url = relayed.render_as_string(hide_password=False)
        self.plugged, self.pairs = True, []
        Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while near := self.listener.accept()[0]:
                if not self.plugged:
                    near.close()
                    continue
                far = socket.create_connection((self.server.host, self.server.port or 5432))
                self.pairs.append((near, far))
                for ends in (near, far), (far, near):
                    Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    def unplug(self, server_notices=True):
        self.plugged = False
        for end in (end for pair in self.pairs for end in pair[: 1 + server_notices]):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def cable(postgres):
    cable = Cable(postgres)
    with cable.listener:
        yield cable
        cable.unplug()


@contextmanager
def running(campaign):
    agent = Agent(campaign)
    with ThreadPoolExecutor() as threads:
        outcome = threads.submit(agent.run)
        try:
            wait_for((campaign.path / "outbox" / "round-001.csv").exists)
            yield outcome
        finally:
            agent.stop()


def send_results(folder, network):
    rows = filled(network, read_rows(folder / "outbox" / "round-001.csv"))
    write_rows(folder / "results.csv", rows).rename(folder / "inbox" / "results.csv")
    return len(rows)


@pytest.mark.parametrize("server_notices", [True, False])
def test_an_outage_is_waited_out_and_the_lock_taken_again(
    tmp_path, small, cable, caplog, server_notices
):
    with (
        Campaign.create(tmp_path, small.genes, database=cable.url, **QUICK) as campaign,
        running(campaign) as outcome,
    ):
        cable.unplug(server_notices)
        wait_for(lambda: "waiting for its database" in caplog.text, 10)
        sent, cable.plugged = send_results(tmp_path, small), True
        wait_for((tmp_path / "inbox" / "done" / "results.csv").exists, 30)
        assert campaign.status().observations == sent
        assert "Another agent" in cli("run", tmp_path, ok=False).stderr
    assert outcome.result() is None
    assert caplog.text.count("waiting for its database") == 1


def test_an_agent_that_was_replaced_during_an_outage_stops(tmp_path, small, cable, postgres):
    with Campaign.create(tmp_path, small.genes, database=cable.url, **QUICK) as campaign:
        text = (tmp_path / "campaign.toml").read_text()
        (tmp_path / "other").mkdir()
        (tmp_path / "other" / "campaign.toml").write_text(text.replace(cable.url, postgres))
        with running(campaign) as outcome, Campaign.open(tmp_path / "other") as other:
            cable.unplug()
            time.sleep(0.3)
            with other.journal.log.sole_agent():
                cable.plugged = True
                with pytest.raises(AbleloopError, match="Another agent"):
                    outcome.result(10)


@pytest.mark.parametrize("days", [-1, 10_000])
def test_ticks_go_on_when_the_clock_is_changed(tmp_path, small, monkeypatch, days):
    class Changed(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(days=days)

    with Campaign.create(tmp_path, small.genes, **QUICK) as campaign, running(campaign):
        monkeypatch.setattr("apscheduler.schedulers.base.datetime", Changed)
        monkeypatch.setattr(alarm, "datetime", Changed)
        time.sleep(0.2)
        sent = send_results(tmp_path, small)
        wait_for((tmp_path / "inbox" / "done" / "results.csv").exists, 30)
        assert campaign.status().observations == sent


def test_a_retry_does_not_wait_for_a_clock_that_was_set_back(tmp_path, small, clock):
    with Campaign.create(tmp_path, small.genes, clock=clock) as campaign:
        campaign.oracle = Flaky(small, failures=1)
        Agent(campaign).tick()
        clock.advance(hours=-1)
        Agent(campaign).tick()
        assert campaign.status().observations > 0


@pytest.mark.parametrize("slip", [b"budget = \n", b'note = "open\n', b"# \xb5M\n", b"[oracle]\n"])
def test_a_slip_in_the_settings_blocks_no_reading(tmp_path, database, slip):
    Campaign.create(tmp_path, ["A"], **database).close()
    (path := tmp_path / "campaign.toml").write_bytes(slip + path.read_bytes())
    assert list(cli_json("status", tmp_path)["genes"]) == ["A"]
    assert "Verified 1 events" in cli("verify", tmp_path).stdout
    assert len(cli_json("history", tmp_path)["changes"]) == 1
    cli("export", tmp_path, "--out", tmp_path / "model.bnet")


def test_settings_saved_as_utf_16_still_lead_to_the_server(tmp_path, postgres):
    Campaign.create(tmp_path, ["A"], database=postgres).close()
    (path := tmp_path / "campaign.toml").write_bytes(path.read_text().encode("utf-16"))
    assert list(cli_json("status", tmp_path)["genes"]) == ["A"]


@pytest.mark.parametrize("kept", [50, 4096, 9000])
def test_a_truncated_database_is_called_damaged(tmp_path, kept):
    Campaign.create(tmp_path, ["A"]).close()
    os.truncate(tmp_path / "campaign.db", kept)
    assert "is damaged" in cli("status", tmp_path, ok=False).stderr


def test_sqlite_takes_the_uri_of_a_windows_share(tmp_path):
    assert sqlite_uri(PureWindowsPath(r"\\nas\lab\a #1\c.db")) == "file:////nas/lab/a%20%231/c.db"
    assert sqlite_uri(PureWindowsPath(r"C:\lab\c.db")) == "file:///C:/lab/c.db"
    share = PureWindowsPath(f"/{tmp_path}/c.db")  # two slashes mean the root here
    with closing(sqlite3.connect(sqlite_uri(share), uri=True)):
        assert (tmp_path / "c.db").exists()


def test_output_survives_a_windows_code_page(tmp_path):
    Campaign.create(tmp_path, ["TGFβ"]).close()
    with process("status", tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"}) as status:
        assert r"TGF\u03b2" in status.communicate()[0]
    assert status.returncode == 0
