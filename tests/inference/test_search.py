import numpy as np
import pytest

from ableloop.inference import fit, proposer_named
from ableloop.inference.search.wiring import Wiring
from ableloop.logic import InputError, Rule, compare, parse_bnet, random_network
from ableloop.logic.rule import cofactors
from tests.helpers import all_states, evidence_for, outputs_of


def screened(network, rows, seed=0):
    before = np.random.default_rng(seed).integers(0, 2, (rows, len(network.genes)))
    return before, network.step(before)


@pytest.mark.parametrize("seed", range(100))
def test_rivals_fit_and_are_distinct_and_ranked(seed):
    rng = np.random.default_rng(seed)
    rule = Rule((1, 3, 4, 8), int(rng.integers(1, 2**16 - 1)))
    before = rng.integers(0, 2, (rng.integers(4, 150), 10))
    outputs = outputs_of(rule, before)
    before[rng.random(before.shape) < 0.05 * (seed % 2)] = -1
    wiring = Wiring([rule] * 10) if seed % 3 else None
    candidates = proposer_named().propose(evidence_for(before, outputs), 0, wiring, count=8)
    assert candidates == sorted(candidates)
    assert 0 < len({rival for _, rival in candidates}) == len(candidates) <= 8
    for _, rival in candidates:
        known = (before[:, rival.regulators] >= 0).all(axis=1)
        assert (outputs_of(rival, before[known]) == outputs[known]).all()
        assert all(
            len(set(cofactors(rival.table, rival.width, j))) == 2 for j in range(rival.width)
        )


def test_every_function_of_three_genes_is_recovered_from_all_states():
    states = all_states(5)
    for table in range(256):
        outputs = outputs_of(Rule((0, 2, 3), table), states)
        ((_, found),) = proposer_named().propose(evidence_for(states, outputs), 0)
        assert (outputs_of(found, states) == outputs).all()
        assert set(found.regulators) <= {0, 2, 3}


@pytest.mark.parametrize(
    "rule",
    [
        "A & B | A & C | B & C",
        "A & !B | !A & B",
        "(A & !B | !A & B) & !C | !(A & !B | !A & B) & C",
        "A & B | C & !D | E & F",
        "A & !B & (C | D | E & F)",
    ],
)
def test_hard_shapes_are_found_among_many_genes(rule):
    network = parse_bnet("".join(f"G{n}, G{n}\n" for n in range(30)) + f"Y, {rule}")
    report = fit(*screened(network, 1500), network.genes)
    assert not compare(report, network).inexact
    assert report.counts() == {"unique": len(network.genes)}


def test_more_than_sixty_four_genes():
    network = random_network(300, seed=2)
    assert not compare(fit(*screened(network, 400)), network).inexact


def test_the_report_has_the_documented_form():
    before = all_states(3)
    after = parse_bnet("A, A\nB, B\nC, A & !B").step(before)
    whole = fit(before, after, genes=["A", "B", "C"], proposer="search").model_dump()["genes"]["C"]
    assert (
        whole.items()
        >= {
            "status": "unique",
            "blocked": False,
            "regulators": ["A", "B"],
            "rule": "A & !B",
            "table": "0100",
            "missing_rows": [],
        }.items()
    )
    partial = fit([[0, 0], [1, 0], [0, 1]], [[0, 0], [1, 0], [1, 0]], ["A", "B"]).genes["A"]
    assert (partial.status, partial.rule, partial.missing_rows) == ("open", "A | B", [3])
    assert partial.row(3) == {"A": True, "B": True}


def test_contradictions_are_named(small):
    before, after = screened(small, 200)
    before[150], after[150] = before[7], after[7]
    after[150, 2] ^= 1
    report = fit(before, after, small.genes)
    first, second = map(int, report.genes["C"].clashing_observations)
    assert (report.genes["C"].status, report.genes["C"].rule) == ("conflicting", None)
    assert (before[first] == before[second]).all()
    assert after[first, 2] != after[second, 2]
    assert report.counts() == {"unique": 5, "conflicting": 1}


def test_a_rule_beyond_the_limit_is_conflicting(small):
    gene = fit(all_states(6), small.step(all_states(6)), small.genes, max_regulators=2).genes["D"]
    assert gene.status == "conflicting"
    assert len(gene.clashing_observations) == 2


def test_unknown_is_not_off(small):
    before, after = (array.astype(float) for array in screened(small, 300))
    after[::2], before[::7, 1], after[:, 5] = np.nan, np.nan, np.nan
    report = fit(before, after, small.genes)
    assert compare(report, small).inexact == ["F"]
    assert (report.genes["F"].status, report.genes["F"].rule) == ("open", None)
    assert fit(np.empty((0, 2)), np.empty((0, 2))).counts() == {"open": 2}


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (([[0, 2]], [[0, 1]]), "has 2 for G1 in row 0"),
        (([[0, 0.5]], [[0, 1]]), "has 0.5"),
        (([[0, 256]], [[0, 1]]), "has 256"),
        (([["on", "off"]], [[0, 1]]), "table of 0 and 1"),
        (([0, 1], [0, 1]), "shape"),
        (([[0, 1]], [[0, 1], [1, 1]]), "1 rows"),
        (([[0, 1]], [[0, 1]], ["A", "A"]), "twice"),
        (([[0, 1]], [[0, 1]], "AB"), "list of names"),
        (([[0, 1]], [[0, 1]], ["A", "B"], "magic"), "no proposer"),
    ],
)
def test_bad_input_is_explained(arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        fit(*arguments)
