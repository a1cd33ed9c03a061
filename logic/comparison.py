"""Scoring a report against the true model, by function and never by text."""

from ableloop.logic.claims import Record
from ableloop.logic.equivalence import equivalent
from ableloop.logic.errors import InputError
from ableloop.logic.formula import expression_of
from ableloop.logic.network import Network
from ableloop.logic.report import Report


class Comparison(Record):
    genes: int
    exact: int
    inexact: list[str]
    wrong_certificates: list[str]


def compare(report: Report, truth: Network) -> Comparison:
    """Which rules equal the true ones on every state."""
    if tuple(report.genes) != truth.genes:
        raise InputError("The report and the model must have the same genes, in the same order.")
    inexact = [
        gene
        for gene, rule, true in zip(truth.genes, report.rules(), truth.expressions, strict=True)
        if rule is None or not equivalent(expression_of(rule), true)
    ]
    return Comparison(
        genes=len(truth.genes),
        exact=len(truth.genes) - len(inexact),
        inexact=inexact,
        wrong_certificates=[gene for gene in inexact if report.genes[gene].status == "certified"],
    )
