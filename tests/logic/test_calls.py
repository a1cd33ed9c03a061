"""Levels in tables: their direction, scale, controls, plates and reference genes."""

from pathlib import Path

import numpy as np
import pytest

from ableloop.agent import fit_table
from ableloop.logic import InputError, parse_bnet, read_problem, read_table
from ableloop.logic.records.calls import Assay
from tests.helpers import all_states, cli, cli_json, read_rows, write_rows, write_table

CASES = Path(__file__).parent / "cases"
CT = CASES / "levels" / "ct.csv"
RULES = {"A": "A", "B": "A & !C", "C": "B", "D": "B | C"}
BNET = "".join(f"{gene}, {rule}\n" for gene, rule in RULES.items())
STATES = np.tile(all_states(4), (3, 1))
TRUE = parse_bnet(BNET).step(STATES).astype(int)
ONE_SEARCH = "--workers", 1, "--searches", 1, "--iterations", 200


def errors(deviation, shape=TRUE.shape, seed=0):
    return np.random.default_rng(seed).normal(0, deviation, shape)


def rules(path, **settings):
    return {name: g.rule for name, g in fit_table(read_table(path), **settings).genes.items()}


def rows_of(folder, levels):
    return read_rows(write_table(folder / "t.csv", "ABCD", STATES, levels))


def endpoints(folder, levels, **columns):
    """B's levels, with A held off and on in turn."""
    rows = [
        {"kind": "endpoint", "hold:A": at % 2, "after:B": level} | columns
        for at, level in enumerate(levels)
    ]
    return write_rows(folder / "ends.csv", rows)


def targets(problem, node):
    at = problem.tissue.species.index(node)
    return np.array([one.targets[0, at] for one in problem.experiments])


@pytest.mark.parametrize("name", ["ct-with-controls", "undetermined", "overflow", "log-normal"])
def test_a_table_that_shows_its_direction_gives_the_true_rules(name):
    report = fit_table(read_table(CASES / "levels" / f"{name}.csv"))
    assert {name: gene.rule for name, gene in report.genes.items()} == RULES
    assert all(g.read_outs.used == g.read_outs.read >= 32 for g in report.genes.values())


@pytest.mark.parametrize("settings", [{}, {"thresholds": 27}])
def test_what_could_be_ct_values_gets_a_question(settings):
    for gene in fit_table(read_table(CT), **settings).genes.values():
        assert (gene.rule, gene.read_outs.used, gene.read_outs.read) == (None, 0, 32)
        assert "Are its levels Ct values" in gene.note
    assert rules(CT, readout="Ct", **settings) == RULES


def test_every_command_asks_and_takes_the_answer(tmp_path):
    (model := tmp_path / "m.bnet").write_text(BNET)
    ends = endpoints(tmp_path, 33 - 11 * (np.arange(12) % 2) + errors(0.5, 12))
    for command in (
        ("check", model, CT),
        ("ensemble", ends),
        ("run", tmp_path / "c", "--replay", CT),
    ):
        assert "Are its levels Ct values" in cli(*command, ok=False).stderr
    assert cli_json("check", model, CT, "--readout", "ct")["agreement"] == 1
    assert cli_json("ensemble", ends, "--readout=ct", *ONE_SEARCH)["best"]["rules"]["B"] == "A"
    genes = cli_json("fit", CT, "--readout", "A=ct,B=ct", "--readout", "C=level")["genes"]
    assert [genes[name]["rule"] for name in "ABCD"] == ["A", "A & !C", "!B", None]


@pytest.mark.parametrize("text", ["cycles", "ct,A=level", "Z=ct"])
def test_a_bad_readout_is_refused(text):
    assert "one of" in cli("fit", CT, "--readout", text, ok=False).stderr


def test_controls_that_contradict_the_readout_give_no_rule():
    path = CASES / "levels" / "ct-with-controls.csv"
    for gene in fit_table(read_table(path), readout="level").genes.values():
        assert (gene.rule, gene.threshold.origin) == (None, "direction disputed")


def test_one_knocked_out_gene_shows_the_direction_of_all(tmp_path):
    held = [{"hold:A": 0, "after:A": level} for level in (33.2, 32.7)]
    assert rules(write_rows(tmp_path / "t.csv", read_rows(CT) + held)) == RULES


@pytest.mark.parametrize(
    ("levels", "settings"),
    [
        (np.where(TRUE, 22 + errors(0.6), 0), {"readout": "ct"}),
        (np.c_[TRUE[:, :1], (33 - 12 * TRUE + errors(0.6))[:, 1:]], {"readout": "ct"}),
        (np.where(TRUE, "OVRFLW", (0.2 + errors(0.03)).round(4)), {}),
        (np.where(TRUE, np.exp(5 + errors(0.5)).round(1), "<LOD"), {}),
        (np.where(TRUE, np.exp(8 + errors(0.8)), errors(6)).round(1), {}),
        (np.where(TRUE, np.exp(7 + errors(0.8)).round(), errors(1).round().clip(0)), {}),
        (np.exp(7 - 3 * TRUE + errors(0.3)), {"readout": "inverse"}),
        (1e-4 * np.exp(4 * TRUE + errors(0.5)), {}),
    ],
    ids=["0 as Ct", "0/1 by Ct", "overflow", "LOD", "negative", "zeros", "inverse", "tiny"],
)
def test_levels_of_other_kinds(tmp_path, levels, settings):
    assert rules(write_table(tmp_path / "t.csv", "ABCD", STATES, levels), **settings) == RULES


def test_undetermined_beside_expressions_is_off_but_says_nothing_of_the_numbers(tmp_path):
    levels = np.where(TRUE, np.exp(errors(0.3)).round(4), "Undetermined")
    path = write_table(tmp_path / "t.csv", "ABCD", STATES, levels)
    assert set(rules(path).values()) == {None}
    assert rules(path, readout="level") == RULES


@pytest.mark.parametrize("shared", [True, False])
def test_plate_offsets_as_large_as_the_signal_are_absorbed(tmp_path, shared):
    offsets = np.array([[0, 2, -2, 1], [2.2, 0, 1, -1.5], [-1.5, -1, 2.5, 2]])
    plates = np.arange(len(TRUE)) // 16
    shifts = offsets[plates, :1] if shared else offsets[plates]
    rows = rows_of(tmp_path, np.exp(6 + 2.3 * TRUE + shifts + errors(0.25)))
    rows = [row | {"Plate": plate} for row, plate in zip(rows, plates, strict=True)]
    assert rules(write_rows(tmp_path / "t.csv", rows)) == RULES


def test_named_controls_tell_a_plate_that_is_all_on_from_one_that_is_bright(tmp_path):
    wells = [(1, "", 0), (1, "", 1), (2, "", 1), (3, "", 0)] * 4
    wells += [(plate, "non-targeting", "") for plate in (1, 2, 3)] * 2
    rows = [
        {"plate": plate, "reference": name, "before:A": start}
        | {"after:A": np.exp(5 + 2 * (start == 1) + (0, 0, -2, 2)[plate] + error)}
        for (plate, name, start), error in zip(wells, errors(0.15, len(wells)), strict=True)
    ]
    assert rules(write_rows(tmp_path / "t.csv", rows)) == {"A": "A"}


@pytest.mark.parametrize("column", ["after:GAPDH", "GAPDH"])
@pytest.mark.parametrize("readout", ["ct", "level"])
def test_reference_genes_take_out_uneven_loading(tmp_path, readout, column):
    loading = errors(2.5, (len(TRUE), 1), seed=1)
    doublings = np.c_[3 * TRUE + errors(0.2), 0 * loading + 8] + loading
    levels = (30 - doublings if readout == "ct" else 100 * 2**doublings).round(4)
    rows = rows_of(tmp_path, levels[:, :4])
    rows = [row | {column: x} for row, x in zip(rows, ["", *levels[1:, 4]], strict=True)]
    path = write_rows(tmp_path / "t.csv", rows)
    assert not rules(path, readout=readout).items() >= RULES.items()
    assert rules(path, readout=readout, reference_genes=["GAPDH"]).items() >= RULES.items()
    table = Assay(readout=readout, reference_genes=["GAPDH"]).prepared(read_table(path))
    assert ("the levels of line 2", "no usable reference gene") in table.skipped
    with pytest.raises(InputError, match="ACTB has no levels"):
        rules(path, readout=readout, reference_genes=["ACTB"])
    with pytest.raises(InputError, match="set `readout`"):
        rules(path, reference_genes=["GAPDH"])


def test_overlapping_levels_are_not_exact_and_their_doubtful_values_are_counted(tmp_path):
    states, true = np.tile(STATES, (4, 1)), np.tile(TRUE, (4, 1))
    levels = np.exp(5 + 2.3 * true + errors(0.5, true.shape))
    path = write_table(tmp_path / "t.csv", "ABCD", states, levels)
    assert 0 < Assay().called(read_table(path)).noise(0) < 0.02
    assert Assay(thresholds=470).called(read_table(path)).noise(0) > 0
    assert Assay(readout="ct").called(read_table(CT)).noise(0) == 0
    shown = cli("fit", path, "--noise", 0.01).stdout
    assert "Read-outs used" in shown
    assert f" of {len(true)}" in shown


@pytest.mark.parametrize("name", ["relative", "small-shift"])
def test_endpoints_need_not_straddle_a_half(name):
    report = cli_json("ensemble", CASES / "levels" / f"{name}.csv", *ONE_SEARCH)
    assert report["best"]["rules"]["B"] == "A"
    assert any(note.startswith("Read-outs used:") for note in report["notes"])


def test_endpoints_without_two_peaks_are_graded_or_named(tmp_path):
    levels = np.exp(5 + errors(1, 40))
    problem = read_problem(endpoints(tmp_path, levels))
    assert (np.diff(targets(problem, "B")[levels.argsort()]) >= 0).all()
    assert (np.ptp(targets(problem, "B")), "graded" in problem.notes[3]) == (1, True)
    with pytest.raises(InputError, match="B: Its values are not bimodal"):
        read_problem(endpoints(tmp_path, 500 + errors(20, 40)))


def test_a_gene_that_moves_both_ways_has_three_levels(tmp_path):
    levels = np.exp(6 + 2 * (np.arange(12) % 2 * 2 - 1) + errors(0.1, 12))
    rest = [{"kind": "endpoint", "reference": "DMSO", "after:B": x} for x in (390, 410, 425)]
    path = write_rows(tmp_path / "t.csv", read_rows(endpoints(tmp_path, levels)) + rest)
    problem = read_problem(path)
    assert any("B: It has three levels" in note for note in problem.notes)
    assert targets(problem, "B").tolist() == [0, 1] * 6 + [1] * 3
    assert targets(problem, "B:high").tolist() == [0, 1] * 6 + [0] * 3


def test_raw_midas_is_taken_against_time_zero():
    files = CASES / "midas" / "raw.csv", "--prior", CASES / "midas" / "raw.sif"
    report = cli_json("ensemble", *files, *ONE_SEARCH)
    assert report["best"]["rules"]["O"] == "S"
    assert not any("Skipped" in note for note in report["notes"])


def test_raw_midas_may_fall_or_hold_ct_values(tmp_path):
    path = tmp_path / "m.csv"
    path.write_text("TR:S,DA:ALL,DV:O,DV:P\n0,0,900,31\n0,30,880,31.2\n1,30,70,24\n")
    with pytest.raises(InputError, match="levels of P Ct values"):
        read_problem(path)
    problem = read_problem(path, readout={"P": "ct"})
    assert [targets(problem, node).round().tolist() for node in "OP"] == [[1, 0], [0, 1]]
    path.write_text("TR:S,DA:ALL,DV:O\n0,30,880\n1,30,70\n")
    with pytest.raises(InputError, match="add rows at time 0"):
        read_problem(path)
