"""What the experiments share: their inputs, and the four metrics of the paper's Appendix A."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ableloop.inference import fit
from ableloop.logic import Network, Report, Rule, compare
from ableloop.logic.rule import all_rows, input_columns
from benchmarks.models import Case, cohort, model
from benchmarks.screens import screen, states

PROPOSERS = ("neural", "search")


@dataclass(frozen=True)
class Study:
    data: Path
    out: Path
    seeds: int
    time_limit: float

    @property
    def cases(self) -> list[Case]:
        return [(path, seed) for path in cohort(self.data / "models") for seed in range(self.seeds)]


class Metrics(NamedTuple):
    per_gene: float
    whole_model: float
    best_in_class: float
    coverage: float


@cache
def true_rules(path: Path) -> list[Rule]:
    return [expression.rule() for expression in model(path).expressions]


def widest(path: Path) -> int:
    return max(rule.width for rule in true_rules(path))


def passive_fit(
    case: Case, rows: int, proposer: str, mode: str = "random"
) -> tuple[Report, Metrics]:
    network, (before, after) = model(case[0]), screen(case, rows, mode)
    report = fit(before, after, network.genes, proposer)
    exact = compare(report, network).exact / len(network.genes)
    nested = [nearest_nested(rule or Rule((), 0)) for rule in report.rules()]
    unseen = states(case, 2000)
    right = Network.from_rules(network.genes, nested).step(unseen) == network.step(unseen)
    covered = [len(rows_seen(rule, before)) == 2**rule.width for rule in true_rules(case[0])]
    return report, Metrics(exact, exact == 1, right.all(axis=1).mean(), np.mean(covered))


def rows_seen(rule: Rule, before: np.ndarray) -> set[int]:
    return set((before[:, rule.regulators] @ (1 << np.arange(rule.width))).tolist())


def nearest_nested(rule: Rule) -> Rule:
    """The nested canalizing rule on the same regulators that differs in the fewest rows."""
    columns, everywhere = input_columns(rule.width), all_rows(rule.width)

    @cache
    def best(region: int) -> tuple[int, int]:
        """The least errors within a subcube, and the table there."""
        ones, size = (rule.table & region).bit_count(), region.bit_count()
        found = min((ones, 0), (size - ones, region))
        for half in (region & side for c in columns for side in (c, c ^ everywhere)):
            if found[0] and 0 < half < region:
                on, (errors, rest) = (rule.table & half).bit_count(), best(region ^ half)
                found = min(found, (errors + on, rest), (errors + size // 2 - on, rest | half))
        return found

    return Rule(rule.regulators, best(everywhere)[1]).essential()


def percent(*shares: float) -> str:
    return " / ".join(f"{100 * share:.1f}" for share in shares)
