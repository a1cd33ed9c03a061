import pytest

from ableloop.logic import InputError, read_table
from ableloop.logic.formats.files import read_toml

GREEK = ["NFκB", "IκBε", "TGFβ", "IFNγ", "PKCδ", "PKCζ", "14-3-3θ", "β-catenin", "µ"]  # noqa: RUF001


def genes_read(path, gene, encoding):
    path.write_bytes(f"before:{gene},after:{gene}\n0,1\n".encode(encoding))
    return read_table(path).genes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_greek_names_survive_a_table(tmp_path, encoding):
    assert [genes_read(tmp_path / "t.csv", gene, encoding)[0] for gene in GREEK] == GREEK


def test_a_big_endian_table(tmp_path):
    (tmp_path / "t.csv").write_bytes("\ufeffbefore:µ,after:µ\n0,1\n".encode("utf-16be"))
    assert read_table(tmp_path / "t.csv").genes == ("µ",)


def test_a_windows_table(tmp_path):
    assert genes_read(tmp_path / "t.csv", "Krüppel™", "cp1252") == ("Krüppel™",)


def test_settings_are_utf8_and_nothing_else(tmp_path):
    path = tmp_path / "campaign.toml"
    for encoding in "utf-8", "utf-8-sig":
        path.write_text('genes = ["NFκB"]', encoding)
        assert read_toml(path) == {"genes": ["NFκB"]}
    path.write_text('seed = 1\ngenes = ["Krüppel"]', "cp1252")
    with pytest.raises(InputError, match="line 2 is not UTF-8"):
        read_toml(path)


@pytest.mark.parametrize("content", [b"%PDF-1.4\n1 0 obj\n", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"])
def test_a_document_or_picture_is_not_taken_for_a_table(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match="not a text file"):
        read_table(tmp_path / "t.csv")
