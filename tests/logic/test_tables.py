import openpyxl
import pytest

from ableloop.logic import InputError, read_table
from ableloop.logic.formats import files
from ableloop.logic.records.levels import settled

CLEAN = "before:A,before:B,after:A,after:B\n0,1,1,\n1,0,0,1\n"
STEPS = [("01", "1?"), ("10", "01")]


def steps(path, genes=None, **options):
    return [
        (seen.before, seen.after)
        for seen in settled(read_table(path, genes, **options)).observations()
    ]


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return tmp_path / "table.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.upper(),
        CLEAN.replace("0", "Off").replace("1", "TRUE"),
        CLEAN.replace(",", ";").replace("1", "1,0").replace("0;", "0,0;").replace("1,0,0", "1,0"),
        "Screen 3, January\n\n" + CLEAN + "End of table\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        "A_t_1,B_t_1,A_t,B_t\n0,1,1,NA\n1,0,0,1",
        'after:B,note,before:A,after:A,before:B\n,"a,\nb",0,1,1\n1,,1,0,0\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_variants_give_the_clean_result(saved, text, encoding):
    assert steps(saved(text, encoding), ["A", "B"]) == STEPS


def test_xlsx_with_a_cover_sheet_and_typed_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("data")
    for row in (["Title"], CLEAN.split()[0].split(","), [0, True, 1.0], [], ["on", False, "0", 1]):
        sheet.append(row)
    book.save(tmp_path / "table.xlsx")
    assert steps(tmp_path / "table.xlsx") == STEPS


def test_every_row_is_accounted_for(saved):
    text = "Title\n" + CLEAN + "\n0,x,maybe,1\n0,1,1\n" + CLEAN.split()[0] + "\n0,1,2,1"
    table = settled(read_table(saved(text)))
    assert [row.place for row in table.rows] == ["line 3", "line 4", "line 9"]
    assert [place for place, _ in table.skipped] == ["line 1", "line 5", "line 8"]
    assert [problem[:24] for problem in table.problems] == [
        "line 6: before:B is 'x'.",
        "line 6: after:A is 'mayb",
        "line 7: it has 3 entries",
        "line 9: after:A is 2. Us",
    ]


def test_holds_kinds_and_notes(saved):
    (row,) = read_table(saved("ID,Kind,before:A,after:A,hold:A,Who\nw1,Endpoint,0,1,1,me\n")).rows
    assert (row.id, row.kind, row.held, row.notes) == ("w1", "endpoint", "1", {"Who": "me"})


def test_names_are_free_text_and_case_sensitive(saved):
    genes = ("wg", "WG", "NF-kB", "Cdc20&Cdc14", "β:1")
    header = ",".join(f"{part}:{gene}" for part in ("before", "after") for gene in genes)
    assert read_table(saved(header)).genes == genes
    with pytest.raises(InputError, match="Did you mean wg or WG"):
        read_table(saved(header.replace("after:wg", "after:Wg")), genes)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "is empty"),
        ("A,B\n0,1\n1,1\n", "--time-series"),
        ("before:A,after:A,after:A\n", "both"),
        ("before:a,after:A\n", "differ only in case"),
        ('before:A,after:A,note\n0,1,"oops\n1,0,\n', "quotes"),
    ],
)
def test_what_is_ambiguous_is_refused(saved, text, complaint):
    with pytest.raises(InputError, match=complaint):
        steps(saved(text))


def test_limits_and_damage(saved, tmp_path, monkeypatch):
    (tmp_path / "broken.xlsx").write_text(CLEAN)
    with pytest.raises(InputError, match="cannot be read as xlsx"):
        read_table(tmp_path / "broken.xlsx")
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        read_table(saved(CLEAN))


@pytest.mark.parametrize(
    "text",
    [
        "time,A,B\n0,0,0\n1,0,1\n2,1,1\n0,1,0\n1,0,0\n",
        "Series;Time;A;B\nx;1,0;1;1\ny;0;1;0\nx;0,5;0;1\nx;0;0;0\ny;0,5;0;0\n",
        "gene,0,1,2,0,1\nA,0,0,1,1,0\nB,0,1,1,0,0\n",
        "series,gene,t0,t1,t2\nx,A,0,0,1\nx,B,0,1,1\ny,A,1,0,\ny,B,0,0,\n",
    ],
)
def test_time_series_never_join_across_series(saved, text):
    found = [step for step in steps(saved(text), time_series=True) if step[1] != "??"]
    assert found == [("00", "01"), ("01", "11"), ("10", "00")]


def test_a_missing_time_point_is_not_taken_for_one_step(saved):
    table = read_table(saved("time,A,B\n0,0,0\n1,0,1\n2,1,1\n4,1,0\n"), time_series=True)
    assert len(table.rows) == 2
    assert table.skipped == [
        ("line 4", "the next time point is missing"),
        ("line 5", "no time point next to it"),
    ]


@pytest.mark.parametrize("genes", [None, ["A", "B"]])
@pytest.mark.parametrize("name", ["after B", "after_B", "B after", "After.B", "B (after)"])
def test_a_loose_header_still_gives_its_gene(saved, name, genes):
    assert steps(saved(CLEAN.replace("after:B", name)), genes) == STEPS
    assert steps(saved(CLEAN.replace("after:B", name).replace(":", "_")), genes) == STEPS


@pytest.mark.parametrize("name", ["B", "afer:B"])
def test_a_read_out_does_not_pass_for_a_note(saved, name):
    with pytest.raises(InputError, match="may be meant as after:B"):
        read_table(saved(CLEAN.replace("after:B", name)))


def test_unused_columns_and_unread_genes_are_named(saved):
    text = "well,before:A,before:B,after:A,after lunch,,\nA01,0,1,1,yes,7,\n"
    assert read_table(saved(text)).skipped == [
        ("column 'after lunch'", "a note, not data"),
        ("column 6", "a note, not data"),
        ("gene B", "no after: column"),
    ]


def test_stray_quotes_swallow_no_rows(saved):
    text = 'before:A,after:A,note\n0,1,"odd\n1,0,\n1,1,5 cm"\n'
    with pytest.raises(InputError, match="lines 2 to 4: quotes join"):
        read_table(saved(text))
    (row,) = read_table(saved('before:A,after:A,note\n0,1,"odd:\nwashed, dried, read"\n')).rows
    assert row.notes == {"note": "odd:\nwashed, dried, read"}


def test_a_row_of_means_is_not_an_experiment(saved):
    table = read_table(saved("id,before:A,after:A\na,0,600\nb,1,900\nMean,0.5,750\n"))
    assert [row.id for row in table.rows] == ["a", "b"]
    assert table.skipped == [("line 4", "a summary of other rows")]
