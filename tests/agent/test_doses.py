import pytest

from ableloop.agent import Campaign, check_model, fit_levels, fit_table
from ableloop.logic import InputError, parse_bnet, read_problem, read_table
from benchmarks.graded_simulations import SHAPES, write_titration
from tests.helpers import cli, write_rows


@pytest.mark.parametrize("shape", SHAPES)
def test_a_curve_is_fitted_whatever_its_shape_and_predicts_other_doses(tmp_path, shape):
    model = fit_levels(read_table(write_titration(tmp_path / "t.csv", shape)))
    doses, card = model.report.doses, model.report.scorecard
    assert doses["MEKi"].half_effect == pytest.approx(0.4, rel=0.2)
    assert doses["AKTi"].half_effect == pytest.approx(1.5, rel=0.25)
    assert doses["dud"].half_effect is None and "no read-out" in doses["dud"].note
    assert model.report.genes["G"].rule == "!MEKi & !AKTi"
    assert model.predict({"MEKi": 0.4})["E"] == pytest.approx(0, abs=0.15)
    assert model.predict({"MEKi": True}) == model.predict({"MEKi": 10})
    assert card.error < card.baselines.additive < card.baselines.mean / 4


def test_fit_shows_doses_and_skips_no_endpoint(tmp_path):
    shown = cli("fit", write_titration(tmp_path / "t.csv", "hill"), "--predict", "MEKi=0.3,AKTi=0")
    assert "Half effect at" in shown.stdout and "Skipped line" not in shown.stderr
    with pytest.raises(InputError, match="0 or more"):
        fit_levels(read_table(tmp_path / "t.csv")).predict({"MEKi": -1})


@pytest.fixture
def inhibited(tmp_path):
    """B = A, but only the highest dose turns A off."""
    rows = [
        {"kind": "endpoint", "hold:A": 0, "dose:A": dose, "after:A": on, "after:B": on}
        for dose, on in [(0, 1), (0.1, 1), (5, 0)]
    ]
    return write_rows(tmp_path / "t.csv", rows)


def test_a_low_dose_is_no_hold_in_a_boolean_rule(inhibited):
    assert [row.held for row in read_table(inhibited).rows] == ["", "0?"]
    assert (
        fit_table(read_table(inhibited), prior={"B": {"regulators": {"A": "?"}}}).genes["B"].rule
        == "A"
    )
    assert "Skipped line 3: a dose below" in cli("fit", inhibited).stderr
    assert "dose below" in check_model(parse_bnet("A, A\nB, A"), inhibited).skipped["line 3"]
    problem = read_problem(inhibited)
    assert len(problem.experiments) == 2 and "Skipped line 3: a dose below" in problem.notes[-1]


def test_a_campaign_takes_no_dose_for_a_hold(tmp_path):
    rows = [
        {"id": f"w{x}", "kind": "endpoint", "before:A": 0, "hold:A": 0, "dose:A": x, "after:B": 1}
        for x in (0, 0.1, 5)
    ]
    with Campaign.create(tmp_path / "c", ["A", "B"], kind="endpoint") as campaign:
        receipt = campaign.tell(write_rows(tmp_path / "t.csv", rows))
        assert [seen.held for seen in campaign.journal.current().observations.values()] == [""]
    assert {row.place for row in receipt.rows if "dose" in row.reason} == {"line 3", "line 4"}


@pytest.mark.parametrize(
    ("columns", "cells", "words"),
    [
        ("hold:A", "0.3", "goes in dose:A"),
        ("dose:A", "-1", "no unit"),
        ("dose:A", "10 nM", "no unit"),
        ("hold:A,dose:A", ",2", "blank beside a dose"),
        ("hold:A,dose:A", "0,2,1\nendpoint,0,", "blank beside a hold"),
        ("hold:A,dose:A", "0,2,1\nendpoint,1,2", "its own name"),
        ("dose:A,after:A", "2,1", "off or on"),
        ("hold:A,dose A", "0,2", "meant as dose:A"),
    ],
)
def test_a_dose_that_could_be_misread_is_refused(tmp_path, columns, cells, words):
    (path := tmp_path / "t.csv").write_text(f"kind,{columns},after:B\nendpoint,{cells},1\n")
    with pytest.raises(InputError, match=words):
        fit_table(read_table(path))
