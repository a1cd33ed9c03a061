"""Campaigns that hold a few genes, wait and read. The truth settles asynchronously."""

from itertools import product

import numpy as np
import pytest

from ableloop.agent import Campaign, fit_table, replayed, simulated
from ableloop.agent.jobs.examples import example_model
from ableloop.logic import InputError, Network, Rule, compare, parse_bnet, read_table
from ableloop.store import events
from tests.helpers import cli, cli_json, read_rows

SIGNAL = example_model("signalling")
LAB = {"kind": "endpoint", "inputs": ["EGF", "insulin"], "max_forced": 3, "budget": 288}
QUICK = {"searches": 2, "search": {"iterations": 100}}


def run(folder, network=SIGNAL, **settings):
    with simulated(folder, network, **(LAB | QUICK | settings)) as campaign:
        report = campaign.run()
        assert campaign.verify().problems == []
    assert compare(report, network).wrong_certificates == []
    return report


def certified(report):
    return {name for name, gene in report.genes.items() if gene.status == "certified"}


def test_three_holds_certify_a_pathway_at_rest(tmp_path):
    report = run(tmp_path / "c")
    assert report.stop_reason == "all certified" and not compare(report, SIGNAL).inexact
    assert report.counts() == {"certified": 8, "input": 2}
    assert {report.genes[name].claim for name in certified(report)} == {"steady"}
    assert report.scorecard.error < report.scorecard.baselines.additive < 0.5
    assert len(report.edges) == 11
    cli("export", tmp_path / "c", "--certificate", "mTOR", "--out", tmp_path / "mTOR.json")
    assert "Memory" in (tmp_path / "mTOR.json").read_text()
    assert cli_json("verify", tmp_path / "mTOR.json")["ok"]
    with Campaign.open(tmp_path / "c") as campaign:
        for request in campaign.journal.current().requests.values():
            assert len(request.forced) <= 3 and not {0, 1} & {*request.forced}


@pytest.mark.parametrize("seed", range(1, 6))
def test_in_every_state_a_gene_stays_where_its_certificate_says(tmp_path, seed):
    rng, genes = np.random.default_rng(seed), list("ABCDEFG")
    rules = [
        Rule(
            tuple(sorted(rng.choice(7, 2, replace=False).tolist())),
            int(rng.choice([1, 2, 7, 8, 14])),
        )
        for _ in genes
    ]
    network = Network.from_rules(genes, rules)
    report = run(tmp_path, network, inputs=[], max_forced=4, seed=seed)
    assert certified(report)
    states = np.array(list(product((0, 1), repeat=7)))
    for gene, rule in enumerate(report.rules()):
        if genes[gene] in certified(report):
            rows = states[:, rule.regulators] @ (1 << np.arange(rule.width))
            resting = states.copy()
            resting[:, gene] = np.array(list(rule.outputs), int)[rows]
            assert (network.step(resting)[:, gene] == resting[:, gene]).all()


def test_a_redundant_pair_is_not_taken_for_nothing(tmp_path):
    network = parse_bnet("S, S\nA, S\nB, !Z\nC, !Z\nZ, S & !A\nT, A & (B | C)\nU, T")
    assert "T" not in certified(run(tmp_path / "one", network, inputs=["S"], max_forced=1))
    report = run(tmp_path / "three", network, inputs=["S"])
    assert report.genes["T"].regulators == ["A", "B", "C"]


def test_a_gene_that_the_holds_cannot_settle_names_what_would(tmp_path):
    report = run(tmp_path / "few", max_forced=1)
    assert "max_forced = " in report.genes["mTOR"].note
    report = run(tmp_path / "down", only_off=SIGNAL.genes[2:])
    assert any("holding" in gene.note and " on" in gene.note for gene in report.genes.values())


def test_memory_is_named_and_never_certified(tmp_path):
    network = parse_bnet("S, S\nR, R\nM, S | (M & !R)\nA, R\nB, A & S")
    conditions = {"naive": dict.fromkeys("MAB", False), "primed": dict.fromkeys("MAB", True)}
    report = run(tmp_path, network, inputs=["S", "R"], conditions=conditions)
    assert report.genes["M"].status == "conflicting" and "remember" in report.genes["M"].note
    assert "M" in report.genes["M"].regulators


def test_a_start_that_is_unknown_and_a_gene_that_is_never_read(tmp_path):
    report = run(tmp_path, conditions={"as they are": {}}, oracle_options={"unread": ["RAF"]})
    assert report.genes["RAF"].rule is None
    assert report.genes["FOXO"].rule == "!AKT"


def test_misread_regulators_and_snapshots_give_no_wrong_certificate(tmp_path):
    report = run(tmp_path, noise=0.05, budget=768, oracle_options={"snapshots": True})
    assert len(compare(report, SIGNAL).inexact) <= 1 and certified(report)


def test_a_published_model_is_tested_and_repaired(tmp_path):
    cli("example", "signalling", tmp_path)
    published = tmp_path / "published.bnet"
    published.write_text((tmp_path / "system.bnet").read_text().replace("& !ERK", "& ERK"))
    report = run(tmp_path / "c", model=published)
    verdicts = {name: gene.hypothesis for name, gene in report.genes.items() if gene.hypothesis}
    assert verdicts == dict.fromkeys(SIGNAL.genes[2:], "holds") | {"apoptosis": "refuted"}
    assert not compare(report, SIGNAL).inexact
    with pytest.raises(InputError, match="EGF"):
        Campaign.create(tmp_path / "other", ["RAS", "RAF"], model=published)


def test_predictions_are_logged_before_the_results_that_score_them(tmp_path):
    report, guesses, wrong = run(tmp_path), {}, []
    with Campaign.open(tmp_path) as campaign:
        for event in (entry.event for _, entry in campaign._chronicle.entries()):
            if isinstance(event, events.RoundPlanned):
                guesses |= event.guesses
            for seen in event.observations if isinstance(event, events.ResultsRecorded) else ():
                pairs = zip(guesses.get(seen.id, [""])[0], seen.after, strict=False)
                wrong += [a != b for a, b in pairs if "?" not in a + b]
    assert report.scorecard.values == len(wrong) > 100
    assert report.scorecard.error == pytest.approx(np.mean(wrong), abs=1e-4)


def test_recorded_endpoints_are_fitted_and_replayed(tmp_path):
    run(tmp_path / "c")
    table = tmp_path / "wells.csv"
    cli("export", tmp_path / "c", "--observations", "--out", table)
    fitted = fit_table(read_table(table), inputs=LAB["inputs"])
    assert not compare(fitted, SIGNAL).inexact and fitted.genes["ERK"].claim == "steady"
    with replayed(tmp_path / "r", table, inputs=LAB["inputs"], **QUICK) as campaign:
        hidden = campaign.oracle.abilities().recorded
        assert (hidden.before[~hidden.rest.set_by_lab] == -1).all()
        report = campaign.run()
        assert campaign.verify().ok and certified(report)
    assert not compare(report, SIGNAL).inexact


def test_endpoints_teach_a_campaign_of_steps(tmp_path):
    run(tmp_path / "c")
    cli("export", tmp_path / "c", "--observations", "--out", tmp_path / "wells.csv")
    with simulated(tmp_path / "steps", SIGNAL) as campaign:
        campaign.tell(read_table(tmp_path / "wells.csv"))
        report = campaign.run()
        assert campaign.verify().ok and report.stop_reason == "all certified"
        witnesses = {
            w for c in campaign.journal.current().certificates.values() for w in c.witnesses
        }
    assert witnesses - set(campaign.journal.current().requests)
    assert not compare(report, SIGNAL).inexact


@pytest.mark.parametrize("lab", [{}, {"kind": "endpoint", "max_forced": 5, **QUICK}])
def test_added_genes_keep_every_result_and_widen_no_certificate(tmp_path, lab):
    network = parse_bnet("A, !C\nH, A & !B\nB, !A\nC, D & !H\nD, B | E\nE, !D & A")
    flaws = {"hidden": ["H"], "hidden_on": 0}
    if lab:
        network = parse_bnet("A, !E\nH, A & !A\nB, A\nC, B & !H\nD, B | C\nE, !D & C")
    with simulated(tmp_path, network, oracle_options=flaws, **lab) as campaign:
        before = campaign.run()
    assert before.genes["C"].status == "certified" and "H" not in before.genes["C"].regulators
    cli("add-genes", tmp_path, "H")
    with Campaign.open(tmp_path) as campaign:
        widened = campaign.status()
        assert widened.observations == before.observations and not certified(widened)
        after = campaign.run()
        assert "H" in after.genes["C"].regulators and after.genes["C"].status == "certified"
        assert campaign.verify().problems == []
        campaign.export_report(tmp_path / "report.html")
        with pytest.raises(InputError, match="H"):
            campaign.add_genes(["H"])
    assert "H" not in cli_json("status", tmp_path, "--at", "round:1")["genes"]


def test_the_example_runs_from_the_first_sheet_to_a_prediction(tmp_path):
    cli("example", "signalling", tmp_path)
    cli("init", tmp_path / "lab", "--config", tmp_path / "settings.toml")
    cli("ask", tmp_path / "lab", "--out", tmp_path / "round-1.csv")
    assert any(
        "add EGF" in row["do"] and "hold" in row["do"]
        for row in read_rows(tmp_path / "round-1.csv")
    )
    cli(
        "run",
        tmp_path / "trial",
        "--simulate",
        tmp_path / "system.bnet",
        "--config",
        tmp_path / "settings.toml",
    )
    found = cli(
        "predict", tmp_path / "trial", "--start", "EGF=1", "--hold", "PI3K=0", "--hold", "RAF=0"
    ).stdout
    assert any(line.split()[:2] == ["apoptosis", "on"] for line in found.splitlines())


@pytest.mark.parametrize("efficacy", [0.6, 1])
def test_partial_knock_downs_are_named_and_give_direct_edges_but_no_certificate(tmp_path, efficacy):
    graded = {"hill": 3, "sigma": 0.25, "efficacy": efficacy}
    report = run(tmp_path / "c", oracle_options=graded, noise="estimate", budget=384)
    assert len(compare(report, SIGNAL).inexact) <= 1
    if efficacy == 1:
        assert certified(report) and not report.diagnoses
        return
    assert [one.kind for one in report.diagnoses] == ["failed-perturbations"]
    assert report.stop_reason == "needs attention" and not certified(report)
    cli("export", tmp_path / "c", "--observations", "--out", tmp_path / "wells.csv")
    fitted = cli_json("fit", tmp_path / "wells.csv", "--inputs", "EGF,insulin")
    assert fitted["genes"]["ERK"]["rule"] == "RAF" and fitted["diagnoses"]


def test_with_a_prior_early_wells_go_where_whole_models_disagree(tmp_path):
    network = parse_bnet("A, !D\nB, A\nC, A | D\nD, 0\nE, B & C")
    prior = {gene: {"regulators": dict.fromkeys("ABCD".replace(gene, ""), "?")} for gene in "BCE"}
    lab = {"kind": "endpoint", "prior": prior, "first_round": 3, "searches": 4}
    with simulated(tmp_path, network, search={"iterations": 300}, **lab) as campaign:
        campaign.tell(next(campaign.oracle.collect(first := campaign.ask())).results)
        disputed = [query for query in campaign.ask() if "The models disagree" in query.why]
    holds = [frozenset(query.held.items()) for query in (*first, *disputed)]
    assert disputed and len(set(holds)) == len(holds)
