"""Which certificates must be revoked, and why."""

from collections.abc import Collection, Iterator, Sequence

from ableloop.inference.certifier import objections
from ableloop.logic.records.claims import Finding
from ableloop.protocols.situation import Situation
from ableloop.store.events import CertificateRevoked
from ableloop.store.state import State


def changed_results(earlier: State, state: State) -> set[str]:
    """The ids of earlier results that were withdrawn, changed or set aside in part."""
    changed = {
        name
        for name, old in earlier.observations.items()
        if (new := state.observations.get(name)) is not old and new != old
    }
    for gene, names in state.unread.items():
        changed |= (names - earlier.unread.get(gene, frozenset())) & earlier.observations.keys()
    return changed


def reopenings(
    earlier: State, state: State, changed: set[str]
) -> Iterator[tuple[int, CertificateRevoked]]:
    """A revocation for each certificate that cites a result which has since changed."""
    for gene, name in enumerate(state.genes):
        issued, regulators = state.certificates.get(name), state.findings[gene].regulators
        cited = sorted(
            cite
            for cite in (changed & {*issued.witnesses, *issued.confirmations} if issued else ())
            if _says(earlier, cite, gene, regulators) != _says(state, cite, gene, regulators)
        )
        if cited:
            reason = "it rested on results that were withdrawn or changed"
            yield gene, CertificateRevoked(gene=name, reason=reason, evidence=tuple(cited))


def revocations(
    situation: Situation, earlier: Sequence[Finding], reissued: Collection[int]
) -> Iterator[CertificateRevoked]:
    """A revocation for each gene that has lost its certificate, or has a new one."""
    ids = situation.evidence.observations.ids
    for gene, (old, new) in enumerate(zip(earlier, situation.findings, strict=True)):
        fallen = new.status != "certified" or gene in reissued
        if old.status == "certified" and fallen and (rule := old.rule):
            contradicted = new.rule != rule or "strays" in new.awaiting
            against = objections(situation.evidence, gene, rule) if contradicted else []
            reason = (
                "it is issued anew on new terms"
                if gene in reissued
                else "its audits no longer pass"
            )
            yield CertificateRevoked(
                gene=situation.design.genes[gene],
                reason="results contradict it" if against else reason,
                evidence=tuple(str(ids[at]) for at in against),
            )


def _says(state: State, name: str, gene: int, regulators: tuple[int, ...]) -> object:
    """All that an observation says about one rule."""
    if (seen := state.observations.get(name)) and name not in state.unread.get(gene, ()):
        reads = (gene, *regulators) if seen.kind == "endpoint" else (gene,)
        starts = [seen.before[at] for at in regulators]
        return seen.kind, seen.held, starts, [seen.after[at] for at in reads]
    return None
