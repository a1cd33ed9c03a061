from pathlib import Path

import pytest

from ableloop.logic import InputError, read_problem, read_table

CASES = Path(__file__).parent / "cases" / "midas"


def case(name, time=None):
    prior = CASES / f"{name}.sif"
    return read_problem(CASES / f"{name}.csv", prior if prior.exists() else None, time)


def holds(problem):
    return [
        {
            node: value
            for node, value in zip(problem.tissue.nodes, one.held, strict=True)
            if value >= 0
        }
        for one in problem.experiments
    ]


def test_an_inhibitor_holds_its_node_off():
    assert holds(case("inhibitor")) == [{"EGF": 1}, {"EGF": 1, "MEK": 0}]


def test_a_capital_i_is_part_of_a_name(tmp_path):
    assert holds(case("capital-i")) == [{"IGFI": 1, "PolyI": 0}, {"IGFI": 0, "PolyI": 1}]
    (tmp_path / "t.csv").write_text("TR:MEKI,DA:ALL,DV:MEK\n1,10,0\n")
    with pytest.raises(InputError, match="may be a stimulus, or an inhibitor of MEK"):
        read_problem(tmp_path / "t.csv")


def test_a_combination_gives_each_and_a_dummy_nothing():
    assert holds(case("combo")) == [{"L1": a, "L2": b} for b in (0, 1) for a in (0, 1)]


def test_each_read_out_has_its_own_last_time():
    assert case("two-times").experiments[0].targets[0, 1:].tolist() == [1, 1]
    assert "Skipped read-out MEK: no value at that time." in case("two-times", 30).notes


def test_a_column_with_no_prefix_is_refused_or_named(tmp_path):
    with pytest.raises(InputError, match="column S has no prefix"):
        case("no-prefix")
    (tmp_path / "t.csv").write_text("who,TR:S,DA:ALL,DV:O\nme,1,10,0\nme,5,10,1\n")
    assert read_problem(tmp_path / "t.csv").notes[-2:] == (
        "TR:S has several doses, which all count as given.",
        "Skipped column 'who': a note, not data.",
    )


def test_it_is_not_a_table_of_steps():
    with pytest.raises(InputError, match="Give it to `ensemble`"):
        read_table(CASES / "inhibitor.csv")


@pytest.mark.parametrize(
    ("start", "low", "high"),
    [
        ("0", "<0.01", "OVRFLW"),
        ("120", "125", "OVRFLW"),
        ("BLQ", "BLQ", "900"),
        ("Undetermined", "Undetermined", "24"),
    ],
)
def test_a_value_out_of_range_is_the_highest_or_the_lowest(tmp_path, start, low, high):
    (tmp_path / "t.csv").write_text(f"TR:S,DA:ALL,DV:O\n0,0,{start}\n0,9,{low}\n1,9,{high}\n")
    found = [one.targets[0, -1] for one in read_problem(tmp_path / "t.csv").experiments]
    assert found == pytest.approx([0, 1], abs=0.01)
