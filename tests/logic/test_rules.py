import random

import numpy as np
import pytest

from ableloop.logic import (
    InputError,
    Network,
    Observation,
    Observations,
    Rule,
    parse_bnet,
    random_network,
)
from ableloop.logic.equivalence import equivalent
from ableloop.logic.formula import expression_of, formula
from ableloop.logic.rule import all_rows, cofactors, input_columns
from tests.helpers import all_states, outputs_of

NAMES = list("ABCDEF")


def random_rule(rng):
    regulators = tuple(sorted(rng.sample(range(6), rng.randint(0, 6))))
    return Rule(regulators, rng.getrandbits(1 << len(regulators)))


@pytest.mark.parametrize("seed", range(60))
def test_formula_and_simulation_agree_with_the_table(seed):
    rng, states = random.Random(seed), all_states(6)[: 64 - seed]
    rules = [random_rule(rng) for _ in NAMES]
    expected = np.array([outputs_of(rule, states) for rule in rules]).T
    text = "\n".join(
        f"{name}, {formula(rule, NAMES)}" for name, rule in zip(NAMES, rules, strict=True)
    )
    assert (parse_bnet(text).step(states) == expected).all()
    assert (Network.from_rules(NAMES, rules).step(states) == expected).all()
    widened = Rule(tuple(range(6)), rules[0].table_over(range(6)))
    assert (outputs_of(widened, states) == expected[:, 0]).all()


@pytest.mark.parametrize(
    "text",
    ["A & !B", "B & !A", "A | B | C", "(A | B) & !C", "(A & B) | (C & D)", "(A | B) & (C | D)"],
)
def test_formulas_are_as_short_as_a_biologist_writes_them(text):
    network = parse_bnet("\n".join(f"{name}, {text}" for name in "ABCD"))
    table = network.expressions[0].evaluate(input_columns(4), all_rows(4))
    assert formula(Rule((0, 1, 2, 3), table), NAMES) == text


def test_a_name_that_could_be_misread_is_quoted():
    assert formula(Rule((0, 1), 0b1000), ["Cdc20&Cdc14", "{0}"]) == '"Cdc20&Cdc14" & "{0}"'


def test_equivalence_agrees_with_enumeration():
    rng, states = random.Random(0), all_states(6)
    rules = [Rule(tuple(sorted(rng.sample(range(3), 2))), rng.getrandbits(4)) for _ in range(30)]
    for a in rules:
        for b in rules:
            same = (outputs_of(a, states[:8]) == outputs_of(b, states[:8])).all()
            assert equivalent(expression_of(a), expression_of(b)) == same


def test_equivalence_sees_one_state_in_two_to_the_sixty():
    wide = parse_bnet("A, A | " + " & ".join(f"G{n}" for n in range(60)) + "\nB, A")
    assert not equivalent(*wide.expressions[:2])


def test_random_networks_are_nested_canalizing_and_seeded():
    network = random_network(40, 5, seed=3)
    assert network == random_network(40, 5, seed=3) != random_network(40, 5, seed=4)
    for expression in network.expressions:
        width = len(expression.genes)
        columns = dict(zip(expression.genes, input_columns(width), strict=True))
        table, left = expression.evaluate(columns, all_rows(width)), set(range(width))
        while left:
            sides = ((j, pair) for j in left for pair in [cofactors(table, width, j)])
            j, pair = next(
                x for x in sides if len(set(x[1])) == 2 and {0, all_rows(width)} & set(x[1])
            )
            table = next((side for side in pair if side not in (0, all_rows(width))), pair[0])
            left.remove(j)
        assert 1 <= width <= 5


def test_a_held_gene_keeps_its_value_and_says_nothing_of_its_rule():
    network = parse_bnet("A, !A\nB, A")
    assert network.step([[0, 0]], held=[[1, -1]]).tolist() == [[1, 1]]
    records = [
        Observation("a", "0?", "11", held="1?"),
        Observation("b", "00", "11", kind="endpoint"),
    ]
    steps = Observations.of(records, 2)
    assert steps.before.tolist() == [[1, -1], [1, 1]]
    assert steps.after.tolist() == [[-1, 1], [1, 1]]


def test_simulation_refuses_unknowns(small):
    with pytest.raises(InputError, match="every gene"):
        small.step([[0, 0, 0, 0, 0, None]])
