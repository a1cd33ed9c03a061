"""Every column and line of a prior is used, or named as unused."""

from pathlib import Path

import openpyxl
import pytest

from ableloop.agent import Campaign, simulated
from ableloop.logic import InputError, parse_bnet
from ableloop.logic.formats.prior_lines import PriorFile
from ableloop.logic.formats.priors import prior_genes, read_prior
from tests.helpers import cli

FILES = Path(__file__).with_name("priors")
SIGNED = {"B": {"A": "+", "C": "-"}, "C": {"B": "+"}}


def regulators(path, genes="ABCD"):
    return {gene: known.regulators for gene, known in read_prior(path, list(genes)).items()}


def written(tmp_path, text, name="p.csv"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "expected"),
    [("mor.csv", SIGNED), ("header.sif", SIGNED), ("is-inhibition.tsv", {"B": {"A": "-"}})],
)
def test_signs_are_kept(name, expected, caplog):
    assert (regulators(FILES / name), caplog.messages) == (expected, [])
    assert set(prior_genes(PriorFile(FILES / name))) <= set("ABC")


@pytest.mark.parametrize(
    ("name", "text", "unused"),
    [
        ("p.csv", "tf,confidence,target,mor\nA,x,B,5E-01\nC,x,B,-0.2\nB,y,C,1", "confidence"),
        ("p.csv", "from,to,weight,\nA,B,2,\nC,B,-1,hm\nB,C,1,", "number 4"),
        ("p.csv", "source,target,sign,pmid\nA,B,+,\n#D,B,+,\n,,,7\nC,B,-,\nB,C,+,", "gene were"),
        ("p.csv", "Mine\nsource,target,Effect\nA,B,Activation\nC,B,represses\nB,C,+", "header"),
        ("p.sif", "source target sign\nA B 1\nC B -1\nB C 1\nB Z 1", "1 edge lies outside"),
        ("p.sif", "A 1 B\nC -1 B\nB 1 C\nD\n", "no edge were not used: 4"),
        ("p.sif", "A 1 B\nC -1 B\nB 1 C\nD 1 and1\n", "nowhere were not used: and1"),
    ],
    ids=range(7),
)
def test_what_is_not_used_is_named(tmp_path, caplog, name, text, unused):
    assert regulators(written(tmp_path, text, name)) == SIGNED
    assert unused in caplog.text


def test_a_workbooks_other_sheets_are_named(tmp_path, caplog):
    book = openpyxl.Workbook()
    for row in ["source", "target", "sign"], ["A", "B", -1]:
        book.active.append(row)
    book.create_sheet("more").append(["C", "B", 1])
    book.save(tmp_path / "p.xlsx")
    assert regulators(tmp_path / "p.xlsx") == {"B": {"A": "-"}}
    assert "sheet 'more'" in caplog.text


def test_strengths_are_not_taken_for_signs(tmp_path, caplog):
    assert regulators(written(tmp_path, "source,target,weight\nA,B,0.9")) == {"B": {"A": "?"}}
    assert "columns were not used: weight" in caplog.text


def test_init_counts_the_edges_outside_once(tmp_path):
    result = cli("init", tmp_path, "--genes", "A,B,C,D", "--prior", FILES / "wider.sif")
    assert result.stderr.count("1 edge lies outside the campaign, which lacks Z.") == 1
    with Campaign.open(tmp_path) as campaign:
        assert campaign.settings.prior["C"].regulators == {"B": "+", "*": "?"}
        assert not campaign.settings.prior["B"].is_open


def test_a_target_that_lost_a_regulator_is_audited_against_all(tmp_path):
    network = parse_bnet("A, A\nB, A & !C\nC, B\nD, B | C")
    with simulated(tmp_path, network, prior=FILES / "wider.sif") as campaign:
        campaign.run()
        certificates = campaign.certificates()
    assert (set(certificates["B"].candidates), certificates["C"].candidates) == ({"A", "C"}, None)


def test_a_likely_typo_is_pointed_out_and_narrows_nothing(tmp_path, caplog):
    text = "STAT1 1 NFkB\nIRF1 1 NF-kB\nSTAT1 1 IRF1\nIRF1 1 STAT3\nIRF1 1 STAT1"
    assert regulators(written(tmp_path, text, "p.sif"), ["STAT1", "IRF1", "NF-kB"]) == {
        "NF-kB": {"IRF1": "+", "*": "?"},
        "IRF1": {"STAT1": "+"},
        "STAT1": {"IRF1": "+"},
    }
    assert "did you mean NF-kB for NFkB?" in caplog.text


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ((FILES / "rule-against-sign.csv").read_text(), "contradicts itself on B: A has the sign"),
        ("source,target,required,rule\nA,B,yes,C", "A is required"),
        ("source,target,sign,mor\nA,B,+,-1", "line 2: .*different signs"),
        ("source,target,sign,Sign\nA,B,+,-", "two columns"),
        ("source,target\nX,Y", "no rule for these genes"),
        ("target,rule\nB,A & Z", "line 2: 'Z' is not"),
    ],
    ids=range(6),
)
def test_a_prior_with_no_one_meaning_is_refused(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        regulators(written(tmp_path, text))
