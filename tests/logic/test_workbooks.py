import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import pytest

from ableloop.logic import InputError, read_table

CASES = Path(__file__).parent / "cases" / "workbooks"


def book_of(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def read(book, folder):
    book.save(folder / "t.xlsx")
    return read_table(folder / "t.xlsx")


@pytest.mark.parametrize("name", ["uncalculated.xlsx", "no-cached-value.xlsx"])
def test_formulas_that_were_never_calculated_are_refused(name):
    with pytest.raises(InputError, match=r"line 2: .* never calculated"):
        read_table(CASES / name).observations()


def test_a_calculated_formula_gives_its_value(tmp_path):
    with (
        zipfile.ZipFile(CASES / "uncalculated.xlsx") as old,
        zipfile.ZipFile(tmp_path / "t.xlsx", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'fullCalcOnLoad="1"', b""))
    assert read_table(tmp_path / "t.xlsx").rows[0].after == "0"


def test_a_merged_cell_stands_in_each_of_its_rows():
    rows = read_table(CASES / "merged.xlsx").rows
    assert [(row.kind, row.held) for row in rows] == [("endpoint", "0?")] * 2


def test_an_error_is_not_a_value_and_not_a_free_gene(tmp_path):
    book = book_of(["hold:A", "after:A"], [0, "#DIV/0!"], ["#N/A", 1])
    assert read(book, tmp_path).problems == [
        "line 2: after:A is '#DIV/0!', a spreadsheet error. Mend its formula.",
        "line 3: hold:A is '#N/A', a spreadsheet error. Mend its formula.",
    ]


def test_stored_numbers_have_no_style(tmp_path):
    table = read(book_of(["before:A", "after:A"], [0, 26.914], [1, 521]), tmp_path)
    assert [row.raw_after[0] for row in table.rows] == [26.914, 521]


def test_far_cells_and_other_sheets_are_named_and_cost_nothing(tmp_path):
    book = book_of(["before:A", "after:A"], *[[0, 1]] * 200)
    book.active["XFD1"] = book.active["XFD1048576"] = "x"
    book.create_sheet("plate 2").append([1, 0])
    tracemalloc.start()
    try:
        table = read(book, tmp_path)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
    assert len(table.rows) == 200
    assert [place for place, _ in table.skipped] == [
        "sheet 'plate 2'",
        "cell XFD1",
        "cell XFD1048576",
    ]
