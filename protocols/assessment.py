"""From proposed rules to statuses: which genes are certified now, and which stay so."""

from collections.abc import Sequence
from typing import NamedTuple

from ableloop.inference.evidence.columns import flags_of
from ableloop.inference.evidence.mishaps import mishaps_in
from ableloop.logic.records.claims import WORST_GENE, Certificate, Finding
from ableloop.protocols.audits.base import Review
from ableloop.protocols.audits.errors import Variation
from ableloop.protocols.audits.hidden import HiddenRegulators, acceptable
from ableloop.protocols.audits.read_out import ReadOut
from ableloop.protocols.audits.trial import RandomStates
from ableloop.protocols.base import Protocol
from ableloop.protocols.certificates import certificate_of
from ableloop.protocols.situation import Situation

_EARLY = 0.1
"""While experiments go on anyway, a certificate waits until its risk is this share of the limit."""


class Assessment(NamedTuple):
    findings: list[Finding]
    certificates: dict[int, Certificate]
    """The new ones. A gene that was certified and is not in here keeps its certificate, unless its
    status has fallen."""


class Doubts(NamedTuple):
    recheck: bool = False
    """Evidence was withdrawn, so audits that were passed may now fail."""
    renew: bool = False
    """The assumptions have changed too, so each certificate must be earned again."""


def assess(
    protocol: Protocol,
    situation: Situation,
    earlier: Sequence[Finding],
    closing: bool,
    doubts: Doubts,
) -> Assessment:
    """`closing` says that no more evidence will come, so there is nothing to wait for."""
    findings, risks, waiting = list(situation.findings), dict[int, float](), False
    for gene, (old, new) in enumerate(zip(earlier, situation.findings, strict=True)):
        if new.rule is None:
            continue
        review = protocol.review(situation, gene)
        if old.status == "certified" and old.rule == new.rule and _stands(protocol, review, doubts):
            findings[gene] = old.model_copy(update={"hypothesis": new.hypothesis})
        elif new.status == "unique":
            awaiting = review.failed or ("hidden-regulators",)
            findings[gene] = new.model_copy(update={"awaiting": awaiting})
            if review.failed:
                continue
            if closing or not _lacks_random_states(protocol, review):
                risks[gene] = _risk(protocol, review)
            else:
                waiting = True
    certificates = {}
    for gene in _due(protocol, situation, findings, risks, waiting, closing):
        certificates[gene] = certificate_of(protocol, protocol.review(situation, gene), risks[gene])
        certified = {"status": "certified", "awaiting": (), "risk": risks[gene]}
        findings[gene] = findings[gene].model_copy(update=certified)
    return Assessment(findings, certificates)


def _risk(protocol: Protocol, review: Review) -> float:
    weighed = HiddenRegulators in protocol.audits
    return review.audit(HiddenRegulators).audited().risk if weighed else 0.0


def _lacks_random_states(protocol: Protocol, review: Review) -> bool:
    return RandomStates in protocol.audits and bool(review.audit(RandomStates).usual_shortfall)


def _stands(protocol: Protocol, review: Review, doubts: Doubts) -> bool:
    """A sequential test, once passed, is undone by later errors only if a row's lead is lost."""
    situation, gene, rule = review.case
    evidence, issued = situation.evidence, situation.certificates[situation.design.genes[gene]]
    then, now = issued.rates, evidence.rates(gene)
    if doubts.renew or mishaps_in(now) - mishaps_in(then) or now.noise > 1.5 * then.noise + 0.02:
        return False
    if doubts.recheck:
        bound = review.audit(RandomStates).sample().bound
        return (
            situation.findings[gene].status == "unique"
            and not set(review.failed) - {ReadOut.name}
            and _risk(protocol, review) <= WORST_GENE * situation.design.risk_limit
            and (issued.wrong_share is None or bound <= issued.wrong_share)
        )
    if evidence.exact:
        return situation.findings[gene].status == "unique"
    leads = evidence.leads(gene, rule).round(6)
    needed = flags_of(evidence.needed(rule), len(leads)) > 0
    lapsing = [audit for audit in review.audits if audit.lapses]
    lapsing += [review.audit(Variation)] * situation.has_hidden_regulator
    return bool((leads[needed] > 0).all() and (leads >= 0).all() and all(a.passed for a in lapsing))


def _due(
    protocol: Protocol,
    situation: Situation,
    findings: list[Finding],
    risks: dict[int, float],
    waiting: bool,
    closing: bool,
) -> list[int]:
    """The genes whose risk allows a certificate now. `waiting` says that some lack random states.

    Nobody waits for a constant, a failed reporter, or a gene far wider than all the others.
    """
    if HiddenRegulators not in protocol.audits:
        return list(risks)
    limit = situation.design.risk_limit if closing else situation.risk_limit()
    usual = situation.wiring.widths.widest
    awaited = {g for g, f in enumerate(findings) if _is_far(f) and len(f.regulators) <= usual}
    if closing or not (awaited - situation.silent or waiting):
        certified = [found.risk for found in findings if found.status == "certified"]
        if len(accepted := acceptable(risks, certified, limit)) == len(risks) or closing:
            return accepted
    return [
        gene
        for gene, risk in risks.items()
        if risk + protocol.review(situation, gene).audit(HiddenRegulators).unsampled
        <= _EARLY * limit
    ]


def _is_far(found: Finding) -> bool:
    """Whether many wells are yet to come for its sake."""
    unconfirmed = found.status == "open" or "confirmation" in found.awaiting
    return found.unsettled and unconfirmed and found.table not in ("0", "1")
