import sys

import pytest

from ableloop.logic import InputError
from ableloop.logic.formats.plates.reading import read_results
from tests import fuzz


@pytest.fixture
def read(shared):
    def read(name, gene=None, genes=("A", "B")):
        results = read_results(shared / "instruments" / name, genes, gene=gene)
        return results, {
            (row.spot.well, genes[at]): (row.raw_after or {}).get(at, symbol)
            for row in results.rows
            for at, symbol in enumerate(row.after)
            if symbol != "?"
        }

    return read


def test_quantstudio(read):
    results, values = read("quantstudio.txt", genes=("TARGET_1",))
    assert (len(values), results.ct) == (16, {0})
    assert values["A18", "TARGET_1"] == 18.842, "it is in the results, but not in the set-up"


def test_cfx(read):
    with pytest.raises(InputError, match="'FAM', 'VIC'"):
        read("cfx_maestro.csv")
    results, values = read("cfx_maestro.csv", ["FAM=B", "VIC=A"])
    assert (len(values), results.ct) == (48, {0, 1})
    assert values["D06", "A"] == pytest.approx(20.91028)


def test_gen5(read):
    pytest.importorskip("allotropy")
    results, values = read("gen5_overflow.txt", "B")
    assert (values["A01", "B"], values["A08", "B"], len(values)) == (2.1, ">", 91)
    assert ("well D12", "B reads MISSED") in results.skipped
    assert {row.spot.plate for row in results.rows} == {""}, "any run's first plate is Plate 1"
    assert read("gen5_overflow.txt", genes=("A", "abs450"))[1]["A01", "abs450"] == 2.1
    _, values = read("gen5_two_channels.txt", ["A", "B"])
    assert (values["H12", "A"], values["H12", "B"]) == (25030, 26030)


def test_softmax(read):
    pytest.importorskip("allotropy")
    with pytest.raises(InputError, match="'426', '426 #2', '426 #3'"):
        read("softmax_pro.txt", "A")
    results, values = read("softmax_pro.txt", ["426=A", "426 #3=B"])
    assert (values["A02", "A"], values["A02", "B"]) == (0.02, 0.06)
    assert {("well B01", "A reads Path?"), ("values of '426 #2'", "not matched to a gene")} < {
        *results.skipped
    }


def test_spaces_at_the_ends_of_an_exports_lines_do_no_harm(tmp_path):
    pytest.importorskip("allotropy")
    (path := tmp_path / "run.txt").write_text(fuzz.GEN5.replace("\n", " \n"))
    assert [row.raw_after for row in read_results(path, ["A"]).rows][:2] == [{0: 0.15}, None]


def test_a_plate_reader_needs_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "allotropy.to_allotrope", None)
    (tmp_path / "run.txt").write_text("##BLOCKS= 1\n")
    with pytest.raises(InputError, match="`instruments` extra"):
        read_results(tmp_path / "run.txt", ["A"])
