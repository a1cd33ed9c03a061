"""A model on its way to a file: each gene's rule and regulators, and how far to trust them."""

from typing import NamedTuple

from ableloop.logic.expression import Expression
from ableloop.logic.formula import expression_of
from ableloop.logic.monotone import signs_of_rule
from ableloop.logic.records.report import Report


class ExportedRule(NamedTuple):
    gene: str
    expression: Expression | None
    signs: dict[int, str]
    """For each regulator, `+`, `-`, or `?` if it does both."""
    certified: bool
    remark: str | None
    known: bool
    """Whether the rule is no guess: it is certified, or the gene is an input."""


def exported_rules(report: Report) -> list[ExportedRule]:
    found = []
    for (name, gene), rule in zip(report.genes.items(), report.rules(), strict=True):
        certified, remark = gene.status == "certified", None
        known = certified or gene.status == "input"
        if gene.status == "input":
            remark = "an input, which keeps its value"
        elif not certified:
            remark = f"NOT CERTIFIED ({gene.status}), {'a best guess' if rule else 'no rule'}"
        elif gene.monotone:
            remark = "CERTIFIED ONLY AMONG MONOTONE RULES"
        signs = dict(zip(rule.regulators, signs_of_rule(rule), strict=True)) if rule else {}
        expression = expression_of(rule) if rule else None
        found.append(ExportedRule(name, expression, signs, certified, remark, known))
    return found
