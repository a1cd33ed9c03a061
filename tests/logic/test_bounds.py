from pathlib import Path

import pytest

from ableloop.agent import fit_table
from ableloop.logic import read_table
from ableloop.logic.formats.tables.cells import states_ct
from ableloop.logic.records.levels import settled

CASES = Path(__file__).parent / "cases" / "levels"


def table(tmp_path, text, **options):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    return settled(read_table(tmp_path / "t.csv", **options))


@pytest.mark.parametrize(
    ("cell", "side", "ct"),
    [
        ("Undetermined", "above", (0,)),
        ("No Ct", "above", (0,)),
        (">40", "above", ()),
        ("OVRFLW", "above", ()),
        ("#Sat", "above", ()),
        ("< 0.01", "below", ()),
        ("<LOD", "below", ()),
    ],
)
def test_a_bound_is_not_an_unknown(tmp_path, cell, side, ct):
    bound, blank = table(tmp_path, f"before:A,after:A\n0,{cell}\n1,NA\n").rows
    assert (bound.after, bound.bounds_after, bound.ct) == ("?", {0: side}, ct)
    assert bound.is_read
    assert not blank.is_read


def test_overflows_stand_beside_levels():
    seen = settled(read_table(CASES / "overflow.csv")).observations()
    bounds = sum(len(one.bounds_after or ()) for one in seen)
    assert bounds == (CASES / "overflow.csv").read_text().count("OVRFLW") > 0
    assert bounds + sum(len(one.raw_after) for one in seen) == 4 * len(seen)


def test_a_series_starts_and_ends_steps_on_bounds(tmp_path):
    rows = table(tmp_path, "time,A\n0,0.2\n1,OVRFLW\n2,0.3\n", time_series=True).rows
    assert rows[0].bounds_after == rows[1].bounds_before == {0: "above"}


def test_a_bound_is_no_hold_and_no_boolean(tmp_path):
    assert "hold:A is '>1'" in table(tmp_path, "hold:A,after:A\n>1,1\n").problems[0]
    assert "above the range" in table(tmp_path, "before:A,after:A\n0,1\n1,1\n0,>3\n").problems[0]


def test_ct_values_give_no_inverted_rules(tmp_path):
    assert read_table(CASES / "undetermined.csv").ct == {0, 1, 2, 3}
    assert fit_table(read_table(CASES / "undetermined.csv")).genes["C"].rule == "B"
    titled = table(
        tmp_path, "Raw Cq values\nbefore:A,after:A\n" + "0,33.1\n1,20.5\n0,33.4\n1,20.9\n" * 2
    )
    assert fit_table(titled).genes["A"].rule == "A"


def test_expression_from_ct_values_is_not_ct():
    assert all(map(states_ct, ["CT", "Cq Mean", "ΔΔCt", "delta Ct", "C(t)"]))
    assert not any(map(states_ct, ["2^-ddCt", "-ΔCt", "CTCF", "OCT4", "Fold change (ΔΔCt)"]))
