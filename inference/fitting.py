"""Rules from a table of observations, with no campaign."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ableloop.inference.diagnoses.rates import rate_diagnoses
from ableloop.inference.evidence.prior_knowledge import beliefs_of
from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.executors import each_gene
from ableloop.inference.findings import best_rules, finding_of
from ableloop.inference.learning import learned
from ableloop.inference.search.pool import PooledProposer
from ableloop.inference.search.registry import neural_source, proposer_named
from ableloop.inference.search.rescue import Rescue
from ableloop.inference.search.wiring import Wiring
from ableloop.logic.errors import InputError
from ableloop.logic.formats.priors import Prior, checked_prior
from ableloop.logic.formats.tables.frames import gene_columns, gene_names, is_frame, read_frame
from ableloop.logic.genes import checked_genes
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.levels import settled
from ableloop.logic.records.observations import Observations, checked_noise, checked_values
from ableloop.logic.records.report import GeneReport, Report
from ableloop.logic.records.scores import edges_of
from ableloop.logic.records.thresholds import ReadOuts
from ableloop.logic.rule import DEFAULT_MAX_REGULATORS, Rule
from ableloop.logic.three_levels import high_bits


def fit(
    before: ArrayLike,
    after: ArrayLike | None = None,
    genes: Sequence[str] | None = None,
    proposer: str = "search",
    *,
    noise: float | str = 0.0,
    prior: Prior | None = None,
    max_regulators: int = DEFAULT_MAX_REGULATORS,
    rescue: bool = False,
    checkpoint: str | None = None,
    **execution: Any,
) -> Report:
    """The likeliest rule of each gene. No status is higher than `unique`.

    `before` and `after` have shape (observations, genes) and hold 0, 1, or NaN for unknown.
    The columns of DataFrames are matched by name, and one with a table's columns needs no `after`.
    `noise` is the chance that a read-out is flipped, or "estimate" if some states are repeated.
    `rescue` runs D4 on the genes that are left unresolved. `checkpoint` names other weights
    for the neural proposer. `execution` takes `workers`, `cluster` and `progress`, as `each_gene`
    does. Reports of a clash number the observations from 0.
    """
    steps, names = _steps_in(before, genes) if after is None else _paired(before, after, genes)
    return fit_steps(
        steps, names, proposer, noise, prior, max_regulators, rescue, checkpoint, **execution
    )


def fit_steps(
    steps: Observations,
    genes: Sequence[str],
    proposer: str = "search",
    noise: float | str = 0.0,
    prior: Prior | None = None,
    max_regulators: int = DEFAULT_MAX_REGULATORS,
    rescue: bool = False,
    checkpoint: str | None = None,
    series: bool = False,
    inputs: Sequence[int] = (),
    **execution: Any,
) -> Report:
    """The same for observations that are already checked, and may be from a time `series`."""
    at_rest = steps.rest is not None and 2 * int(steps.rest.settled.sum()) > len(steps)
    beliefs = beliefs_of(checked_prior(prior, genes), genes)
    evidence = Evidence(steps, None, beliefs, at_rest=at_rest, highs=high_bits(genes))
    if (noise := checked_noise(noise)) == "estimate" and not (
        at_rest or evidence.repeats.compared.any()
    ):
        raise InputError("No state is repeated, so the noise cannot be estimated. State a rate.")
    chosen, each = (
        proposer_named(proposer, max_regulators, checkpoint),
        partial(each_gene, **execution),
    )
    search = partial(best_rules, proposer=chosen, each=each)
    evidence, rules = learned(evidence, noise, search, [None] * len(genes), series)
    findings = [finding_of(evidence, gene, rule, max_regulators) for gene, rule in enumerate(rules)]
    if series:
        findings = [_unless_it_only_waited(evidence, *pair) for pair in enumerate(findings)]
    for gene in inputs:
        findings[gene] = Finding.of_input(gene)
    reads = [sum(evidence.read_outs(gene)) for gene in range(len(genes))]
    counts = {count: ReadOuts(read=count, used=count) for count in set(reads)}
    reports = {
        name: GeneReport.of(found, genes, counts[read])
        for name, found, read in zip(genes, findings, reads, strict=True)
    }
    for gene, rule in _rescued(evidence, findings, max_regulators, checkpoint) if rescue else ():
        found = GeneReport.of(
            finding_of(evidence, gene, rule, max_regulators), genes, counts[reads[gene]]
        )
        note = f"A heuristic result of D4. {found.note}".strip()
        reports[genes[gene]] = found.model_copy(update={"heuristic": True, "note": note})
    diagnoses = list(rate_diagnoses(evidence, findings, genes))
    noise = evidence.model.usual.noise
    return Report(
        observations=len(steps),
        noise=noise,
        genes=reports,
        diagnoses=diagnoses,
        edges=edges_of(reports),
    )


def _unless_it_only_waited(evidence: Evidence, gene: int, found: Finding) -> Finding:
    """In a slow series every gene mostly keeps its value, so `G = G` must fit without a change."""
    if (rule := found.rule) != Rule((gene,), 0b10) or rule is None:
        return found
    if not (rows := np.flatnonzero(evidence.support(gene, rule)[1]).tolist()):
        return found
    note = "It changes too seldom to show its regulators. Longer series would help."
    return found.model_copy(update={"status": "open", "missing_rows": tuple(rows), "note": note})


def _paired(
    before: ArrayLike, after: ArrayLike, genes: Sequence[str] | None
) -> tuple[Observations, Sequence[str]]:
    names = checked_genes(_names_in(before) if genes is None else genes)
    starts = checked_values(gene_columns(before, "before", names), "before", names)
    ends = checked_values(gene_columns(after, "after", names), "after", names)
    if len(starts) != len(ends):
        raise InputError(
            f"`before` has {len(starts)} rows and `after` has {len(ends)}. "
            "Give both one row for each observation."
        )
    return Observations(range(len(starts)), starts, ends), names


def _steps_in(frame: object, genes: Sequence[str] | None) -> tuple[Observations, Sequence[str]]:
    if not is_frame(frame):
        raise InputError("Give `after` too, or one DataFrame with before: and after: columns.")
    table = settled(read_frame(frame, genes))
    if any(row.raw_before or row.raw_after for row in table.rows):
        raise InputError("The values are continuous. Use `ableloop.agent.fit_table`.")
    return Observations.of(table.observations(), len(table.genes)), table.genes


def _rescued(
    evidence: Evidence, findings: list[Finding], max_regulators: int, checkpoint: str | None
) -> Iterator[tuple[int, Rule]]:
    """D4's rule for each unresolved gene, where it beats the proposer's."""
    network, wiring = neural_source(checkpoint), Wiring([found.rule for found in findings])
    cascade = PooledProposer([network, Rescue(network.shortlist)], max_regulators)
    for gene, found in enumerate(findings):
        for _, rule in cascade.propose(evidence, gene, wiring) if found.status == "open" else ():
            if rule != found.rule:
                yield gene, rule


def _names_in(before: ArrayLike) -> list[str]:
    if is_frame(before):
        return gene_names(before)
    try:
        _, columns = np.shape(before)
    except ValueError:
        raise InputError("`before` must be a table of shape (observations, genes).") from None
    return [f"G{gene}" for gene in range(columns)]
