"""Propose, then verify: from evidence to a finding for each gene."""

from collections.abc import Container, Sequence

import numpy as np

from ableloop.inference.certifier import lift_cert, objections
from ableloop.inference.evidence import Evidence
from ableloop.inference.proposer import Proposer
from ableloop.inference.supports import find_supports
from ableloop.inference.variation import variation
from ableloop.inference.wiring import Wiring
from ableloop.logic.claims import Finding
from ableloop.logic.rule import Rule, set_bits

_WELL_SEEN = 3
_CONTRADICTION = (
    "One state gave both values. If read-outs can be wrong, set `noise`; "
    "if only this gene varies, it may have a regulator that is not measured."
)
_NO_RULE = "No rule with at most {} regulators fits. Set `noise`, or raise `max_regulators`."
_UNEXPLAINED = (
    "It varies more than the noise explains: it may have a regulator that is not measured, "
    "or the noise may be higher than stated."
)


def best_rules(
    evidence: Evidence,
    proposer: Proposer,
    earlier: Sequence[Rule | None],
    certified: Container[int] = (),
) -> list[Rule | None]:
    """The likeliest rule of each gene, None where nothing fits.

    Without noise, a rule that fits is kept if it is certified or its rows were all seen several
    times. The others are proposed again, in the light of all the rules.
    """

    def best(gene: int, wiring: Wiring | None) -> Rule | None:
        candidates = proposer.propose(evidence, gene, wiring)
        return candidates[0].rule if candidates else None

    def doubtful(gene: int) -> bool:
        if (rule := rules[gene]) is None or evidence.noise:
            return not first or rule is not None
        agree, disagree = evidence.support(gene, rule).tolist()
        return bool(any(disagree) or min(agree) < (1 if gene in certified else _WELL_SEEN))

    first = not any(earlier)
    rules = [best(gene, None) for gene in range(evidence.genes)] if first else list(earlier)
    again = list(filter(doubtful, range(evidence.genes)))
    for _ in range(1 + first if again else 0):
        wiring = Wiring(tuple(rules))
        for gene in again:
            rules[gene] = best(gene, wiring)
    return rules


def finding_of(evidence: Evidence, gene: int, rule: Rule | None, max_regulators: int) -> Finding:
    """What LIFT-CERT says of the rule. With no rule, the observations that stand in the way."""
    if rule is None:
        return _without_rule(evidence, gene, max_regulators)
    verdict = lift_cert(evidence, gene, rule.regulators)
    if verdict.clash:
        return _conflict(evidence, verdict.clash, _CONTRADICTION)
    if evidence.noise and (found := variation(evidence, gene, rule)).unexplained:
        rows = evidence.rows(gene, rule.regulators)
        strays = [at for at in objections(evidence, gene, rule) if found.rows[rows[at]]]
        return _conflict(evidence, strays, _UNEXPLAINED)
    missing = verdict.missing_rows
    if against := verdict.against(rule):  # too little to pay for another rule, so far
        missing = tuple(sorted((*missing, *set_bits(against))))
    belief = evidence.beliefs.get(gene)
    breaches = belief.breaches(rule) if belief and not missing else []
    return Finding(
        status="open" if missing else "unique",
        regulators=rule.regulators,
        table=rule.outputs,
        missing_rows=missing,
        note=f"Against the prior: {'; '.join(breaches)}." if breaches else "",
    )


def _without_rule(evidence: Evidence, gene: int, max_regulators: int) -> Finding:
    if not any(evidence.read_outs(gene)):
        return Finding()
    if clash := evidence.contradiction(gene):
        return _conflict(evidence, clash, _CONTRADICTION)
    width, refunds = min(max_regulators, evidence.genes), np.zeros((2, evidence.genes))
    ((nearest, _),) = find_supports(evidence, gene, refunds, (), width, 1)[-1]
    clash = lift_cert(evidence, gene, nearest).clash
    return _conflict(evidence, clash, _NO_RULE.format(max_regulators)) if clash else Finding()


def _conflict(evidence: Evidence, clash: Sequence[int], note: str) -> Finding:
    ids = tuple(str(evidence.observations.ids[at]) for at in clash)
    return Finding(status="conflicting", clash=ids, note=note)
