"""The faults of the bench, as a campaign meets them: what to set aside, and what to report."""

from collections.abc import Iterator

import numpy as np

from ableloop.inference.diagnoses import reporters
from ableloop.inference.diagnoses.rates import erratic_gene, rate_diagnoses
from ableloop.inference.diagnoses.wells import Flags, Rules
from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.findings import best_rules
from ableloop.logic.records.faults import Diagnosis
from ableloop.protocols.situation import Situation


def to_set_aside(situation: Situation, edge_is_bad: bool) -> Diagnosis | None:
    """The plainest fault whose results should not count. Data declared exact keep their wells."""
    evidence = situation.evidence

    def refit(wells: Flags) -> Rules:
        some = Evidence(evidence.observations.subset(wells), evidence.model, evidence.beliefs)
        return best_rules(some, [None] * situation.genes, situation.proposer)

    if situation.design.noise and situation.recorded is None:
        if edge_is_bad and (late := situation.well_check.edge_effect()).wells:
            return late
        if fault := situation.well_check.fault(refit):
            return fault
    return next(_failed_reporters(situation), None)


def _failed_reporters(situation: Situation) -> Iterator[Diagnosis]:
    evidence, layout = situation.evidence, situation.layout
    if situation.recorded is not None or evidence.at_rest:
        return
    if evidence.exact and np.count_nonzero(evidence.repeats.unequal) > 2 + situation.genes / 4:
        return  # the read-outs are not exact after all, so a few repeats prove nothing
    for gene in np.flatnonzero(evidence.repeats.unequal > 1).tolist():
        run = reporters.trailing_run(evidence, layout.rounds, gene)
        if (
            run
            and not layout.vouched[run.wells].any()
            and reporters.has_failed(evidence, gene, run)
        ):
            yield reporters.stopped_reporter(evidence, situation.design.genes[gene], run)


def diagnoses(situation: Situation, stall: Diagnosis | None) -> tuple[Diagnosis, ...]:
    """A constant is named once the search for its regulators is given up, and a `stall` if
    nothing else accounts for the genes that are left.
    """
    evidence, names = situation.evidence, situation.design.genes
    found = list(rate_diagnoses(evidence, situation.findings, names))
    # Where few states can be had, many a gene seems constant.
    free = situation.recorded is None and not situation.design.conditions
    for gene, finding in enumerate(situation.findings if free else ()):
        if finding.blocked and "read-out" in finding.awaiting and finding.table in ("0", "1"):
            if gene in evidence.model.own:
                found.append(erratic_gene(evidence, finding, names[gene], gene))
            else:
                found.append(
                    reporters.constant_reporter(evidence, names[gene], gene, int(finding.table))
                )
    explained = {name for one in found if one.halts for name in one.genes}
    if stall and (stall.wells or 2 * len(explained) < len(stall.genes)):
        found.insert(0, stall)
    return tuple(found)
