"""Diagnoses from the error rates: frequent errors of one kind, and genes that vary too much."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ableloop.inference.evidence.weighted import Evidence
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.faults import Diagnosis, Fault

_NOTABLE = 0.03
"""A rarer mishap costs few wells, and is not worth a search for its cause."""
_MOST_WELLS = 100
"""A fault of the whole bench shows in most wells, so only the first are named."""
_ALLOWED = "Certificates allow for this, but it takes more wells."


def rate_diagnoses(
    evidence: Evidence, findings: Sequence[Finding], names: Sequence[str]
) -> Iterator[Diagnosis]:
    for kind, message, read in _bench_wide(evidence):
        genes, wells = _errors(evidence, dict(enumerate(findings)), read)
        if genes:
            named = tuple(names[gene] for gene in genes)
            yield Diagnosis(kind=kind, genes=named, wells=wells, message=message)
    for gene, (name, found) in enumerate(zip(names, findings, strict=True)):
        if found.erratic:
            yield erratic_gene(evidence, found, name, gene)
        elif gene in evidence.model.own and found.regulators and "variation" not in found.awaiting:
            message = (
                f"{name} is misread in up to {evidence.model.own[gene]:.0%} of wells, "
                f"far more often than the other genes. {_ALLOWED} "
                "To need fewer, use a better reporter for it."
            )
            wells = _errors(evidence, {gene: found}, None)[1]
            yield Diagnosis(kind="noisy-reporter", genes=(name,), wells=wells, message=message)


def erratic_gene(evidence: Evidence, finding: Finding, name: str, gene: int) -> Diagnosis:
    message = (
        f"{name} differs between wells that were set up alike, in a way that misreading does not "
        "explain. It probably has a regulator that is not measured. Add that regulator with "
        "`add-genes`, or keep it constant from now on and retract these wells. The cause could "
        "also be failed wells, or a reporter that is only ever wrong in one direction."
    )
    wells = finding.clash[:_MOST_WELLS] or _errors(evidence, {gene: finding}, None)[1]
    return Diagnosis(kind="hidden-regulator", genes=(name,), wells=wells, message=message)


def _bench_wide(evidence: Evidence) -> Iterator[tuple[Fault, str, int | None]]:
    """Each fault's kind and message, and the read-out that it gives, if it gives only one."""
    rates = evidence.model.usual
    if rates.false_off > max(_NOTABLE, 2 * rates.false_on):
        cause = f"Up to {rates.false_off:.0%} of the genes that are on are read as off."
        yield "drop-outs", f"{cause} {_ALLOWED} To need fewer, use a more sensitive assay.", 0
    if rates.false_on > max(_NOTABLE, 2 * rates.false_off):
        cause = f"Up to {rates.false_on:.0%} of the genes that are off are read as on."
        yield "false-positives", f"{cause} {_ALLOWED} To need fewer, lower the background.", 1
    if rates.lag > _NOTABLE:
        cause = f"About {rates.lag:.0%} of the genes that should change have not changed when read."
        yield "asynchronous", f"{cause} {_ALLOWED} To need fewer, read later.", None
    if rates.really_on - rates.really_off > _NOTABLE:
        cause = f"About {rates.really_on:.0%} of the genes that are set off act as if they were on."
        yield "failed-perturbations", f"{cause} {_ALLOWED} Check the knock-downs.", None


def _errors(
    evidence: Evidence, findings: Mapping[int, Finding], read: int | None
) -> tuple[list[int], tuple[str, ...]]:
    """The genes and the wells with a read-out against the rule."""
    seen, genes, wells = evidence.observations, [], np.zeros(len(evidence.observations), bool)
    for gene, finding in findings.items():
        if rule := finding.rule:
            wrong = (evidence.votes(gene, rule) < 0) & (read is None or seen.after[:, gene] == read)
            genes += [gene] * bool(wrong.any())
            wells |= wrong
    return genes, seen.named(wells)[:_MOST_WELLS]
