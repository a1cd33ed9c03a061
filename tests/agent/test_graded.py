from itertools import combinations, product

import numpy as np
import pytest
from distributed import LocalCluster

from ableloop.agent import ensemble, fit_levels, fit_table
from ableloop.inference import fit
from ableloop.inference.graded.holdout import scorecard_of
from ableloop.logic import InputError, parse_bnet, random_network, read_problem, read_table
from benchmarks import graded
from benchmarks.graded import write_endpoints
from tests.helpers import cli, cli_json, write_rows

GENES = ["A", "B", "C", "D", "E", "Flat"]


def pathway(hold, rng):
    """C = A | B, D = C and E = !D, with knock-downs that leave a fifth."""
    left = {gene: 0.2 if gene in hold else 1 for gene in GENES}
    a, b = left["A"], left["B"]
    c = (a + b - a * b) * left["C"]
    d = c * left["D"]
    return 100 * (0.3 + np.array([a, b, c, d, 1 - d, 1])) * rng.lognormal(0, 0.35, len(GENES))


@pytest.fixture
def table(tmp_path):
    sets = [some for size in range(3) for some in combinations("ABCD", size)] * 20
    rng, holds = np.random.default_rng(0), [dict.fromkeys(some, 0) for some in sets]
    levels = np.array([pathway(hold, rng) for hold in holds])
    return write_endpoints(tmp_path / "levels.csv", holds, GENES, levels)


def steps(path, before, after):
    names = [f"{part}:G{at}" for part in ("before", "after") for at in range(before.shape[1])]
    rows = np.hstack([before, after]).tolist()
    return write_rows(path, [dict(zip(names, row, strict=True)) for row in rows])


def test_levels_are_fitted_alike_on_threads_and_on_a_cluster(table):
    results = read_table(table)
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = fit_table(results, cluster=cluster.scheduler_address)
        assert cluster.workers[0].state.executed_count > 2 * len(GENES)
    assert remote == fit_table(results, workers=3) == fit_table(results)


def test_partial_knock_downs_give_direct_rules_with_levels(table):
    assert fit_table(read_table(table)).genes["D"].label == "open"
    report = fit_levels(read_table(table)).report
    assert [report.genes[gene].rule for gene in "CDE"] == ["A | B", "C", "!D"]
    assert report.counts() == {"open": 6} and report.genes["Flat"].rule is None
    assert "220 levels" in report.genes["Flat"].note
    assert report.genes["D"].levels.on == pytest.approx(130, rel=0.1)
    first = {(edge.source, edge.target, edge.sign) for edge in report.edges[:4]}
    assert first == {("A", "C", "+"), ("B", "C", "+"), ("C", "D", "+"), ("D", "E", "-")}
    assert report.scorecard.error < report.scorecard.baselines.mean


def test_levels_are_predicted_in_the_users_units(table):
    levels = cli_json("fit", table, "--predict", "A=0,B=0")["predictions"]["A=0,B=0"]
    assert list(levels) == GENES[2:] and levels["C"] == pytest.approx(66, rel=0.15)
    with pytest.raises(InputError, match="No well holds A on"):
        fit_levels(read_table(table)).predict({"A": True})


def test_graded_ct_values_get_a_question_and_then_the_right_direction(tmp_path):
    holds = [{}, {"A": 0}] * 20
    cycles = np.random.default_rng(0).normal([[24], [26]] * 20, 1)
    path = write_endpoints(tmp_path / "t.csv", holds, ["B"], cycles)
    untold = cli_json("fit", path)
    assert "Ct values" in untold["genes"]["B"]["note"] and not untold["edges"]
    told = cli_json("fit", path, "--readout", "ct")["genes"]["B"]
    assert told["rule"] == "A" and told["levels"]["off"] == pytest.approx(26, abs=0.5)


def test_an_ensemble_predicts_in_the_tables_units(table):
    found = ensemble(read_problem(table), searches=2, iterations=3000)
    assert found.predict({"C": False})["D"].level == pytest.approx(55, rel=0.25)


def test_a_prior_limits_the_regulators_and_the_edges(table):
    report = fit_table(read_table(table), prior={"E": {"regulators": {"C": "-"}}})
    assert report.genes["E"].rule == "!C" and report.genes["E"].heuristic
    levels = fit_levels(read_table(table), prior={"E": {"regulators": {"C": "-"}}}).report
    assert levels.genes["E"].rule == "!C"
    assert {edge.source for edge in levels.edges if edge.target == "E"} == {"C"}


def test_an_inhibited_gene_is_off_whatever_it_reads(tmp_path):
    holds = [{}, {"Kinase": 0}] * 20
    levels = np.random.default_rng(0).normal([[0, 0], [1.5, -1.5]] * 20, 0.7)
    path = write_endpoints(tmp_path / "t.csv", holds, ["Kinase", "Substrate"], levels)
    report = fit_table(read_table(path))
    assert (report.genes["Substrate"].rule, report.edges[0].sign) == ("Kinase", "+")


def test_an_input_that_is_also_read_still_counts_as_a_treatment(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.6, (40, 2))
    rows = [
        {"kind": "endpoint", "before:EGF": at % 2, "after:EGF": x + at % 2, "after:ERK": y + at % 2}
        for at, (x, y) in enumerate(noise)
    ]
    genes = fit_table(read_table(write_rows(tmp_path / "t.csv", rows)), inputs=["EGF"]).genes
    assert (genes["EGF"].status, genes["ERK"].rule) == ("input", "EGF")


def test_with_no_holds_there_are_edges_but_no_rule(tmp_path):
    levels = np.random.default_rng(0).normal(size=(200, 3))
    levels[:, 2] -= levels[:, 0]
    report = fit_table(read_table(write_endpoints(tmp_path / "t.csv", [{}] * 200, "ABC", levels)))
    assert {(e.source, e.target, e.sign) for e in report.edges[:2]} == {
        ("A", "C", "-"),
        ("C", "A", "-"),
    }
    assert report.rules() == [None] * 3 and report.scorecard is None


@pytest.mark.parametrize(("genes", "rows"), [(8, 100), (40, 400)])
def test_true_rules_beat_the_baselines_on_steps(tmp_path, genes, rows):
    model, before = random_network(genes), np.random.default_rng(0).integers(0, 2, (rows, genes))
    report = cli_json("fit", steps(tmp_path / "t.csv", before, model.step(before)))
    card = report["scorecard"]
    assert card["error"] < 0.01 < card["baselines"]["mean"] and card["values"] >= 800
    plain = fit(before, model.step(before))
    assert [edge.model_dump() for edge in plain.edges] == report["edges"] and not plain.scorecard
    for genes in plain.model_dump()["genes"], report["genes"]:
        assert all(one["read_outs"] == {"read": rows, "used": rows} for one in genes.values())
    wiring = {(s, name) for name, gene in plain.genes.items() for s in gene.regulators}
    assert {(edge.source, edge.target) for edge in plain.edges} == wiring


def test_boolean_endpoints_are_predicted_from_their_holds_alone(tmp_path):
    model = parse_bnet("A, A\nB, B\nC, A & !B\nD, !C\nE, D | B")
    held = np.array(list(product((0, 1), (0, 1), (-1, 0, 1), (-1, 0, 1), [-1])))
    rows = [
        {"kind": "endpoint"}
        | {f"hold:{gene}": "" if x < 0 else x for gene, x in zip("ABCDE", hold, strict=True)}
        | {f"after:{gene}": int(x) for gene, x in zip("ABCDE", state, strict=True)}
        for hold, state in zip(held, model.settle(0 * held, held), strict=True)
    ]
    card = fit_table(read_table(write_rows(tmp_path / "t.csv", rows))).scorecard
    assert card.values == 60 and card.error < card.baselines.additive < card.baselines.mean


def test_rules_that_fit_noise_are_called_no_better_first(tmp_path):
    rng = np.random.default_rng(0)
    path = steps(tmp_path / "t.csv", rng.integers(0, 2, (40, 8)), (rng.random((40, 8)) < 0.2) * 1)
    assert "no better than each column's mean" in cli("fit", path).stdout.splitlines()[0]


def test_the_scorecard_holds_replicates_out_together_and_its_additive_model_adds():
    conditions = np.array(list(product((0, 1), repeat=5)) * 2, np.int8)
    results = conditions @ np.arange(10.0).reshape(5, 2)
    results[3, 0] = np.nan

    def predict(unseen):
        assert (unseen[:32] == unseen[32:]).all()
        return results[unseen] + 2

    card = scorecard_of(conditions, results, predict)
    assert (card.values, card.error) == (127, 4)
    assert card.baselines.additive < 0.01 and card.baselines.mean > 30


def test_an_ensemble_is_scored_and_few_members_are_never_a_percentage(tmp_path):
    rows = [
        {"kind": "endpoint", "hold:A": a, "hold:B": b, "hold:C": c, "after:Out": 0.2 + a * b / 2}
        for a, b, c in product((0, 1), repeat=3)
    ]
    path, words = write_rows(tmp_path / "t.csv", rows), ("--searches", 2, "--predict", "A=1,B=1")
    shown = cli("ensemble", path, *words).stdout
    assert "%" not in shown and "2 of only 2" in shown
    report = cli_json("ensemble", path, *words)
    assert report["predictions"]["A=1,B=1"]["Out"]["level"] == pytest.approx(0.7)
    assert {(e["source"], e["sign"]) for e in report["edges"]} == {("A", "+"), ("B", "+")}
    assert report["edges"][0]["score"] < 1 and report["scorecard"]["values"] == 8


def test_edges_beat_plain_rankings_on_simulated_knock_outs(tmp_path):
    found = [graded.knock_out_rankings(30, seed, tmp_path / "t.csv") for seed in range(4)]
    change, z_score, ours = np.mean(found, axis=0)
    assert ours > max(change, z_score)


def test_measured_data_reach_their_targets(shared, tmp_path):
    assert float(next(graded.melanoma(shared, tmp_path))[-1]) <= 0.05
    assert float(next(graded.sachs(shared, tmp_path))[-1]) >= 0.45
    liver = read_problem(shared / "midas/LiverDREAM.csv", shared / "midas/LiverDREAM.sif")
    assert ensemble(liver, searches=2).report.scorecard.error <= 0.04
