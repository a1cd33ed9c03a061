"""Reagents that are weak or do nothing, and what can still be said of the rules where they are."""

from collections.abc import Collection, Iterable
from functools import cached_property

import numpy as np

from ableloop.agent.jobs.graded import LevelFit, allowed_by, efficacies_in
from ableloop.agent.jobs.held_genes import HeldGenes
from ableloop.agent.jobs.wells import Wells
from ableloop.agent.settings import Settings
from ableloop.inference.graded.treatments import Hold
from ableloop.logic.genes import GeneFinder
from ableloop.logic.records.calls import Called
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.faults import Diagnosis
from ableloop.logic.records.report import Report, some

_FULL, _FULL_AS_MEASURED = 0.9, 0.8
"""The least efficacy of a full hold. One that is measured here has some error."""
_ENOUGH_WELLS = 24  # of a reagent that seems dead, for any effect of it to have shown
_NOTE = "A best fit to levels, since some holds were not full."
_INHIBITED = "Held off, it still reads high but other genes move, as with an inhibitor."
_WEAK = (
    "The holds of {} are partial, so no rule is certified from these wells. For certificates, "
    "retract them, and use stronger reagents or list these genes as `unforceable`."
)
_DEAD = (
    "Holding off {} moved neither the gene itself nor any other, so the reagent does not seem to "
    "work. Retract these wells, and replace it or list the gene as `unforceable`. If it is an "
    "inhibitor that works, or the gene is never on, give it `inhibitor = true` in `reagents`."
)


class ReagentCheck:
    """What the user has stated of each reagent, and what its gene's own read-out shows."""

    def __init__(self, wells: Wells, calls: Called, settings: Settings) -> None:
        self._wells, self._calls, self._settings = wells, calls, settings
        self._held = HeldGenes(wells, calls.thresholds, settings)
        stated = efficacies_in(settings).items()
        self._stated = {hold: x for hold, x in stated if x < _FULL and self._wells_with([hold])}

    @cached_property
    def weak(self) -> list[Hold]:
        measured = self._held.knock_downs.items()
        partial = {(g, 0) for g, x in measured if not x.unmoved and x.efficacy < _FULL_AS_MEASURED}
        return sorted({*self._stated, *partial} - {(gene, 0) for gene in self._held.dead})

    @property
    def wants_wells(self) -> bool:
        """Whether more wells would improve a fit of levels, or could clear a reagent."""
        tries = (len(self._wells_with([(gene, 0)])) for gene in self._held.dead)
        return bool(self.weak) or any(count < _ENOUGH_WELLS for count in tries)

    @cached_property
    def diagnoses(self) -> tuple[Diagnosis, ...]:
        dead = [(gene, 0) for gene in self._held.dead]
        kinds = (self.weak, _WEAK), (dead, _DEAD)
        return tuple(self._diagnosis(holds, message) for holds, message in kinds if holds)

    def noted_in(self, report: Report) -> Report:
        genes = dict(report.genes)
        asked = {gene for gene, one in self._calls.thresholds.items() if one.asks}  # and so noted
        seen = self._held.inhibited & self._held.knock_downs.keys()
        for name in (self._settings.genes[gene] for gene in seen - asked):
            note = f"{genes[name].note} {_INHIBITED}".strip()
            genes[name] = genes[name].model_copy(update={"note": note})
        diagnoses = [*self.diagnoses, *report.diagnoses]
        return report.model_copy(update={"genes": genes, "diagnoses": diagnoses})

    @cached_property
    def goes_by_levels(self) -> bool:
        return self._held.stand_for([gene for gene, _ in self.weak])

    def guesses(self) -> list[Finding]:
        """No rule is determined by states that were neither off nor on."""
        if self.goes_by_levels:
            find = GeneFinder(self._settings.genes)
            rules = self._held.rules(allowed_by(self._settings.prior, find))
        else:
            switches = LevelFit(self._wells, self._settings).model.switches
            rules = {gene: switch.rule() for gene, switch in switches.items()}
        findings = [Finding()] * len(self._settings.genes)
        for gene, rule in rules.items():
            findings[gene] = Finding(
                regulators=rule.regulators, table=rule.outputs, note=_NOTE, steady=True
            )
        for gene in self._settings.input_positions:
            findings[gene] = Finding.of_input(gene)
        return findings

    def _diagnosis(self, holds: Collection[Hold], message: str) -> Diagnosis:
        names = self._settings.genes
        shown = self._held.knock_downs.keys() - self._held.inhibited
        measured = {
            g: round(self._held.knock_downs[g].efficacy, 2)
            for g, on in holds
            if g in shown and not on
        }
        return Diagnosis(
            kind="failed-perturbations",
            genes=tuple(dict.fromkeys(names[gene] for gene, _ in holds)),
            wells=self._wells_with(holds),
            message=message.format(some([self._named(hold, measured) for hold in holds])),
            efficacy={names[gene]: share for gene, share in measured.items()},
        )

    def _named(self, hold: Hold, measured: dict[int, float]) -> str:
        gene, on = hold
        shares = {"stated": self._stated.get(hold), "measured": None if on else measured.get(gene)}
        said = [f"{share:.0%} {how}" for how, share in shares.items() if share is not None]
        return f"{self._settings.genes[gene]} (efficacy {', '.join(said)})"

    def _wells_with(self, holds: Iterable[Hold]) -> tuple[str, ...]:
        given = np.zeros(len(self._wells.ids), bool)
        for gene, value in holds:
            given |= self._wells.held[:, gene] == value
        return tuple(self._wells.ids[at] for at in np.flatnonzero(given).tolist())
