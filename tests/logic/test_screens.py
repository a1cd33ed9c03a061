from pathlib import Path

import anndata
import h5py
import numpy as np
import pytest
from scipy.sparse import csc_matrix, csr_matrix

from ableloop.agent import Campaign, ensemble, fit_table
from ableloop.logic import InputError, read_problem, read_screen, read_table
from ableloop.logic.formats.tables.screen_labels import Labels
from tests.helpers import cli, cli_json

CASES = Path(__file__).parent / "screens"
# A activates B and represses C. D is never expressed differently.
LEVELS = {
    "control": [9, 9, 0.2, 5],
    "A": [0.2, 0.2, 9, 5],
    "B": [9, 0.2, 0.2, 5],
    "A+C": [0.2, 0.2, 0.2, 5],
    "Other": [9, 9, 0.2, 5],
}


@pytest.fixture(params=[np.asarray, csr_matrix, csc_matrix])
def screen(tmp_path, request):
    labels = list(LEVELS) * 40
    counts = (
        np.random.default_rng(0).poisson([LEVELS[label] for label in labels]).astype(np.float32)
    )
    data = anndata.AnnData(request.param(counts))
    data.var_names, data.obs["perturbation"] = list("ABCD"), labels
    data.write_h5ad(tmp_path / "screen.h5ad")
    return tmp_path / "screen.h5ad"


def test_groups_become_endpoints_against_their_controls(screen, tmp_path):
    with Campaign.create(tmp_path / "c", list("ABCD")) as campaign:
        assert "Other (40 cells): skipped" in cli("tell", campaign.path, screen).stdout
        seen = {
            x.held: (x.kind, x.before, x.after)
            for x in campaign.journal.current().observations.values()
        }
        assert seen["0???"] == ("endpoint", "110?", "001?")
        assert seen["0?0?"] == ("endpoint", "110?", "000?")
        assert seen[""] == ("endpoint", "110?", "110?")
        assert "certified" not in campaign.status().counts()
        assert {row.action for row in campaign.tell(read_screen(screen, campaign.genes)).rows} == {
            "skipped"
        }


@pytest.mark.parametrize("flags", [(), ("--steps",)])
def test_a_screen_gives_rules_as_endpoints_or_as_steps(screen, flags):
    genes = cli_json("fit", screen, *flags)["genes"]
    assert list(genes) == ["A", "B", "C", "D", "Other"]
    assert (genes["B"]["rule"], genes["C"]["rule"]) == ("A", "!A")


@pytest.mark.parametrize(
    ("name", "control", "rules"),
    [
        ("plus", "control", {"GC": "GA | GB", "GD": "GC"}),
        ("underscore", "control", {"GC": "GA | GB", "GD": "GC"}),
        ("ensembl", "ctrl", {"GC": "GA | GB", "GD": "GC"}),
        ("depth", "control", {}),
        ("log1p", "control", {"C": "A"}),
    ],
)
def test_screens_as_they_come(name, control, rules):
    words = CASES / f"{name}.h5ad", "--control", control
    fitted = cli_json("fit", *words)["genes"]
    assert {gene: found["rule"] for gene, found in fitted.items() if found["rule"]} == rules
    best = cli_json("ensemble", *words, "--searches", 4, "--iterations", 2000)["best"]["rules"]
    assert {gene: rule for gene, rule in best.items() if rule != gene} == rules


def test_an_ensemble_names_the_genes_that_it_leaves_out_and_predicts_counts():
    found = ensemble(read_problem(CASES / "log1p.h5ad"), searches=2, iterations=500)
    assert found.predict({"A": False})["C"].level == pytest.approx(8, abs=0.5)
    notes = " ".join(read_problem(CASES / "depth.h5ad").notes)
    assert "2 of 4 measured genes are not read-outs" in notes and "C, HK" in notes


@pytest.mark.parametrize(
    ("label", "targets"),
    [
        ("A_B", ("A", "B")),
        ("B + A", ("A", "B")),
        ("sgA_2", ("A",)),
        ("A-1|B.g2", ("A", "B")),
        ("A_guide3_B_sg1", ("A", "B")),
        ("NKX2-1", ("NKX2-1",)),
        ("NKX2-1-2", ("NKX2-1",)),
        ("X_Y_A", ("A", "X_Y")),
        ("A_+_7032.23-P1P2", ("A",)),
        ("A_NT", ("A",)),
        ("NT_12", ()),
        ("NT3", ()),
        ("Unread_1", ("Unread",)),
        ("nan", None),
    ],
)
def test_labels_name_their_genes(label, targets):
    names = {name: name for name in ("A", "B", "NKX2", "NKX2-1", "X_Y")}
    assert Labels(names, "NT").targets(label) == targets


def test_guides_are_pooled_and_depth_is_evened_in_a_wide_screen(tmp_path):
    labels = ["NT_1", "NT_2", "sgG0_1", "sgG0_2", "G1_1", None] * 50
    rates = np.full((len(labels), 80), 20.0)
    rates[2::6, [0, 5]] = rates[3::6, [0, 5]] = rates[4::6, 1] = 2
    rates[4::6] /= 3
    data = anndata.AnnData(np.log1p(np.random.default_rng(0).poisson(rates)))
    data.var_names, data.obs["guide"] = [f"G{at}" for at in range(80)], labels
    data.write_h5ad(path := tmp_path / "wide.h5ad")
    cells = []
    screen = read_screen(path, column="guide", control="NT", progress=lambda *x: cells.append(x))
    assert screen.cells.tolist() == [100, 50, 100] and cells[-1] == (300, 300)
    assert screen.skipped == [("nan (50 cells)", "no perturbation")]
    assert "log1p" in screen.remarks[0]
    report = fit_table(screen)
    assert [(e.source, e.target) for e in report.edges if e.score > 0.1] == [("G0", "G5")]
    assert report.genes["G5"].levels.off == pytest.approx(2, abs=0.4)


@pytest.mark.parametrize("long", [False, True])
def test_log_fold_changes_are_read_wide_or_long(tmp_path, long):
    changes = np.random.default_rng(0).normal(0, 0.05, (8, 8)) - 3 * np.eye(8)
    changes[0, 1:3], changes[1, 2] = (-2, 2), 2
    genes = list("ABCDEFGH")
    rows = [["Perturbation", *genes], *([g, *row] for g, row in zip(genes, changes, strict=True))]
    if long:
        rows = [[r[0], g, x, 0.5] for r in rows[1:] for g, x in zip(genes, r[1:], strict=True)]
        rows.insert(0, ["perturbation", "gene", "log2FoldChange", "padj"])
    (path := tmp_path / "changes.csv").write_text("\n".join(",".join(map(str, r)) for r in rows))
    fitted = fit_table(read_table(path)).genes
    assert (fitted["B"].rule, fitted["C"].rule) == ("A", "!B")
    best = ensemble(read_problem(path), searches=2, iterations=2000).report.best
    assert (best.rules["B"], best.rules["C"]) == ("A", "!B")
    path.write_text(path.read_text().replace("-2.0", "low"))
    with pytest.raises(InputError, match="B is 'low'"):
        read_table(path)


def test_a_half_written_screen_is_refused(screen):
    with h5py.File(screen, "r+") as file:
        del file["var"]
        file.create_group("var").attrs.update(
            {"encoding-type": "dict", "encoding-version": "0.1.0"}
        )
    with pytest.raises(InputError, match="do not match `X`"):
        read_screen(screen)


def test_fold_changes_account_for_odd_labels_and_columns(tmp_path):
    (path := tmp_path / "changes.csv").write_text("perturbation,Myc,,Fos,\nMYC,-3,7,2,\nJun,0,8,1,")
    screen = read_table(path)
    assert [row.held for row in screen.rows] == ["", "0??", "??0"], "MYC is Myc, and Jun is new"
    assert screen.remarks[-1].endswith("never read: Jun.")
    assert screen.skipped == [("column 3", "no gene in its header")]
    path.write_text("perturbation,gene,logFC\nA,A,-3\nA,,2")
    with pytest.raises(InputError, match="line 3 names no gene"):
        read_table(path)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"column": "guide"}, "perturbation"),
        ({"control": "NT"}, "controls' label"),
        ({"genes": ["Z"]}, "'Z'"),
    ],
)
def test_a_mismatch_is_explained(screen, options, complaint):
    with pytest.raises(InputError, match=complaint):
        read_screen(screen, **options)
