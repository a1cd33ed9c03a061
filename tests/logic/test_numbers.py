from pathlib import Path

import pandas
import pytest

from ableloop.logic import InputError, read_problem, read_table
from ableloop.logic.formats.tables.frames import read_frame

CASES = Path(__file__).parent / "cases" / "numbers"


def levels(folder, separator, cells):
    rows = [f"before:A{separator}after:A", *(f'0{separator}"{cell}"' for cell in cells)]
    (folder / "t.csv").write_text("\n".join(rows), "utf-8")
    return [row.raw_after[0] for row in read_table(folder / "t.csv").rows]


def test_counts_with_thousands_separators():
    assert read_table(CASES / "counts.csv").rows[2].raw_after == {0: 672, 1: 594, 2: 631, 3: 25004}
    with pytest.raises(InputError, match=r"'26.914' \(line 4\) is ambiguous beside '521'"):
        read_table(CASES / "counts-points.csv")


@pytest.mark.parametrize(
    ("separator", "cells", "values"),
    [
        (",", ["24,000", "600"], [24000, 600]),
        ("\t", ["24,000", "600.5"], [24000, 600.5]),
        (";", ["24,000", "600,5"], [24, 600.5]),
        (";", ["24.000", "600,5"], [24000, 600.5]),
        (";", ["24.000", "1.250.000", "600"], [24000, 1250000, 600]),
        (";", ["24,125", "3,500"], [24.125, 3.5]),
        (",", ["24.125", "3.500"], [24.125, 3.5]),
        (",", ["26.9140", "25.679", "521"], [26.914, 25.679, 521]),
        (";", ["24\N{NO-BREAK SPACE}000,5", "1'200", "\N{MINUS SIGN}2e3"], [24000.5, 1200, -2000]),
    ],
)
def test_one_style_is_chosen_for_the_file(tmp_path, separator, cells, values):
    assert levels(tmp_path, separator, cells) == values


@pytest.mark.parametrize(
    ("separator", "cells", "cause"),
    [
        (";", ["24,000", "600"], "ambiguous beside '600'"),
        ("\t", ["24,000", "3,500"], "ambiguous"),
        (";", ["24,000", "3.500"], "ambiguous"),
        (";", ["0,5", "0.7"], "one style"),
    ],
)
def test_a_style_in_doubt_is_refused(tmp_path, separator, cells, cause):
    with pytest.raises(InputError, match=cause):
        levels(tmp_path, separator, cells)


def test_a_frames_numbers_are_exact_and_its_text_has_a_style():
    frame = pandas.DataFrame({"before:A": [0, 1], "after:A": [26.914, 521]})
    assert [row.raw_after[0] for row in read_frame(frame).rows] == [26.914, 521]
    with pytest.raises(InputError, match="ambiguous"):
        read_frame(pandas.read_csv(CASES / "counts.csv"))


def test_series_and_midas_follow_the_same_rule(tmp_path):
    (path := tmp_path / "t.csv").write_text('time,A\n0,600\n500,"24,000"\n"1,000",700\n')
    assert [row.raw_after[0] for row in read_table(path, time_series=True).rows] == [24000, 700]
    path.write_text('TR:S,DA:ALL,DV:O\n1,"1,440",0.9\n1,30,0.2\n')
    assert read_problem(path).experiments[0].targets[0, 1] == 0.9
