from pathlib import Path

import pytest

from ableloop.logic import InputError, parse_bnet, read_table

CASES = Path(__file__).parent / "cases"
TRUTH = parse_bnet("A, !C\nB, A\nC, A & B")


def read(folder, text):
    (folder / "t.csv").write_text(text)
    return read_table(folder / "t.csv", time_series=True)


@pytest.mark.parametrize(
    ("name", "steps"), [("time-with-unit", 8), ("replicates", 32), ("long", 16)]
)
def test_every_step_is_one_true_update(name, steps):
    table = read_table(CASES / "series" / f"{name}.csv", time_series=True)
    assert (table.genes, len(table.rows)) == (TRUTH.genes, steps)
    before, after = (
        [list(map(int, getattr(r, p))) for r in table.rows] for p in ("before", "after")
    )
    assert (TRUTH.step(before) == after).all()


def test_genes_in_rows_under_numbered_columns():
    table = read_table(CASES / "series" / "genes-in-rows.csv", time_series=True)
    assert table.genes == ("geneA", "geneB", "geneC")
    assert [row.after for row in table.rows] == ["000", "100", "110", "111", "011", "000"]


@pytest.mark.parametrize(
    "text",
    [
        "time_min,A,B\n0,0,0\n10.1,0,1\n19.9,1,1\n",
        "Hours,A,B\n0,0,0\n30 min,0,1\n1h,1,1\n",
        "A,B,Time [h]\n0,0,0:00\n0,1,0:30\n1,1,1:00\n",
        "time;A;B\n0,5;0,0;0,0\n1,0;0,0;1,0\n1,5;1,0;1,0\n",
        "Plate 3,Monday,JB\ntime,A,B\n0,0,0\n1,0,1\n2,1,1\n",
        ",A,B\n0,0,0\n1,0,1\n2,1,1\n",
        ",A,B\ns1,0,0\ns2,0,1\ns3,1,1\n",
        "ORF,0h,2h,4h\nA,0,0,1\nB,0,1,1\n",
        "Exported,2026\n\ngene,0,1,2\nA,0,0,1\nB,0,1,1\n",
        "Run 3, January\ntime,A,B\n0,0,0\n1,0,1\n2,1,1\n",
        "Gene,Time,Value\nA,0,0\nA,2,1\nA,1,0\nB,0,0\nB,1,1\nB,2,1\n",
        "replicate,A,B\n1,0,0\n1,0,1\n2,1,0\n1,0,1\n1,1,1\n",
    ],
)
def test_other_spellings_and_layouts(tmp_path, text):
    table = read(tmp_path, text)
    assert table.genes == ("A", "B")
    assert [(row.before, row.after) for row in table.rows] == [("00", "01"), ("01", "11")]


def test_what_makes_no_step_is_named(tmp_path):
    table = read(tmp_path, "series,time,A,notes\nx,0,0,ok\nx,1,1,\ny,0,1,\n")
    assert [place for place, _ in table.skipped] == ["line 4", "column 'notes'"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ((CASES / "series" / "uneven.csv").read_text(), "gaps between time points differ"),
        ("time,A\n0,0\n2,1\n4,0\n5,1\n", "gaps between time points differ"),
        ((CASES / "midas" / "inhibitor.csv").read_text(), "MIDAS"),
        ("before:A,after:A\n0,1\n1,0\n", "Leave out --time-series"),
        ("0,1,1\n1,0,1\n", "Add a header"),
        ("Zeit,A\n0,0\n5,1\n10,1\n", "'Zeit' counts up"),
        (",early,late\nA,0,1\nB,1,1\n", "rows or its columns"),
    ],
)
def test_what_is_not_a_series_of_single_updates_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
