import os
import signal
import subprocess
import sys
from collections import Counter

import pytest

from ableloop.agent import Campaign
from ableloop.logic import InputError, compare
from ableloop.oracles import PyLabRobot
from ableloop.oracles.contract import OracleContract
from tests.agent.test_reagents import reagents_for
from tests.helpers import ROOT
from tests.oracles.workcell import NETWORK, OPTIONS, REAGENTS, actions


@pytest.fixture(autouse=True)
def _own_devices(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKCELL_ACTIONS", str(tmp_path / "actions.txt"))


def start(folder, **settings):
    robot = {"oracle": "ableloop.oracles:PyLabRobot", "oracle_options": OPTIONS}
    usual = {"reagents": REAGENTS, "thresholds": 1.0, "poll_interval": "0.1s"}
    return Campaign.create(folder, NETWORK.genes, **robot | usual | settings)


def collected(oracle, queries):
    """What there is once the robot has had its turn."""
    for _ in oracle.collect(queries):
        pass
    oracle.wait()
    return {name: one for batch in oracle.collect(queries) for name, one in batch.results.items()}


class TestPyLabRobot(OracleContract):
    def setup_method(self):
        self.opened = []

    def teardown_method(self):
        self.work(None)

    def open(self, folder):
        if not self.opened:
            start(folder).close()
        self.opened.append(PyLabRobot(NETWORK.genes, folder, **OPTIONS))
        return self.opened[-1]

    def work(self, oracle):
        for opened in self.opened:
            opened.wait()


def test_no_well_is_pipetted_twice_however_the_agent_is_killed(tmp_path):
    """It is killed in the second well, then before touching the fourth, and then while reading."""
    start(tmp_path).close()
    script = "import sys, ableloop.agent as agent; agent.Campaign.open(sys.argv[1]).run()"
    for moment in "dispense 3", "tip 6", "read 1":
        environment = os.environ | {"WORKCELL_KILL": moment}
        command = [sys.executable, "-c", script, tmp_path]
        done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, timeout=120)
        assert done.returncode == -signal.SIGKILL, done.stderr
    with Campaign.open(tmp_path) as campaign:
        report, state = campaign.run(), campaign.journal.current()
    assert report.stop_reason == "all certified"
    assert not compare(report, NETWORK).inexact
    assert state.closed == {"Q0002": "failed"}
    assert "Q0002-2" in state.observations
    asked = Counter(
        (well.plate, f"{well.well[0]}{int(well.well[1:])}", f"{'AB'[int(value)]}{gene}", "2.0")
        for well in state.requests.values()
        for gene, value in enumerate(well.before[: 1 if well.id == "Q0002" else 2], 1)
    )
    assert Counter(actions("dispense")) == asked
    assert len(set(actions("tip"))) == len(actions("tip"))


def test_a_plate_is_read_only_after_its_incubation(tmp_path):
    with start(tmp_path, budget=2) as campaign:
        queries = campaign.ask()
    slow = PyLabRobot(NETWORK.genes, tmp_path, **OPTIONS | {"incubation_seconds": 3600})
    slow.submit(queries)
    assert collected(slow, queries) == {}
    assert (len(actions("dispense")), actions("read")) == (4, [])
    assert len(collected(PyLabRobot(NETWORK.genes, tmp_path, **OPTIONS), queries)) == 2


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"nanolitres": 50}, "moves 500 to"),
        ({"nanolitres": 190_000}, "but has room for 360,000"),
        ({"plate": "S2"}, "no plate named 'S2'"),
        ({}, "tips have run out"),
    ],
)
def test_a_fault_is_reported_and_spoils_no_well(tmp_path, change, complaint):
    reagents = reagents_for(NETWORK.genes, **{"nanolitres": 2000} | change)
    with start(tmp_path, budget=1, reagents=reagents) as campaign:
        queries, oracle = campaign.ask(), campaign.oracle
        used = tmp_path / "robot/used-tips.txt"
        used.write_text(
            "\n".join(f"rack_tipspot_{r}{c + 1}" for r in "ABCDEFGH" for c in range(12))
        )
        oracle.submit(queries)
        with pytest.raises(InputError, match=complaint):
            collected(oracle, queries)
        oracle.wait()
        assert not actions("dispense")
        used.unlink()
        campaign.configure(reagents=REAGENTS)
        oracle.submit(queries)
        oracle.wait()
        assert set(collected(oracle, queries)["Q0001"]) == {"A", "B"}
