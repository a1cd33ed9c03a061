import itertools
import operator

import libsbml
import numpy as np
import pytest

from ableloop.agent import fit_table, simulated
from ableloop.logic import Predictor, compare, export_model, parse_bnet, read_model, read_table
from ableloop.logic.formats.problems import read_problem
from tests.helpers import read_rows, write_rows
from tests.logic.test_dialects import edited
from tests.logic.test_exports import sbml_errors

# With the ligand's usual signal, M is at its middle level. It falls without A, and rises with B.
PATHWAY = parse_bnet(
    'L, L\nA, !L\nC, L\nB, C\nM, A | B\n"M:high", A & B\nLow, !M\nTop, "M:high"\nEnd, Top | Low'
)
LAB = {
    "kind": "endpoint",
    "inputs": ["L"],
    "max_forced": 3,
    "budget": 300,
    "searches": 2,
    "search": {"iterations": 10},
}


@pytest.fixture(scope="module", params=["level", "ct"])
def campaign(request, tmp_path_factory):
    flaws = {"sigma": 0.15, "plate_offsets": 0.2}
    folder = tmp_path_factory.mktemp("three")
    with simulated(folder, PATHWAY, readout=request.param, oracle_options=flaws, **LAB) as running:
        running.run()
        yield running


def test_a_campaign_finds_the_third_level_and_certifies_what_it_drives(campaign, tmp_path):
    report = campaign.status()
    assert "M:high" not in campaign.genes and not compare(report, PATHWAY).inexact
    assert {"M", "M:high", "Low", "Top"} <= campaign.certificates().keys()
    assert campaign.verify().problems == []
    assert {("A", "M"), ("M", "Top")} <= {(edge.source, edge.target) for edge in report.edges}
    assert campaign.predict({"M": True})["Top"].value and not campaign.predict({})["Top"].value
    campaign.export_report(tmp_path / "report.html")
    assert "M:high" in (tmp_path / "report.html").read_text()
    campaign.export_observations(tmp_path / "wells.csv")
    assert "M:high" not in (tmp_path / "wells.csv").read_text()


def test_a_table_gets_the_same_rules_and_writes_three_levels(campaign, tmp_path):
    campaign.export_observations(table := tmp_path / "wells.csv")
    report = fit_table(read_table(table), inputs=["L"], readout=campaign.settings.readout)
    assert "M:high" in report.genes and not compare(report, PATHWAY).inexact
    assert "M:high" in read_problem(table, readout=campaign.settings.readout).tissue.species
    export_model(report, model := tmp_path / "model.sbml", guesses=True)
    document = libsbml.readSBML(str(model))
    assert sbml_errors(model) == []
    assert document.getModel().getPlugin("qual").getQualitativeSpecies("M").getMaxLevel() == 2
    assert not compare(report, read_model(model)).inexact


def test_the_lab_goes_on_with_its_own_genes_and_can_add_more(tmp_path):
    lab = LAB | {"budget": 100, "oracle_options": {"sigma": 0.15, "hidden": ["End"]}}
    with simulated(tmp_path / "c", PATHWAY, **lab) as running:
        assert "M:high" in running.run().genes
        running.configure(budget=140)
        running.add_genes(["End"])
        queries = running.ask(out=tmp_path / "sheet.csv")
        assert not any("M:high" in column for column in read_rows(tmp_path / "sheet.csv")[0])
        assert not any("M:high" in query.before for query in queries)
        report = running.run()
        assert list(report.genes)[-2:] == ["M:high", "End"]
        assert report.genes["End"].read_outs.used > 0 and running.verify().problems == []


def test_two_peaks_or_a_smear_are_not_three_levels(tmp_path):
    rng = np.random.default_rng(0)
    smear, two = rng.uniform(-3, 3, 60), rng.normal(rng.integers(0, 2, 60) * 3, 0.3)
    rows = [
        {"kind": "endpoint", "after:S": x, "after:T": 0.1 * x, "hold:A": ""} for x in (0.1, -0.1)
    ]
    rows += [
        {"kind": "endpoint", "after:S": s, "after:T": t, "hold:A": at % 2}
        for at, (s, t) in enumerate(zip(smear, two, strict=True))
    ]
    report = fit_table(read_table(write_rows(tmp_path / "t.csv", rows)), readout="log")
    assert set(report.genes) == {"A", "S", "T"}


@pytest.mark.parametrize("relation", ["eq", "neq", "geq", "gt", "leq", "lt"])
@pytest.mark.parametrize("sides", ["B 0", "B 1", "B 2", "1 B", "B A", "A B"])
def test_sbml_comparisons_hold_at_every_level(tmp_path, relation, sides):
    tags = (f"<cn>{x}</cn>" if x.isdigit() else f"<ci>{x}</ci>" for x in sides.split())
    old = '<geq/><ci>B</ci><cn type="integer">2</cn>'
    model = read_model(edited(tmp_path, "three-levels.sbml", old, f"<{relation}/>{''.join(tags)}"))
    assert model.genes == ("A", "B", "C", "B:high")
    holds = getattr(operator, {"neq": "ne", "geq": "ge", "leq": "le"}.get(relation, relation))
    for a, b in itertools.product(range(2), range(3)):
        left, right = ({"A": a, "B": b}.get(x, x) for x in sides.split())
        (after,) = model.step([[a, b > 0, 0, b > 1]]).tolist()
        assert after == [a, a, holds(int(left), int(right)), a]


def test_one_hold_sets_both_halves():
    predictor = Predictor.of(PATHWAY)
    assert not predictor.predict({"M": False, "A": True, "B": True})["Top"].value
    assert not predictor.predict({"M": True, "M:high": False})["End"].value
    sets = [one.hold for one in predictor.interventions({"End": False}, 1, {"L": True}).sets]
    assert sets == [{}]
    sets = [one.hold for one in predictor.interventions({"Top": True}, 1).sets]
    assert {"M": True} in sets and not any("M:high" in holds for holds in sets)
