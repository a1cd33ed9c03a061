import numpy as np

from ableloop.agent import replayed
from ableloop.logic import compare, parse_bnet, random_network, read_table
from ableloop.logic.records.observations import values_of
from tests.helpers import all_states, cli, cli_json, outputs_of, write_table


def replay(tmp_path, network, before, after=None, **settings):
    after = network.step(before) if after is None else after
    table = write_table(tmp_path / "table.csv", network.genes, before, after)
    with replayed(tmp_path / "c", table, **settings) as campaign:
        report = campaign.run()
        recorded = {(row.before, row.after) for row in read_table(table).rows}
        used = campaign.journal.current().observations.values()
        assert {(seen.before, seen.after) for seen in used} <= recorded
        assert campaign.verify().ok
    return report


def test_the_mammalian_table_certifies_from_a_quarter_of_its_rows(shared, tmp_path):
    with replayed(tmp_path, shared / "replay" / "mammalian.csv") as campaign:
        report = campaign.run()
    rows = read_table(shared / "replay" / "mammalian.csv").rows
    before, after = (
        values_of([getattr(row, part) for row in rows], 10) for part in ("before", "after")
    )
    assert (report.stop_reason, len(rows)) == ("all certified", 1024)
    assert report.observations <= 250
    assert (after == np.array([outputs_of(rule, before) for rule in report.rules()]).T).all()


def test_asynchronous_data_is_conflicting(shared, tmp_path):
    report = cli_json(
        "run", tmp_path, "--replay", shared / "replay" / "toy_asynchronous_example.csv"
    )
    assert report["stop_reason"] == "conflicting"


def test_a_small_complete_table_certifies(tmp_path):
    network = parse_bnet("A, !C\nB, A\nC, B")
    assert replay(tmp_path, network, all_states(3)).stop_reason == "all certified"


def test_a_large_table_is_used_sparingly(tmp_path):
    network = random_network(20, seed=0)
    report = replay(tmp_path, network, np.random.default_rng(0).integers(0, 2, (3000, 20)))
    assert (report.stop_reason, compare(report, network).inexact) == ("all certified", [])
    assert report.observations < 300


def test_what_the_table_cannot_settle_ends_blocked(tmp_path, small):
    states = all_states(6)
    report = replay(tmp_path, small, states[~(states[:, 0] & states[:, 1]).astype(bool)])
    assert report.stop_reason == "blocked"
    assert (report.genes["C"].blocked, report.genes["C"].missing_rows) == (True, [3])


def test_no_certificate_stands_against_a_row_that_was_never_picked(tmp_path):
    network = random_network(14, 2, seed=0)
    before = np.random.default_rng(0).integers(0, 2, (2000, 14))
    after = network.step(before)
    after[1234, 3] ^= 1
    report = replay(tmp_path, network, before, after)
    assert report.genes["G3"].status != "certified"
    assert report.counts()["certified"] == 13


def test_a_declared_time_series_stands_on_the_certificate(tmp_path):
    (tmp_path / "series.csv").write_text("time,A,B\n0,0,0\n1,1,0\n2,1,1\n3,0,1\n4,0,0\n")
    assert (
        "--time-series"
        in cli("run", tmp_path / "c", "--replay", tmp_path / "series.csv", ok=False).stderr
    )
    assert not (tmp_path / "c").exists()
    with replayed(tmp_path / "c", tmp_path / "series.csv", time_series=True) as campaign:
        assert campaign.run().genes["A"].rule == "!B"
        assert "time series" in campaign.certificates()["A"].assumptions[-1]


def test_no_row_of_a_noisy_table_votes_twice(tmp_path):
    network, rng = random_network(6, 2, seed=0), np.random.default_rng(0)
    before = rng.integers(0, 2, (100, 6))
    after = network.step(before) ^ (rng.random(before.shape) < 0.05)
    table = write_table(tmp_path / "table.csv", network.genes, before, after)
    with replayed(tmp_path / "c", table, noise=0.05) as campaign:
        report, state = campaign.run(), campaign.journal.current()
    rows = [request.record for request in state.requests.values()] + list(state.unrequested)
    assert report.observations == len(rows) == len(set(rows)) <= 100
