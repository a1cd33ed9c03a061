import pytest

from ableloop.agent import Campaign, simulated
from ableloop.logic import compare, parse_bnet, random_network
from tests.helpers import answers, cli, cli_json

NETWORK = random_network(14, seed=3)


def run(folder, network, flaws, **settings):
    with simulated(folder, network, oracle_options=flaws, **settings) as campaign:
        report = campaign.run()
        assert campaign.verify().problems == []
        return report, campaign.certificates()


@pytest.mark.parametrize("protocol", ["default", "paper"])
@pytest.mark.parametrize("noise", [0.05, "estimate"])
def test_noise_is_overcome_and_stands_on_the_certificate(tmp_path, noise, protocol):
    report, certificates = run(tmp_path, NETWORK, {"noise": 0.05}, noise=noise, protocol=protocol)
    assert report.stop_reason == "all certified"
    assert protocol == "paper" or not compare(report, NETWORK).inexact
    assert 0.03 < report.noise < 0.1
    for issued in certificates.values():
        assert 0 < issued.error_bound <= 0.003
        assert f"independently, each with probability {issued.noise}" in issued.assumptions[1]


def test_a_lab_campaign_estimates_the_noise_and_the_others_assume_none(tmp_path, small):
    cli("init", tmp_path / "lab", "--genes", ",".join(small.genes))
    assert cli_json("status", tmp_path / "lab")["noise"] is None
    with Campaign.open(tmp_path / "lab") as lab, Campaign.create(tmp_path / "c", ["A"]) as plain:
        assert (lab.settings.noise, plain.settings.noise) == ("estimate", 0)
        lab.tell(answers(small, lab.ask()))
        assert any("to measure the noise" in query.why for query in lab.ask())


@pytest.mark.parametrize("genes", [3, 6, 14, 30])
def test_denied_noise_ends_conflicting_with_the_likely_cause(tmp_path, genes):
    network = random_network(genes, seed=genes)
    report, _ = run(tmp_path, network, {"noise": 0.08})
    assert report.stop_reason == "conflicting"
    assert report.observations < 400
    assert not compare(report, network).wrong_certificates
    assert all(
        "noise" in gene.note for gene in report.genes.values() if gene.status == "conflicting"
    )


def test_one_wrong_answer_is_asked_again_not_explained_away(tmp_path):
    with Campaign.create(tmp_path, NETWORK.genes) as campaign:
        while queries := campaign.ask():
            readings = answers(NETWORK, queries)
            if "Q0003" in readings:
                readings["Q0003"]["G5"] ^= True
            campaign.tell(readings)
        report = campaign.status()
        assert report.counts() == {"certified": 13, "conflicting": 1}
        assert "Q0003" in report.genes["G5"].clashing_observations
        assert report.observations < 250
        campaign.configure(noise=0.01)
        assert (
            campaign.run(simulated(tmp_path / "s", NETWORK).oracle).stop_reason == "all certified"
        )
        assert {issued.noise for issued in campaign.certificates().values()} == {0.01}
        assert campaign.verify().ok


def test_a_rate_that_repeats_refute_gives_way_to_their_estimate(tmp_path):
    report, certificates = run(tmp_path, NETWORK, {"noise": 0.12}, noise=0.02)
    assert (report.stop_reason, compare(report, NETWORK).inexact) == ("all certified", [])
    assert report.noise > 0.1
    assert "estimate from repeats" in certificates["G0"].assumptions[1]


def test_missing_read_outs_cost_little(tmp_path):
    clean, _ = run(tmp_path / "clean", NETWORK, {})
    report, _ = run(tmp_path / "gappy", NETWORK, {"missing": 0.2})
    assert (report.stop_reason, compare(report, NETWORK).inexact) == ("all certified", [])
    assert report.observations < 1.8 * clean.observations


@pytest.mark.parametrize(("true", "stated"), [(0, 0), (0.03, 0.03), (0.03, "estimate")])
def test_a_hidden_regulator_is_unexplained_variation(tmp_path, true, stated):
    ring = "".join(f"G{n}, G{(n + 1) % 8}\n" for n in range(8))
    network = parse_bnet(ring + "X, G0 & H\nY, G1 | G2 & H")
    report, _ = run(tmp_path, network, {"noise": true, "hidden": ["H"]}, noise=stated)
    assert report.counts() == {"certified": 8, "conflicting": 2} and report.observations < 400
    assert all("not measured" in report.genes[gene].note for gene in "XY")
    assert compare(report, network).inexact == ["X", "Y"]


def test_a_rehearsal_takes_a_campaigns_own_settings(tmp_path):
    cli("init", tmp_path, "--genes", "A,B,C,D,E,F,G")
    clean, noisy = (
        cli_json(
            "rehearse", "--config", tmp_path / "campaign.toml", "--runs", 3, "--true-noise", rate
        )
        for rate in (0, 0.1)
    )
    assert clean["stop_reasons"] == {"all certified": 3}
    assert clean["wells"]["median"] < noisy["wells"]["median"]
    assert clean["plates"] == clean["rounds"]
    assert "Median" in cli("rehearse", "--config", tmp_path / "campaign.toml", "--runs", 1).stdout
    assert cli_json("status", tmp_path)["rounds"] == 0
