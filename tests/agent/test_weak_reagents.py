import numpy as np
import pytest

from ableloop.agent import fit_levels, fit_table, simulated
from ableloop.logic import parse_bnet, read_table
from benchmarks.graded import write_endpoints
from tests.helpers import cli, cli_json

CHAIN = parse_bnet("S, S\nT, T\nA, S\nB, A\nC, B & T")
LAB = {"kind": "endpoint", "inputs": ["S", "T"], "only_off": ["A", "B"], "unforceable": ["C"]}
LEVELS = {"hill": 3, "sigma": 0.2}


def run(path, flaws, **settings):
    lab = LAB | {"replicates": 3, "budget": 96, "readout": "level", "oracle_options": flaws}
    with simulated(path, CHAIN, **lab | settings) as campaign:
        return campaign.run()


def stated(**keys):
    others = {gene: {"on": {"name": gene}} for gene in "ST"} | {"B": {"off": {"name": "siB"}}}
    return others | {"A": {"off": {"name": "siA", **keys}}}


def test_one_weak_reagent_is_named_with_its_efficacy(tmp_path):
    report = run(tmp_path, LEVELS | {"efficacy": {"A": 0.6}})
    (found,) = report.diagnoses
    assert found.genes == ("A",) and found.efficacy["A"] == pytest.approx(0.6, abs=0.1)
    assert [report.genes[name].rule for name in "ABC"] == ["S", "A", "T & B"]
    assert not report.counts()["certified"]


def test_a_dead_reagent_is_told_from_an_inhibitor(tmp_path):
    dead = run(tmp_path / "dead", LEVELS | {"efficacy": {"A": 0}})
    (found,) = dead.diagnoses
    assert found.genes == ("A",) and "does not seem to work" in found.message
    assert dead.stop_reason == "needs attention" and not dead.counts()["certified"]
    working = run(tmp_path / "drug", LEVELS | {"inhibited": ["A"]})
    assert not working.diagnoses and working.genes["B"].rule == "A"
    cli("export", tmp_path / "drug", "--observations", "--out", table := tmp_path / "t.csv")
    assert "inhibitor" in cli_json("fit", table, "--inputs", "S,T")["genes"]["A"]["note"]


def test_a_dead_knock_down_is_not_excused_by_what_holding_its_gene_on_does(tmp_path):
    report = run(tmp_path, LEVELS | {"efficacy": {"A": 0}}, only_off=[], replicates=1)
    assert [one.genes for one in report.diagnoses] == [("A",)]


@pytest.mark.parametrize("flaws", [{"sigma": 0.1, "fold": 2.5}, {"noise": 0.08}])
def test_a_narrow_or_noisy_read_out_is_no_fault_of_a_reagent(tmp_path, flaws):
    report = run(tmp_path, flaws, noise="estimate", readout=None)
    assert not report.diagnoses and report.genes["B"].rule == "A"


def test_a_reagent_declared_an_inhibitor_is_not_called_dead(tmp_path):
    assert not run(
        tmp_path, LEVELS | {"efficacy": {"A": 0}}, reagents=stated(inhibitor=True)
    ).diagnoses


def test_stating_that_a_reagent_is_weak_revokes_certificates_until_its_wells_are_gone(tmp_path):
    with simulated(tmp_path, CHAIN, kind="endpoint", inputs=["S", "T"]) as campaign:
        assert campaign.run().counts()["certified"]
        limits = {"unforceable": ["A", "C"], "only_off": ["B"]}
        campaign.configure(reagents=stated(efficacy=0.6), **limits)
        (found,) = campaign.status().diagnoses
        assert "60% stated" in found.message and not campaign.certificates()
        campaign.retract(found.wells, "weak")
        assert not campaign.run().diagnoses and campaign.status().genes["C"].rule == "T & B"
        assert campaign.verify().ok


def test_a_stated_efficacy_says_how_far_down_the_gene_was(tmp_path):
    holds = [{}, {"A": 0}] * 20
    levels = np.random.default_rng(0).normal([[0.5], [-0.1]] * 20, 0.2)
    table = read_table(write_endpoints(tmp_path / "t.csv", holds, ["B"], levels))
    model = fit_levels(table, reagents={"A": stated(efficacy=0.6)["A"]})
    assert model.predict({"A": False})["B"] == pytest.approx(-0.1, abs=0.1)
    report = fit_table(table, reagents={"A": stated(efficacy=0.6)["A"]})
    assert report.genes["B"].levels.off == pytest.approx(-0.5, abs=0.15)
    assert (report.genes["B"].rule, report.diagnoses[0].genes) == ("A", ("A",))


def test_an_export_keeps_plates_and_ct_values(tmp_path):
    flaws = {"sigma": 0.2, "plate_offsets": 1.5, "readout": "ct", "seed": 1}
    settings = {"readout": "ct", "replicates": 8, "budget": 288, "oracle_options": flaws}
    with simulated(tmp_path / "c", CHAIN, **settings) as campaign:
        report = campaign.run()
        campaign.export_observations(out := tmp_path / "out.csv")
    fitted = fit_table(read_table(out))
    assert fitted.rules() == report.rules() and len(fitted.genes["C"].threshold.offsets) > 1
    assert fitted.genes["C"].read_outs.read == report.observations


def test_a_rehearsal_says_how_accurate_the_rules_would_be(tmp_path):
    (model := tmp_path / "m.bnet").write_text("A, !C\nB, A\nC, A & B\n")
    found = cli_json("rehearse", model, "--runs", 1)
    counts = [found[name]["median"] for name in ("exact_genes", "true_edges", "false_edges")]
    assert (counts, found["values_right"]) == ([3, 4, 0], 1)
    poor = cli_json("rehearse", model, "--runs", 1, "--budget", 2)
    assert poor["values_right"] < 1 and poor["missed_edges"]["most"]
    (config := tmp_path / "c.toml").write_text('kind = "endpoint"\n')
    shown = cli("rehearse", model, "--runs", 1, "--config", config).stdout
    assert "True edges" in shown and "Values right" in shown
