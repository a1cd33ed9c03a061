import csv

import numpy as np
import pytest

from ableloop.logic import (
    InputError,
    Network,
    Rule,
    parse_bnet,
    random_network,
    read_bnet,
    write_bnet,
)
from ableloop.logic.equivalence import equivalent
from tests.helpers import all_states

ODD = [
    "NF-kB",
    "NF_kB",
    "4EBP1",
    "Cdc20&Cdc14",
    "wg",
    "WG",
    "1",
    "true",
    "targets",
    'a "b", #c',
    "β",
]


def test_every_published_model_loads_and_survives_writing(shared, tmp_path):
    index = csv.DictReader((shared / "models" / "index.csv").read_text().splitlines())
    sizes = {row["file"]: row["genes"] for row in index}
    widest = 0
    for path in [*(shared / "models").glob("*.bnet"), *(shared / "curated").iterdir()]:
        network = read_bnet(path)
        assert sizes.get(path.name, "") in ("", str(len(network.genes)))
        widest = max(widest, *(len(expression.genes) for expression in network.expressions))
        write_bnet(network, tmp_path / "copy.bnet")
        copy = read_bnet(tmp_path / "copy.bnet")
        states = np.random.default_rng(0).integers(0, 2, (64, len(network.genes)))
        assert copy.genes == network.genes
        assert (copy.step(states) == network.step(states)).all()
    assert widest >= 57


def test_the_bundled_cell_cycle_is_the_published_one(shared, cell_cycle):
    published = read_bnet(shared / "curated" / "boolnet_cellcycle.txt")
    assert published.genes == cell_cycle.genes
    assert all(map(equivalent, published.expressions, cell_cycle.expressions))


def test_constants_and_odd_names_survive_a_round_trip(tmp_path):
    rules = [Rule((), 0), Rule((), 1), *(Rule((g - 2, g - 1), 0b0010) for g in range(2, len(ODD)))]
    network = Network.from_rules(ODD, rules)
    write_bnet(network, tmp_path / "odd.bnet")
    assert read_bnet(tmp_path / "odd.bnet") == network


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_files_as_people_save_them(tmp_path, encoding, end):
    text = 'Targets, Factors\n\n# é\nNF-kB , !"I&B" && TRUE # note\nCa2+,\tNF-kB|Ca2+|µ\n'
    (tmp_path / "m.bnet").write_bytes(text.replace("\n", end).encode(encoding))
    network = read_bnet(tmp_path / "m.bnet")
    assert network.genes == ("NF-kB", "Ca2+", "I&B", "µ")
    assert network.step([[0, 0, 0, 1], [0, 0, 1, 0]]).tolist() == [[1, 1, 0, 1], [0, 0, 1, 0]]


def test_not_binds_tightest_and_or_loosest():
    a, b, c = (states := all_states(3)).T.astype(bool)
    assert (parse_bnet("A, A | !B & C").step(states)[:, 0] == a | ~b & c).all()


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("B, A &", "ends"),
        ("B, (A", "never closed"),
        ("B, A)", "no '\\('"),
        ("B, A A", "expected & or"),
        ("B, A+C", "with !"),
        ("B, A, 0.5", "expected & or"),
        ('B, "A', "quoted"),
        ("B = A", "gene, rule"),
        ("A, !A", "line 2"),
        ("TRUE, A", "constant"),
        ("B, __import__('os').system('true')", "expected & or"),
    ],
)
def test_errors_give_the_line(line, complaint):
    with pytest.raises(InputError, match=f"model, line 4: .*{complaint}"):
        parse_bnet(f"targets, factors\nA, A\n\n{line}\n")


def test_depth_and_size_have_no_ceiling():
    deep = parse_bnet("A, " + "!(" * 50_001 + "A" + ")" * 50_001)
    assert deep.step([[0], [1]]).tolist() == [[1], [0]]
    assert random_network(700, seed=1).step(np.ones((3, 700))).shape == (3, 700)
