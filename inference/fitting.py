"""Rules from a table of observations, with no campaign."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ableloop.inference.evidence import Evidence
from ableloop.inference.findings import best_rules, finding_of
from ableloop.inference.proposers import proposer_named
from ableloop.logic.errors import InputError
from ableloop.logic.genes import checked_genes
from ableloop.logic.observations import UNKNOWN, Observations, checked_values
from ableloop.logic.report import Report, gene_reports
from ableloop.logic.results import Results
from ableloop.logic.rule import DEFAULT_MAX_REGULATORS


def fit(
    before: ArrayLike,
    after: ArrayLike,
    genes: Sequence[str] | None = None,
    proposer: str = "search",
    *,
    max_regulators: int = DEFAULT_MAX_REGULATORS,
) -> Report:
    """The likeliest rule of each gene. No status is higher than `unique`.

    `before` and `after` have shape (observations, genes) and hold 0, 1, or NaN for unknown.
    Reports of a clash number the observations from 0.
    """
    names = checked_genes(_numbered(before) if genes is None else genes)
    starts, ends = checked_values(before, "before", names), checked_values(after, "after", names)
    if len(starts) != len(ends):
        raise InputError(
            f"`before` has {len(starts)} rows and `after` has {len(ends)}. "
            "Give both one row for each observation."
        )
    return _fit(Observations(range(len(starts)), starts, ends), names, proposer, max_regulators)


def fit_table(
    table: Results, proposer: str = "search", *, max_regulators: int = DEFAULT_MAX_REGULATORS
) -> Report:
    """The same for a table from `read_table`. Reports of a clash name the file's lines."""
    steps = Observations.of(table.observations(), len(table.genes))
    steps = steps.subset((steps.after != UNKNOWN).any(axis=1))
    if not len(steps):
        raise InputError(
            f"{table.source} has no steps with a read-out. Fill in its after: columns."
        )
    return _fit(steps, table.genes, proposer, max_regulators)


def _fit(steps: Observations, names: Sequence[str], proposer: str, max_regulators: int) -> Report:
    evidence = Evidence(steps)
    rules = best_rules(evidence, proposer_named(proposer, max_regulators), [None] * len(names))
    findings = [finding_of(evidence, gene, rule, max_regulators) for gene, rule in enumerate(rules)]
    return Report(observations=len(steps), genes=gene_reports(findings, names))


def _numbered(before: ArrayLike) -> list[str]:
    try:
        _, columns = np.shape(before)
    except ValueError:
        raise InputError("`before` must be a table of shape (observations, genes).") from None
    return [f"G{gene}" for gene in range(columns)]
