"""A rule as layers of canalizing literals around a core (He and Macauley 2016), and back.

A step reads "if this gene has this value, output that; otherwise go on". The core decides what no
step does. A rule is nested canalizing when its core is a constant.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ableloop.logic.rule import Rule, all_rows, input_columns


class Step(NamedTuple):
    gene: int
    value: int
    output: int


def layers_of(rule: Rule) -> tuple[list[list[Step]], Rule]:
    """Within a layer, every step has the same output and their order is free."""
    everywhere, layers = all_rows(rule.width), list[list[Step]]()
    columns = dict(zip(rule.regulators, input_columns(rule.width), strict=True))
    region = everywhere
    while rule.table & region not in (0, region):
        for output, against in (1, ~rule.table & region), (0, rule.table & region):
            layer = [
                Step(gene, value, output)
                for gene, column in columns.items()
                for value in (0, 1)
                if not against & (column if value else ~column)
            ]
            if layer:
                break
        else:
            break
        layers.append(layer)
        for gene, value, _ in layer:
            region &= columns.pop(gene) ^ (everywhere if value else 0)
    bits = zip(bin(region)[:1:-1], rule.outputs, strict=False)
    outputs = "".join(output for inside, output in bits if inside == "1")
    return layers, Rule.from_outputs(tuple(columns), outputs)


def rule_of(steps: Sequence[Step], core: Rule | None = None) -> Rule:
    """With no core, the list ends with the opposite of its last output."""
    regulators = sorted([*(step.gene for step in steps), *(core.regulators if core else ())])
    columns, everywhere = input_columns(len(regulators)), all_rows(len(regulators))
    table = core.table_over(regulators) if core else everywhere * (1 - steps[-1].output)
    for gene, value, output in reversed(steps):
        holds = columns[regulators.index(gene)] ^ (0 if value else everywhere)
        table = table | holds if output else table & ~holds
    return Rule(tuple(regulators), table)
