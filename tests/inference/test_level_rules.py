import numpy as np
import pytest

from ableloop.inference.graded.conditions import Conditions
from ableloop.inference.graded.level_rules import LevelRules, Reporter
from ableloop.inference.graded.ranges import OFF_OR_ON
from ableloop.logic.rule import Rule


@pytest.mark.parametrize(
    ("join", "table"), [(np.bitwise_or, "11110111"), (np.bitwise_and, "01110000")]
)
def test_a_rule_is_found_among_too_many_genes_to_try_them_all(join, table):
    rng, genes = np.random.default_rng(0), 100
    held = rng.integers(0, 2, (200, genes)).astype(np.int8)
    held[:, 0] = -1
    levels = held.astype(float)
    levels[:, 0] = join(held[:, 7] | held[:, 42], 1 - held[:, 99])
    levels[:, 0] += rng.normal(0, 0.1, len(held))
    reporters = {0: Reporter(OFF_OR_ON, doublings=False, left=0)}
    found = LevelRules(Conditions.of(held, levels, {}), reporters, {}).rule(0)
    assert found == Rule.from_outputs((7, 42, 99), table)
