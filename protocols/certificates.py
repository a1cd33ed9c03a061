"""Writing down what a rule's audits have shown, so that a stranger can check it."""

from ableloop.inference.certifier import witnesses
from ableloop.inference.evidence.weights import margin_in_read_outs
from ableloop.logic.records import wording
from ableloop.logic.records.claims import Audit, Certificate
from ableloop.logic.rule import set_bits
from ableloop.protocols.audits.base import Review
from ableloop.protocols.audits.trial import Confirmation, RandomStates
from ableloop.protocols.base import Protocol

_INSTEAD_OF_TRIALS: tuple[Audit, ...] = ("swap-one", "add-one", "every-state")


def certificate_of(protocol: Protocol, review: Review, risk: float) -> Certificate:
    situation, gene, rule = review.case
    names, evidence, finding = situation.design.genes, situation.evidence, situation.findings[gene]
    ids, rates, belief = (
        evidence.observations.ids,
        evidence.rates(gene),
        evidence.belief(gene, rule),
    )
    candidates, trial = belief.candidates if belief else None, review.audit(Confirmation)
    first, rows = witnesses(evidence, gene, rule), tuple(set_bits(evidence.needed(rule)))
    margin, error_bound = margin_in_read_outs(rates, rule.width)
    audits = tuple(audit.name for audit in protocol.audits if audit.listed)
    if trial.exhausted() and "add-one" in audits:
        audits = (*_INSTEAD_OF_TRIALS, *(a for a in audits if a in ("strays", "read-out")))
    elif trial.exhausted():
        audits = ("swap-one", "every-state")
    return Certificate(
        gene=names[gene],
        regulators=tuple(names[regulator] for regulator in rule.regulators),
        table=rule.outputs,
        witnesses=tuple(str(ids[first[row]]) for row in rows),
        monotone_rows=rows if finding.monotone else None,
        claim=finding.claim,
        fixed_after_round=finding.since_round,
        confirmations=tuple(str(ids[at]) for at in trial.confirmations()),
        audits=audits,
        risk=float(f"{risk:.2g}") if "add-one" in audits else None,
        noise=rates.noise,
        errors=None if rates.only_flips else rates,
        margin=margin,
        error_bound=error_bound,
        wrong_share=review.audit(RandomStates).sample().bound,
        candidates=None if candidates is None else tuple(names[other] for other in candidates),
        assumptions=(
            *wording.assumed(
                rates,
                stated=rates.only_flips and rates.noise == situation.design.noise,
                steady=finding.steady,
            ),
            *[wording.MONOTONE] * finding.monotone,
            *[wording.ENDPOINTS] * bool(evidence.observations.rest and not finding.steady),
            *situation.assumptions,
            *([belief.knowledge.sentence()] if belief else []),
        ),
        cannot_exclude=wording.CANNOT_EXCLUDE[protocol.name],
    )
