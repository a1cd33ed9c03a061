import signal

import pytest

from ableloop.agent import Agent, Campaign
from ableloop.logic import InputError, random_network
from ableloop.oracles import Delivery, Simulator
from benchmarks.crashes import survive_kills
from tests.helpers import cli, cli_json, filled, process, read_rows, wait_for, write_rows


class Flaky(Simulator):
    def __init__(self, network, failures):
        super().__init__(network)
        self.failures, self.submitted = failures, []

    def submit(self, queries):
        if self.failures:
            self.failures -= 1
            raise ConnectionError("no route to https://robot:hunter2@lab/run?token=hunter2")
        self.submitted += [query.id for query in queries]


def test_a_failure_is_recorded_and_retried_with_back_off(tmp_path, small, clock):
    with Campaign.create(tmp_path, small.genes, clock=clock) as campaign:
        campaign.oracle, started = Flaky(small, failures=4), clock()
        for _ in range(60):
            Agent(campaign).tick()  # a new agent each time: the back-off is in the log
            clock.advance(seconds=1)
        failures = [change for change in campaign.history() if change.kind == "oracle failed"]
        assert [(change.at - started).seconds for change in failures] == [0, 2, 6, 14]
        assert "ConnectionError" in failures[0].text
        assert "hunter2" not in failures[0].text
        report = campaign.status()
        assert report.stop_reason == "all certified"
        assert (
            len(set(campaign.oracle.submitted))
            == len(campaign.oracle.submitted)
            == report.observations
        )


def test_nonsense_from_an_oracle_is_a_failure_not_a_result(tmp_path, small):
    class Confused(Simulator):
        def collect(self, pending):
            return [Delivery({query.id: {"A": "high"} for query in pending})]

    with Campaign.create(tmp_path, small.genes) as campaign:
        campaign.oracle = Confused(small)
        (agent := Agent(campaign)).tick()
        agent.tick()
        assert (campaign.history()[-1].kind, campaign.status().observations) == ("oracle failed", 0)


def test_an_oracle_for_other_genes_is_refused(tmp_path, small):
    with (
        Campaign.create(tmp_path, small.genes) as campaign,
        pytest.raises(InputError, match="genes"),
    ):
        campaign.run(Simulator(random_network(3)))


def test_an_error_in_a_tick_reaches_the_caller(tmp_path, small):
    with Campaign.create(tmp_path, small.genes) as campaign, pytest.raises(ZeroDivisionError):
        campaign.run(Simulator(small), progress=lambda report: 1 / 0)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_commands_work_beside_a_running_agent_which_stops_cleanly(tmp_path, small, stop):
    Campaign.create(tmp_path, small.genes, poll_interval="0.05s").close()
    with process("run", tmp_path) as agent:
        try:
            wait_for((tmp_path / "outbox" / "round-001.csv").exists)
            assert "Another agent" in cli("run", tmp_path, ok=False).stderr
            cli("ask", tmp_path, "--out", tmp_path / "sheet.csv")
            rows = filled(small, read_rows(tmp_path / "sheet.csv"))
            cli("tell", tmp_path, write_rows(tmp_path / "sheet.csv", rows))
            wait_for((tmp_path / "outbox" / "round-002.csv").exists)
            assert cli_json("status", tmp_path)["observations"] == len(rows)
        finally:
            agent.send_signal(stop)
        _, error = agent.communicate(timeout=30)
    assert (agent.returncode, "Traceback" in error) == (0, False)
    cli("verify", tmp_path)


def test_kills_lose_nothing_and_change_nothing(tmp_path):
    outcome = survive_kills(tmp_path, kills=6, seed=0)
    assert outcome.kills >= 6
    assert (outcome.lost, outcome.issued_twice, outcome.diverged, outcome.unverified) == (
        0,
        0,
        0,
        0,
    )
