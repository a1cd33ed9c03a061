"""Campaigns that read levels."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from ableloop.agent import Campaign, replayed, simulated
from ableloop.logic import InputError, compare
from tests.helpers import all_states, answers, cli, cli_json, read_rows, write_rows, write_table

CASES = Path(__file__).parents[1] / "logic" / "cases" / "levels"


def levels(network, queries, off, on, deviation, rng):
    return {
        name: {gene: rng.normal(on if value else off, deviation) for gene, value in row.items()}
        for name, row in answers(network, queries).items()
    }


@pytest.mark.parametrize("readout", [None, "ct"])
def test_overlapping_levels_on_uneven_plates_are_certified_but_not_as_exact(
    tmp_path, small, readout
):
    flaws = {"sigma": 0.5, "plate_offsets": 0.7, "gene_offsets": 0.2, "drift": 0.1, "baselines": 1}
    with simulated(tmp_path, small, oracle_options=flaws, readout=readout) as campaign:
        report, state = campaign.run(), campaign.journal.current()
        assert (report.stop_reason, compare(report, small).inexact) == ("all certified", [])
        assert all(issued.noise > 0 for issued in campaign.certificates().values())
        wells = state.requests.values()
        controls = Counter(well.plate for well in wells if well.role == "control")
        assert controls == dict.fromkeys({well.plate for well in wells}, 2)
        assert campaign.verify().ok
        head = campaign.head
    with Campaign.open(tmp_path) as reopened:
        assert (reopened.ask(), reopened.head, reopened.status()) == ([], head, report)
    assert "noise = 0.0" in (tmp_path / "campaign.toml").read_text()
    counts = [gene.read_outs for gene in report.genes.values()]
    assert all(0.8 * one.read < one.used <= one.read == report.observations for one in counts)


def test_exact_certificates_fall_when_levels_come_to_overlap(tmp_path, small):
    rng = np.random.default_rng(0)
    with Campaign.create(tmp_path / "c", small.genes, thresholds=500) as campaign:
        while queries := campaign.ask():
            campaign.tell(levels(small, queries, 200, 800, 10, rng))
        assert {issued.noise for issued in campaign.certificates().values()} == {0}
        states = all_states(6)
        after = 200 + 600 * small.step(states).astype(int) + rng.uniform(-290, 290, states.shape)
        campaign.tell(write_table(tmp_path / "t.csv", small.genes, states, after))
        assert all(issued.noise for issued in campaign.certificates().values())
        campaign.configure(budget=400)
        while queries := campaign.ask():
            campaign.tell(levels(small, queries, 200, 800, 10, rng))
        assert (campaign.status().stop_reason, campaign.status().noise > 0) == (
            "all certified",
            True,
        )
        assert campaign.verify().ok


def test_a_campaign_stops_to_ask_about_ct_values_and_then_goes_on(tmp_path, small):
    rng = np.random.default_rng(0)
    with Campaign.create(tmp_path, small.genes) as campaign:
        campaign.tell(levels(small, campaign.ask(), 33, 21, 0.5, rng))
        report = campaign.status()
        assert (report.stop_reason, campaign.ask()) == ("needs attention", [])
        assert all(g.rule is None and "Ct values" in g.note for g in report.genes.values())
        campaign.configure(readout="ct")
        while queries := campaign.ask():
            assert sum(query.role == "control" for query in queries) == 2
            campaign.tell(levels(small, queries, 33, 21, 0.5, rng))
        report = campaign.status()
        assert (report.stop_reason, compare(report, small).inexact) == ("all certified", [])
        assert campaign.verify().ok


def test_a_campaign_that_discards_a_gene_has_not_finished(tmp_path, small):
    rng = np.random.default_rng(0)
    with Campaign.create(tmp_path, small.genes) as campaign:
        while queries := campaign.ask():
            read = answers(small, queries).items()
            campaign.tell({name: row | {"F": rng.normal(500, 20)} for name, row in read})
        report = campaign.status()
    assert (report.stop_reason, report.genes["F"].read_outs.used) == ("needs attention", 0)
    assert report.genes["A"].read_outs.used == report.genes["F"].read_outs.read


def test_a_small_shift_that_replicates_bear_out(tmp_path):
    with Campaign.create(tmp_path, ["A", "B"], kind="endpoint", searches=2) as campaign:
        campaign.tell(CASES / "small-shift.csv")
        gene = campaign.status().genes["B"]
    assert (gene.rule, gene.read_outs.read, gene.read_outs.used >= 15) == ("A", 20, True)


def test_a_replay_keeps_the_direction_and_the_plates_of_its_table(tmp_path):
    rows = [
        {name: float(x) - 8 * (at // 16) * name.startswith("after") for name, x in row.items()}
        | {"plate": f"P{1 + at // 16}"}
        for at, row in enumerate(read_rows(CASES / "ct.csv"))
    ]
    with replayed(tmp_path / "c", write_rows(tmp_path / "t.csv", rows), readout="ct") as campaign:
        report = campaign.run()
        assert (report.stop_reason, report.genes["B"].rule) == ("all certified", "A & !C")
        assert campaign.verify().ok


def test_a_qpcr_file_is_normalised_to_a_reference_that_is_no_gene_of_the_campaign(tmp_path):
    settings = {"readout": "ct", "reference_genes": ["GAPDH"]}
    with Campaign.create(tmp_path / "c", ["A", "B"], **settings) as campaign:
        queries = campaign.ask()
        rows = [
            {"Sample Name": query.id, "Target Name": target, "CT": cycle + at}
            for at, query in enumerate(queries)
            for target, cycle in (("A", 25.5), ("GAPDH", 17.5))
        ]
        with pytest.raises(InputError, match="GAPDH has no levels"):
            campaign.tell(write_rows(tmp_path / "t.csv", rows[::2]))
        campaign.tell(write_rows(tmp_path / "t.csv", rows))
        seen = campaign.journal.current().observations.values()
        assert [one.raw_after for one in seen] == [{0: 8.0}] * len(queries)


def test_tell_takes_a_file_as_ct_values(tmp_path):
    cli("init", tmp_path, "--genes", "A,B,C,D")
    refused = cli("tell", tmp_path, CASES / "ct.csv", "--readout", "inverse", ok=False)
    assert "Set it in campaign.toml" in refused.output
    cli("tell", tmp_path, CASES / "ct.csv", "--readout", "ct")
    assert cli_json("status", tmp_path)["genes"]["B"]["rule"] == "A & !C"
    cli("tell", tmp_path, CASES / "log-normal.csv")
    gene = cli_json("status", tmp_path)["genes"]["B"]
    assert (gene["rule"], gene["threshold"]["origin"]) == (None, "direction disputed")


def test_the_control_of_an_endpoint_campaign_is_the_unperturbed_well(tmp_path):
    with Campaign.create(tmp_path, ["A", "B", "C"], kind="endpoint", readout="level") as campaign:
        assert [query.held for query in campaign.ask() if query.role == "control"] == [{}, {}]


def test_a_rehearsal_with_levels(tmp_path):
    (model := tmp_path / "m.bnet").write_text("A, !B\nB, A\nC, A & B\n")
    outcome = cli_json("rehearse", model, "--sigma", 0.4, "--plate-offsets", 0.5, "--runs", 1)
    assert (outcome["stop_reasons"], outcome["exact_runs"]) == ({"all certified": 1}, 1)
    assert "give `sigma`" in cli("rehearse", model, "--plate-offsets", 1, ok=False).stderr


def test_levels_that_overlap_into_one_hump_are_judged_by_their_repeats(tmp_path, small):
    with simulated(tmp_path, small, oracle_options={"sigma": 0.9}) as campaign:
        report = campaign.run()
        assert (report.stop_reason, compare(report, small).inexact) == ("all certified", [])
        assert campaign.verify().ok
    assert "repeats" in {gene.threshold.origin for gene in report.genes.values()}


def test_a_hump_that_is_only_noise_gets_no_threshold(tmp_path, small):
    rng = np.random.default_rng(0)
    with Campaign.create(tmp_path, small.genes, thresholds="fit") as campaign:
        while queries := campaign.ask():
            campaign.tell(levels(small, queries, 1000, 1000, 100, rng))
        report = campaign.status()
    assert report.stop_reason == "needs attention"
    assert not any(gene.threshold.band for gene in report.genes.values())
