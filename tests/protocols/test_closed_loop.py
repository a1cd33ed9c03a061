import csv
from dataclasses import replace

import pytest

from ableloop.agent import Campaign, simulated
from ableloop.logic import compare, parse_bnet, random_network, read_bnet
from tests.helpers import answers, finish


def run(folder, network, **settings):
    with simulated(folder, network, **settings) as campaign:
        report = campaign.run()
        assert campaign.verify().problems == []
        return report


def assert_solved(report, network):
    assert report.stop_reason == "all certified"
    assert not compare(report, network).inexact


def test_published_networks_are_certified_in_few_experiments(shared, tmp_path):
    index = csv.DictReader((shared / "models" / "index.csv").read_text().splitlines())
    reports = []
    for row in (row for row in index if row["cohort"] == "core"):
        network = read_bnet(shared / "models" / row["file"])
        reports.append(run(tmp_path / row["file"], network))
        assert_solved(reports[-1], network)
    assert sum(report.observations for report in reports) <= 170 * len(reports)
    assert sum(report.rounds for report in reports) <= 10 * len(reports)


@pytest.mark.parametrize("genes", [1, 2, 3, 4, 5, 8, 20, 130])
def test_random_networks_of_any_size(tmp_path, genes):
    network = random_network(genes, seed=genes)
    assert_solved(run(tmp_path, network), network)


@pytest.mark.parametrize(
    "rule",
    [
        "A & B & C & D & E & F",
        "A | !B | C | !D | E | !F",
        "A | B & C & D & E",
        "A & !B | !A & B",
    ],
)
def test_rules_that_look_simpler_than_they_are(tmp_path, rule):
    network = parse_bnet("".join(f"G{n}, G{(n + 1) % 12}\n" for n in range(12)) + f"Y, {rule}")
    assert_solved(run(tmp_path, network), network)


@pytest.mark.parametrize("others", [8, 20])
def test_a_constant_is_certified_only_by_a_prior(tmp_path, others):
    network = parse_bnet("".join(f"G{n}, G{(n + 1) % others}\n" for n in range(others)) + "Y, 0")
    with simulated(tmp_path, network) as campaign:
        report = campaign.run()
        assert (report.stop_reason, report.counts()["certified"]) == ("needs attention", others)
        campaign.configure(prior={"Y": {"rule": "0"}})
        assert_solved(campaign.run(), network)
        assert campaign.verify().problems == []


def test_the_papers_protocol_claims_only_its_own_audits(tmp_path, cell_cycle):
    with simulated(tmp_path, cell_cycle, protocol="paper") as campaign:
        assert len(campaign.ask()) == 50
        assert campaign.run().stop_reason == "all certified"
        assert {issued.audits for issued in campaign.certificates().values()} == {
            ("swap-one", "stability")
        }
        assert campaign.verify().ok


@pytest.mark.parametrize("protocol", ["default", "paper"])
@pytest.mark.parametrize("budget", [0, 5, 45, 60])
def test_an_exhausted_budget_gives_honest_partial_results(tmp_path, cell_cycle, budget, protocol):
    report = run(tmp_path, cell_cycle, budget=budget, protocol=protocol)
    assert (report.observations, report.stop_reason) == (budget, "budget exhausted")
    assert not compare(report, cell_cycle).wrong_certificates
    assert report.genes["CycA"].status != "certified"
    for gene in report.genes.values():
        assert bool(gene.missing_rows or gene.rule is None) == (gene.status == "open")
        assert bool(gene.awaiting) == (gene.status == "unique")
        assert not gene.blocked


def test_a_stricter_risk_costs_more_and_stands_on_the_certificates(tmp_path):
    network, costs = random_network(15, 2, seed=1), []
    for risk in (0.01, 0.0001):
        with simulated(tmp_path / str(risk), network, risk=risk) as campaign:
            costs.append(campaign.run().observations)
            risks = [issued.risk for issued in campaign.certificates().values()]
        assert max(risks) <= 10 * risk
        assert sum(risks) <= 1.1 * risk * len(risks)
    assert costs[0] < costs[1]


def test_a_resumed_campaign_asks_what_an_uninterrupted_one_would(tmp_path, cell_cycle):
    Campaign.create(tmp_path / "a" / "c", cell_cycle.genes, seed=5).close()
    with Campaign.create(tmp_path / "b" / "c", cell_cycle.genes, seed=5) as steady:
        while queries := steady.ask():
            with Campaign.open(tmp_path / "a" / "c") as resumed:
                assert [replace(q, campaign="") for q in resumed.ask()] == [
                    replace(q, campaign="") for q in queries
                ]
            with Campaign.open(tmp_path / "a" / "c") as resumed:
                for campaign in steady, resumed:
                    campaign.tell(answers(cell_cycle, queries))
                assert resumed.status() == steady.status()


@pytest.mark.parametrize("protocol", ["default", "paper"])
def test_a_gene_that_is_never_read_ends_blocked(tmp_path, small, protocol):
    with Campaign.create(tmp_path, small.genes, protocol=protocol) as campaign:
        while queries := campaign.ask():
            campaign.tell(
                {name: row | {"D": None} for name, row in answers(small, queries).items()}
            )
        report = campaign.status()
    assert (report.stop_reason, report.counts()["certified"]) == ("blocked", 5)
    assert (report.genes["D"].blocked, report.genes["D"].rule) == (True, None)


@pytest.mark.parametrize("protocol", ["default", "paper"])
@pytest.mark.parametrize("reading", ["infeasible", "failed", {}])
def test_rows_that_the_lab_cannot_supply_end_blocked(tmp_path, small, reading, protocol):
    with Campaign.create(tmp_path, small.genes, protocol=protocol) as campaign:
        while queries := campaign.ask():
            lethal = {q.id: reading for q in queries if q.before["A"] and q.before["B"]}
            campaign.tell(answers(small, queries) | lethal)
        report = campaign.status()
    assert report.stop_reason == "blocked"
    assert (report.genes["C"].blocked, report.genes["C"].missing_rows) == (True, [3])
    assert not compare(report, small).wrong_certificates


def test_a_contradiction_revokes_the_certificate_and_names_the_rows(tmp_path, small):
    with Campaign.create(tmp_path / "c", small.genes) as campaign:
        first = campaign.ask()[0]
        finish(campaign, small)
        after = answers(small, [first])[first.id]
        cells = [*first.before.values(), not after["C"]]
        header = ",".join(["id", *(f"before:{gene}" for gene in small.genes), "after:C"])
        (tmp_path / "late.csv").write_text(f"{header}\nlate,{','.join(map(str, cells))}\n")
        assert campaign.tell(tmp_path / "late.csv").revoked == ("C",)
        report = campaign.status()
        assert (report.stop_reason, report.genes["C"].status) == ("conflicting", "conflicting")
        assert report.genes["C"].clashing_observations == [first.id, "late"]
        assert campaign.history("C")[-2].evidence == ("late",)
        assert "C" not in campaign.certificates()
