"""Models as other tools write them."""

from pathlib import Path

import numpy as np
import pytest

from ableloop.logic import InputError, parse_bnet, read_model, write_bnet
from ableloop.logic.equivalence import equivalent
from tests.helpers import all_states

FILES = Path(__file__).with_name("dialects")
XOR_TERM = (
    '<apply><xor/><apply><eq/><ci>A</ci><cn type="integer">1</cn></apply>'
    '<apply><eq/><ci>B</ci><cn type="integer">1</cn></apply></apply>'
)


def assert_rule(network, gene, function):
    """`function` takes A, B and C."""
    states = all_states(3)
    outputs = network.step(states)[:, network.genes.index(gene)]
    order = [network.genes.index(name) for name in "ABC"]
    assert outputs.tolist() == [int(bool(function(*x))) for x in states[:, order].tolist()]


def edited(tmp_path, name, old, new):
    text = (FILES / name).read_text()
    assert old in text
    (tmp_path / name).write_text(text.replace(old, new, 1))
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "gene", "function"),
    [
        ("xor.aeon", "C", lambda a, b, c: a != b),
        ("xor.sbml", "C", lambda a, b, c: a != b),
        ("maj.bnet", "B", lambda a, b, c: a + b + c > 1),
        ("maj.bnet", "C", lambda a, b, c: a or b),
        ("booleannet.txt", "B", lambda a, b, c: a and not c),
    ],
)
def test_files_of_other_tools(name, gene, function):
    assert_rule(read_model(FILES / name), gene, function)


@pytest.mark.parametrize(
    ("rule", "function"),
    [
        ("A^B XOR ~C", lambda a, b, c: a ^ b ^ (not c)),
        ("A | B ^ C", lambda a, b, c: a or b != c),
        ("A=>B => C", lambda a, b, c: not a or not b or c),
        ("A | B -> !C", lambda a, b, c: not (a or b) or not c),
        ("A <=> B & C", lambda a, b, c: a == (b and c)),
        ("NOT A or not(B AND C)", lambda a, b, c: not (a and b and c)),
        ("all(A | B, !C, any(A))", lambda a, b, c: a and not c),
        ("maj(A, B)", lambda a, b, c: a and b),
        ("sumgt(A, !B, C, 1)", lambda a, b, c: a + (not b) + c > 1),
        ("sumlt(A, B, 1, 2)", lambda a, b, c: a + b < 1),
        ("sumis(A, sumgt(B, C, 0), (C), 2)", lambda a, b, c: a + (b or c) + c == 2),
        ("sumlt(A, B, 99) & !sumlt(C, 0)", lambda a, b, c: True),
    ],
)
def test_spellings_of_a_rule(tmp_path, rule, function):
    assert_rule(network := parse_bnet(f"A, {rule}\nB, B\nC, C"), "A", function)
    write_bnet(network, tmp_path / "plain.bnet")
    assert not set("^=") & set((tmp_path / "plain.bnet").read_text())
    assert equivalent(read_model(tmp_path / "plain.bnet").expressions[0], network.expressions[0])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("A, A & B ^ C", "brackets"),
        ("A, A ^ !B & C", "brackets"),
        ("A, sumgt(A, B)", "whole number"),
        ("A, sumgt(A, !1)", "whole number"),
        ("A, all()", "expected a gene"),
        ("A, A[-2]", "cannot read"),
        (f"A, maj({'A, ' * 500}A)", "at most 500"),
        ("A* = Random", "Random"),
        ("1: A* = B\n2: B* = A", "ranks"),
    ],
    ids=range(9),
)
def test_what_has_no_one_meaning_is_refused(text, complaint):
    with pytest.raises(InputError, match=complaint):
        parse_bnet(text)


def test_in_aeon_xor_binds_tighter_than_and(tmp_path):
    path = edited(tmp_path, "xor.aeon", "A ^ B", "C & A ^ B")
    assert_rule(read_model(path), "C", lambda a, b, c: c and a != b)


def test_genes_may_be_named_like_operators():
    network = parse_bnet("not, not and and\nand, not not\nA^B, A^B & all")
    assert network.genes == ("not", "and", "A^B", "all")
    assert network.step([[1, 1, 1, 1], [0, 1, 1, 0]]).tolist() == [[1, 0, 1, 1], [0, 1, 0, 0]]


def test_booleannets_starting_values_are_named_as_unused(caplog):
    network = parse_bnet("A = B = True\nC = Random\n1: A *= B and not A")
    assert_rule(network, "A", lambda a, b, c: b and not a)
    assert "starting values of 3 genes were not used" in caplog.text


def test_nested_xor_and_majorities_stay_small(tmp_path):
    parity = "".join(f"G{n} ^ (" for n in range(1, 300)) + "G0" + ")" * 299
    network = parse_bnet(f"G0, {parity}\nG1, {'maj(G0, G2, ' * 300}G1{')' * 300}")
    states = np.random.default_rng(0).integers(0, 2, (50, 300))
    assert (network.step(states)[:, 0] == states.sum(axis=1) % 2).all()
    assert (network.step(states)[:, 1] == (states[:, :3].sum(axis=1) > 1)).all()
    write_bnet(network, tmp_path / "m.bnet")
    assert equivalent(read_model(tmp_path / "m.bnet").expressions[0], network.expressions[0])


@pytest.mark.parametrize(
    ("term", "function"),
    [
        ("<apply><implies/><ci>A</ci><ci>B</ci></apply>", lambda a, b, c: b or not a),
        ("<apply><eq/><ci>A</ci><ci>B</ci></apply>", lambda a, b, c: a == b),
        ("<apply><lt/><cn>0</cn><ci>B</ci></apply>", lambda a, b, c: b),
        ("<apply><xor/><ci>A</ci>" * 301 + "<ci>B</ci>" + "</apply>" * 301, lambda a, b, c: a ^ b),
    ],
    ids=range(4),
)
def test_sbml_connectives(tmp_path, term, function):
    assert_rule(read_model(edited(tmp_path, "xor.sbml", XOR_TERM, term)), "C", function)


@pytest.mark.parametrize("level", [0, 1])
def test_boolnets_fixed_genes(tmp_path, level):
    fixed = f'"true" qual:initialLevel="{level}" qual:maxLevel="{level}"'
    path = edited(tmp_path, "xor.sbml", '"false" qual:maxLevel="1"', fixed)
    assert_rule(read_model(path), "A", lambda a, b, c: level)


@pytest.mark.parametrize(
    ("name", "old", "new", "complaint"),
    [
        ("three-levels.sbml", 'resultLevel="2"', 'resultLevel="3"', "more than three levels"),
        ("three-levels.sbml", 'resultLevel="2"', 'resultLevel="1"', "never reaches it"),
        ("two-transitions.sbml", "", "", "two transitions set C"),
        ("xor.sbml", "assignmentLevel", "production", "Petri net"),
        ("xor.sbml", 'Species="C"', 'Species="Z"', "no species"),
    ],
)
def test_sbml_that_is_no_boolean_network_is_refused(tmp_path, name, old, new, complaint):
    with pytest.raises(InputError, match=complaint):
        read_model(edited(tmp_path, name, old, new))
