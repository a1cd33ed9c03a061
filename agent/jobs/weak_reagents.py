"""What can be said, and what cannot, where knock-downs leave much of their genes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ableloop.agent.jobs.graded import Wells, allowed_by
from ableloop.agent.settings import Settings
from ableloop.inference.graded.doses import Doses, partly_held
from ableloop.logic.genes import GeneFinder
from ableloop.logic.records.calls import Called
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.faults import Diagnosis
from ableloop.logic.records.observations import UNKNOWN
from ableloop.logic.records.report import some

_TWO_PEAKS = "given", "controls", "mixture", "direction unknown"
_WIDE = 4  # logarithms and Ct values seldom span this factor
_NOTE = "A best fit to the levels of its regulators, since knock-downs are partial."


class WeakReagents(NamedTuple):
    diagnosis: Diagnosis
    findings: list[Finding]
    """Best guesses. No rule is determined by states that were neither off nor on."""


def weak_reagents(wells: Wells, calls: Called, settings: Settings) -> WeakReagents | None:
    genes, inputs = settings.genes, settings.input_positions
    peaked = {gene for gene, one in calls.thresholds.items() if one.origin in _TWO_PEAKS}
    levels = wells.levels[:, sorted(peaked)]
    read = levels[~np.isnan(levels)]
    if len(read) and 0 < _WIDE * read.min() < read.max():  # targets respond to fold changes
        positive = wells.levels.clip(min(read.min(), 0.5))  # a column of 0 and 1 stays two values
        wells = replace(wells, levels=positive, scale=replace(wells.scale, log=True))
    weak = partly_held(wells.held, wells.scale.inward(wells.levels), sorted(peaked - {*inputs}))
    if not weak:
        return None
    held = np.flatnonzero((wells.held == 0).any(axis=0) & (wells.held == UNKNOWN).any(axis=0))
    # Where most reagents are weak, the others that were read are likely to be so too.
    measured = held.tolist() if 2 * len(weak) >= len(held) else weak
    doses = Doses(wells.conditions(), measured, allowed_by(settings.prior, GeneFinder(genes)))
    findings = [Finding()] * len(genes)
    for gene in range(len(genes)):
        if gene in inputs:
            findings[gene] = Finding.of_input(gene)
        elif rule := doses.rule(gene):
            findings[gene] = Finding(
                regulators=rule.regulators, table=rule.outputs, note=_NOTE, steady=True
            )
    names = tuple(genes[gene] for gene in weak)
    message = (
        f"Held off, {some(names)} stayed well above off, so the knock-downs are partial. Rules are "
        "fitted to levels, and none is certified. For certificates, use stronger reagents and "
        "retract the wells of the weak ones."
    )
    ids = [seen.id for seen in calls.observations if seen.kind == "endpoint"]
    named = tuple(ids[at] for at in np.flatnonzero((wells.held[:, weak] == 0).any(axis=1)))
    return WeakReagents(
        Diagnosis(kind="failed-perturbations", genes=names, wells=named, message=message), findings
    )
