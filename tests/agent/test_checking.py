import numpy as np
import pytest

from ableloop.agent import check_model
from ableloop.logic import InputError, parse_bnet, random_network, settle_asynchronously
from tests.helpers import all_states, cli, cli_json, write_rows, write_table

INPUTS = "A, A\nB, B\nC, C\nD, D\n"
TRUTH = parse_bnet(INPUTS + "T, A & (B | !C)")


def endpoints(path, network, wells, noise=0.0):
    rng, shape = np.random.default_rng(0), (wells, len(network.genes))
    held = rng.choice([-1, 0, 1], shape, p=[0.6, 0.2, 0.2])
    found = settle_asynchronously(network, np.zeros(shape), held, rng.spawn(wells))
    after = np.where(found.oscillating, -1, found.states ^ (rng.random(shape) < noise))
    names = [f"{part}:{gene}" for part in ("hold", "after") for gene in network.genes]
    rows = [dict(zip(names, row, strict=True)) for row in np.c_[held, after].tolist()]
    return write_rows(
        path, [{"kind": "endpoint"} | {k: "" if x < 0 else x for k, x in r.items()} for r in rows]
    )


@pytest.mark.parametrize(
    ("published", "change", "gene"),
    [
        ("A & (B | C)", "flip", "C"),
        ("A & B", "add", "C"),
        ("B | !C", "add", "A"),
        ("A & (B | !C & !D)", "drop", "D"),
        ("D | C", "refit", None),
    ],
)
@pytest.mark.parametrize("kind", ["step", "endpoint"])
def test_a_wrong_rule_is_refuted_and_repaired(tmp_path, kind, published, change, gene):
    path, states = tmp_path / "table.csv", all_states(5)
    if kind == "step":
        write_table(path, TRUTH.genes, states, TRUTH.step(states))
    else:
        endpoints(path, TRUTH, 400)
    found = check_model(parse_bnet(f"{INPUTS}T, {published}"), path)
    assert found.refuted() == ["T"] and found.genes["T"].against
    best = found.genes["T"].repairs[0]
    assert (best.change, best.gene, best.against) == (change, gene, [])
    assert (parse_bnet(f"{INPUTS}T, {best.rule}").step(states) == TRUTH.step(states)).all()


def test_noise_does_not_refute_a_true_rule_or_hide_a_false_one(tmp_path):
    network = random_network(20, 4, seed=2)
    table = endpoints(tmp_path / "table.csv", network, 500, noise=0.05)
    assert check_model(network, table, noise=0.05).refuted() == []
    table = endpoints(table, TRUTH, 1500, noise=0.02)
    found = check_model(parse_bnet(INPUTS + "T, A & (B | C)"), table, noise=0.02)
    assert found.refuted() == ["T"] and found.genes["T"].repairs[0].rule == "A & (B | !C)"


def test_a_fault_in_one_rare_row_of_the_table_stands_out_from_noise(tmp_path):
    states = np.tile(all_states(5), (4, 1))
    table = write_table(tmp_path / "table.csv", TRUTH.genes, states, TRUTH.step(states))
    model = parse_bnet(INPUTS + "T, A & (B | !C & D)")
    assert check_model(model, table, noise=0.05).refuted() == ["T"]


def test_every_row_is_accounted_for(tmp_path):
    (model := tmp_path / "model.bnet").write_text("A, A\nB, B\nT, A & B\nU, T")
    (table := tmp_path / "table.csv").write_text(
        "before:A,before:B,hold:T,after:T,after:X,outcome\n"
        "0,,,0,,\n1,,,1,,\n1,1,,0,,\n1,1,0,0,,\n1,1,,,,\n1,1,,,,failed\n"
    )
    found = cli_json("check", model, table)
    assert (found["rows"], found["used"], found["agreement"]) == (6, 2, 0.5)
    assert {f"line {n}" for n in (3, 5, 6, 7)} | {"gene X"} <= found["skipped"].keys()
    assert found["genes"]["T"]["against"] == ["line 4"]
    assert found["genes"]["U"]["hypothesis"] == "untested"
    assert "3 untested, 1 refuted" in cli("check", model, table).stdout
    with pytest.raises(InputError, match="none of the model's genes"):
        check_model(parse_bnet("P, Q"), table)
    with pytest.raises(InputError, match="tests a rule"):
        check_model(parse_bnet("X, A"), table)
    assert "as a rate" in cli("check", model, table, "--noise", "estimate", ok=False).output
