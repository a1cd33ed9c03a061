"""Calling levels off, on or unknown under a user's settings, in a table or in a campaign."""

from collections.abc import Iterator, Mapping
from typing import Any

from ableloop.agent.settings import LEVEL_CONTROLS, Settings
from ableloop.logic.records.calls import Called
from ableloop.logic.records.faults import NEEDS_ATTENTION
from ableloop.logic.records.results import Results
from ableloop.logic.records.scales import readouts_by_gene
from ableloop.logic.records.threshold_fitting import thresholds_for
from ableloop.logic.records.thresholds import Threshold, overlap_of, three_level
from ableloop.logic.three_levels import with_high_bits
from ableloop.store import events
from ableloop.store.state import State


def called(table: Results, settings: Settings) -> Called:
    return settings.called(table)


def recalled(
    state: State, settings: Settings, suggested: Mapping[int, Threshold], recorded: bool
) -> Iterator[events.Event]:
    """The events that record new thresholds and settings. `recorded` is true in a replay."""
    kept = {
        gene: old for gene, old in state.thresholds.items() if old.band or gene not in suggested
    }
    found = thresholds_for(
        state.observations.values(),
        settings.threshold_choices(),
        {**suggested, **kept},
        readouts_by_gene(settings.readout, settings.genes),
        state.sites,
    )
    needs, genes = _needs(settings, found, recorded), settings.genes
    if settings.kind == "endpoint" and not recorded:
        genes = with_high_bits(genes, three_level(found))
    if amended := bool(needs) or genes != settings.genes:
        yield events.SettingsChanged(settings=settings.with_genes(genes).overruled_by(needs))
    if changed := {gene: new for gene, new in found.items() if new != state.thresholds.get(gene)}:
        yield events.ThresholdsSet(thresholds=changed)
    if "noise" in needs:
        yield from _exact_certificates_revoked(state)
    if any(one.asks for one in found.values()) and (amended or not state.stop_reason):
        yield events.CampaignStopped(reason=NEEDS_ATTENTION)


def _needs(settings: Settings, found: Mapping[int, Threshold], recorded: bool) -> dict[str, Any]:
    """The settings without which calls from these levels would be unsound."""
    needs: dict[str, Any] = {}
    if settings.noise == 0 and (overlap := overlap_of(found)):
        # A table may have no repeats to estimate it from.
        needs["noise"] = overlap if recorded else "estimate"
    fitted = any(not (one.fixed or one.origin == "given") for one in found.values())
    if fitted and not recorded and settings.lacks_controls:
        needs["controls"] = LEVEL_CONTROLS
    return needs


def _exact_certificates_revoked(state: State) -> Iterator[events.Event]:
    exact = [name for name, issued in state.certificates.items() if not issued.noise]
    for name in exact:
        yield events.CertificateRevoked(gene=name, reason="levels overlap, so calls are not exact")
    if exact:
        genes, fresh = map(state.genes.index, exact), {"status": "unique"}
        findings = {gene: state.findings[gene].model_copy(update=fresh) for gene in genes}
        yield events.GenesAssessed(findings=findings, noise=state.noise)
