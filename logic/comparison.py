"""Scoring a report against the true model, by function and never by text."""

from collections.abc import Iterable

from ableloop.logic.equivalence import equivalent
from ableloop.logic.errors import InputError
from ableloop.logic.expression import Expression
from ableloop.logic.formula import expression_of
from ableloop.logic.network import Network
from ableloop.logic.records.base import Record
from ableloop.logic.records.report import Report
from ableloop.logic.three_levels import HIGH


class Comparison(Record):
    genes: int
    exact: int
    inexact: list[str]
    wrong_certificates: list[str]


def places_in(truth: Network, genes: Iterable[str]) -> dict[str, int]:
    """Where a gene has two levels in the model, both halves of a gene with three stand for it."""
    places = {gene: at for at, gene in enumerate(truth.genes)}
    found = {gene: places.get(gene, places.get(gene.removesuffix(HIGH), -1)) for gene in genes}
    for stranger in (gene for gene, at in found.items() if at < 0):
        raise InputError(f"The model has no gene {stranger!r}.")
    return found


def compare(report: Report, truth: Network) -> Comparison:
    """Which rules equal the true ones on every state, and which certificates claim too much."""
    position = places_in(truth, report.genes)
    names, inexact, at_rest = list(report.genes), [], set()
    for gene, rule in zip(names, report.rules(), strict=True):
        found = rule and rule._replace(
            regulators=tuple(position[names[r]] for r in rule.regulators)
        )
        if not found or not equivalent(expression_of(found), truth.expressions[position[gene]]):
            inexact.append(gene)
            if (
                found
                and report.genes[gene].claim == "steady"
                and _stays(expression_of(found), truth, position[gene])
            ):
                at_rest.add(gene)
    return Comparison(
        genes=len(names),
        exact=len(names) - len(inexact),
        inexact=inexact,
        wrong_certificates=[
            gene
            for gene in inexact
            if report.genes[gene].status == "certified" and gene not in at_rest
        ],
    )


def _stays(rule: Expression, truth: Network, gene: int) -> bool:
    """The steady claim: in every state, the gene stays at the value that the rule gives it."""
    true = truth.expressions[gene].program
    program = (new for code in true for new in (rule.program if code == gene else (code,)))
    return equivalent(rule, Expression(tuple(program)))
