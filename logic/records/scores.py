"""How good an answer is: the ranked edges, and the error on results that the model had not seen."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Literal

from pydantic import TypeAdapter

from ableloop.logic.monotone import signs_of_rule
from ableloop.logic.records.base import Record
from ableloop.logic.rule import Rule
from ableloop.logic.three_levels import high_bits

if TYPE_CHECKING:
    from ableloop.logic.records.report import GeneReport

_Edge = tuple[str, str, str, float]
_STATUS_SCORES = {"certified": 1.0, "unique": 0.9, "open": 0.5, "conflicting": 0.25}
"""They only set the order. An open rule gains up to 0.4 as its rows are observed."""


class Edge(Record):
    source: str
    target: str
    sign: Literal["+", "-", "?"]
    score: float


class Baselines(Record):
    """The same error for two plain predictors."""

    mean: float
    additive: float


class Scorecard(Record):
    values: int
    error: float
    """The mean squared error. For 0 and 1, the share of values that were wrong."""
    baselines: Baselines

    def warning(self) -> str:
        """In words, if a plain predictor does as well. Nothing can beat a model with no error."""
        plain = {"each column's mean": self.baselines.mean}
        plain["an additive model"] = self.baselines.additive
        rivals = [name for name, error in plain.items() if error <= self.error]
        if not rivals or (not self.error and self.baselines.mean):
            return ""
        return f"The model predicts held-out conditions no better than {' or '.join(rivals)}."

    def foresight(self) -> str:
        """For a campaign, whose predictions were logged before the wells were read."""
        return (
            f"The rules foretold {1 - self.error:.1%} of {self.values:,} read-outs in new wells. "
            f"Each gene's usual value gets {1 - self.baselines.mean:.1%}, and an additive model "
            f"{1 - self.baselines.additive:.1%}."
        )

    def sentence(self) -> str:
        return (
            f"Error on {self.values:,} held-out values: {self.error:.3g}. Each column's mean has "
            f"{self.baselines.mean:.3g}, and an additive model {self.baselines.additive:.3g}."
        )


class OffAndOn(Record):
    """What a graded gene reads when its rule is off and on, in the user's units."""

    off: float
    on: float


class DoseResponse(Record):
    """A reagent's curve. Doses are in the table's units."""

    half_effect: float | None
    """The dose that gives half of the full effect. None if the doses tried do not show it."""
    steepness: float | None
    """The curve's exponent, such as Hill's coefficient."""
    lowest: float
    highest: float
    note: str


def ranked(edges: Iterable[_Edge]) -> list[Edge]:
    """From each one's source, target, sign and score. Equals stay in the order given."""
    return _edge_list().validate_python(
        [
            {"source": source, "target": target, "sign": sign, "score": score}
            for source, target, sign, score in sorted(edges, key=lambda edge: -edge[3])
        ]
    )


def edges_of(genes: Mapping[str, "GeneReport"]) -> list[Edge]:
    """The regulators in a report's rules, ranked by how well each rule is established."""
    edges: list[_Edge] = []
    for target, gene in genes.items():
        if gene.table and gene.regulators and gene.status != "input":
            rule = Rule.from_outputs(tuple(range(len(gene.regulators))), gene.table)
            score = _STATUS_SCORES[gene.status]
            if gene.status == "open" and not gene.heuristic:
                observed = 1 - (len(gene.missing_rows) + 1) / (len(gene.table) + 1)
                score += (_STATUS_SCORES["unique"] - score) * observed
            signed = zip(gene.regulators, signs_of_rule(rule), strict=True)
            edges += [(source, target, sign, score) for source, sign in signed]
    return ranked(_between_whole_genes(edges, list(genes)))


def _between_whole_genes(edges: list[_Edge], genes: list[str]) -> list[_Edge]:
    """The two Boolean halves of a gene with three levels share their edges."""
    if not (whole := {genes[high]: genes[gene] for gene, high in high_bits(genes).items()}):
        return edges
    merged: dict[tuple[str, str], tuple[str, float]] = {}
    for source, target, sign, score in edges:
        pair = whole.get(source, source), whole.get(target, target)
        other, best = merged.get(pair, (sign, score))
        merged[pair] = sign if sign == other else "?", max(score, best)
    return [(*pair, *rest) for pair, rest in merged.items()]


@cache
def _edge_list() -> TypeAdapter[list[Edge]]:
    return TypeAdapter(list[Edge])
