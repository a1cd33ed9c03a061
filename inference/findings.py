"""Propose, then verify: from evidence to a finding for each gene."""

from collections.abc import Container, Sequence
from functools import partial

import numpy as np

from ableloop.inference.audits.variation import variation
from ableloop.inference.certifier import lift_cert, objections
from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.executors import Each, each_gene
from ableloop.inference.memory import both_ways, remembering_rule
from ableloop.inference.search.pool import BARRED
from ableloop.inference.search.proposer import Proposer
from ableloop.inference.search.scoring import scorings_of
from ableloop.inference.search.supports import find_supports
from ableloop.inference.search.wiring import Wiring
from ableloop.logic.records.claims import Finding
from ableloop.logic.rule import Rule, all_rows, set_bits

_WIDE = 6
"""A rule this wide that stops fitting has more likely outgrown the limit than met an error."""
_CONTRADICTION = (
    "One state gave both values. If read-outs can be wrong, set `noise`; "
    "if only this gene varies, it may have a regulator that is not measured."
)
_MEMORY = (
    "It has rested both off and on while all the other genes were alike. It may remember its "
    "past state, or follow a gene that was not read. Its rule is a guess."
)
_TOGETHER = "It errs in the same wells as other genes: they may share an unmeasured regulator."
_NO_RULE = "No rule with at most {} regulators fits. Set `noise`, or raise `max_regulators`."
_OR_MEMORY = " At rest it may also remember its past state, or follow a gene that oscillates."
_UNEXPLAINED = (
    "It varies more than the noise explains: it may have a regulator that is not measured, "
    "or the noise may be higher than stated."
)


def best_rules(
    evidence: Evidence,
    earlier: Sequence[Rule | None],
    proposer: Proposer,
    certified: Container[int] = (),
    abandoned: Container[int] = (),
    each: Each = each_gene,
) -> list[Rule | None]:
    """The likeliest rule of each gene, None where nothing fits. `abandoned` genes keep theirs.

    A rule with no error is kept if it is certified or its rows were all seen several times.
    The others are proposed again, in the light of all the rules.
    """

    def doubtful(gene: int) -> bool:
        if (rule := rules[gene]) is None:
            return not first
        return not (
            evidence.well_seen(gene, rule, 1)
            if gene in certified
            else evidence.well_seen(gene, rule)
        )

    first, genes = not any(earlier), range(evidence.genes)
    rules = each(partial(_best, evidence, proposer, None), genes) if first else list(earlier)
    again = [gene for gene in genes if gene not in abandoned and doubtful(gene)]
    for _ in range(1 + first if again else 0):
        found = each(partial(_best, evidence, proposer, Wiring(tuple(rules))), again)
        if found == [rules[gene] for gene in again]:
            break
        for gene, rule in zip(again, found, strict=True):
            rules[gene] = rule
    return rules


def _best(evidence: Evidence, proposer: Proposer, wiring: Wiring | None, gene: int) -> Rule | None:
    candidates = proposer.propose(evidence, gene, wiring)
    return candidates[0].rule if candidates else None


def finding_of(
    evidence: Evidence,
    gene: int,
    rule: Rule | None,
    max_regulators: int,
    last: Rule | None = None,
    was_erratic: bool = False,
) -> Finding:
    """What LIFT-CERT says of the rule. With no rule, the observations that stand in the way.

    `last` is the rule that fitted before.
    """
    if rule is None or (evidence.at_rest and gene in evidence.halves(rule.regulators)):
        return _without_rule(evidence, gene, max_regulators, last)
    verdict = lift_cert(evidence, gene, rule.regulators, rule.table)
    if verdict.clash:
        return _conflict(evidence, verdict.clash, _CONTRADICTION)
    if not evidence.exact and any((found := variation(evidence, gene, rule, was_erratic))[1:]):
        rows = evidence.rows(gene, rule.regulators)
        strays = [
            at for at in objections(evidence, gene, rule) if found.erratic or found.rows[rows[at]]
        ]
        return _conflict(evidence, strays, _UNEXPLAINED).model_copy(
            update={"erratic": found.erratic}
        )
    # A row that is against the rule has too little, so far, to pay for another.
    needed = evidence.needed(rule)
    lacking = needed & ~(verdict.off | verdict.on) | verdict.against(rule)
    missing = tuple(set_bits(lacking)) if lacking else ()
    belief = evidence.beliefs.get(gene)
    breaches = belief.breaches(rule) if belief and not missing else []
    return Finding(
        status="open" if missing else "unique",
        regulators=rule.regulators,
        table=rule.outputs,
        missing_rows=missing,
        steady=evidence.at_rest,
        monotone=needed != all_rows(rule.width),
        note=f"Against the prior: {'; '.join(breaches)}." if breaches else "",
    )


def _without_rule(evidence: Evidence, gene: int, max_regulators: int, last: Rule | None) -> Finding:
    if not any(evidence.read_outs(gene)):
        return Finding()
    if clash := evidence.contradiction(gene):
        return _conflict(evidence, clash, _CONTRADICTION)
    if evidence.at_rest and (clash := both_ways(evidence, gene)):
        guess = remembering_rule(evidence, gene)
        rule = {"regulators": guess.regulators, "table": guess.outputs, "steady": True}
        return _conflict(evidence, clash, _MEMORY).model_copy(update=rule)
    if last and last.width >= _WIDE:
        return _too_wide(evidence, gene, last, max_regulators)
    width, refunds = min(max_regulators, evidence.genes), np.zeros((2, evidence.genes))
    if evidence.at_rest:
        refunds[:, evidence.halves([gene])] = BARRED
    ((nearest, _),) = find_supports(scorings_of(evidence, gene)[0], refunds, (), width, 1).last()
    clash = lift_cert(evidence, gene, nearest).clash
    note = _NO_RULE.format(max_regulators) + _OR_MEMORY * evidence.at_rest
    return _conflict(evidence, clash, note) if clash else Finding()


def _too_wide(evidence: Evidence, gene: int, guess: Rule, max_regulators: int) -> Finding:
    """A rule that outgrew the limit one regulator at a time, with no state read both ways."""
    agree, disagree = evidence.support(gene, guess)
    note = (
        f"It seems to have over {max_regulators} regulators: this guess gets {disagree.sum()} of "
        f"{agree.sum() + disagree.sum():,} observations wrong. A certificate would cost over "
        f"{certificate_cost(max_regulators + 1):,} observations, and a higher `max_regulators`."
    )
    return Finding(
        regulators=guess.regulators,
        table=guess.outputs,
        missing_rows=tuple(np.flatnonzero((agree == 0) | (disagree > 0)).tolist()),
        blocked=True,
        too_wide=True,
        note=note,
    )


def certificate_cost(width: int) -> int:
    """The least observations: the add-one audit takes two for each row."""
    return 2 << width


def _conflict(evidence: Evidence, clash: Sequence[int], note: str) -> Finding:
    ids = tuple(str(evidence.observations.ids[at]) for at in clash)
    return Finding(status="conflicting", clash=ids, note=note)


def erring_together(evidence: Evidence, wells: Sequence[int]) -> Finding:
    """For a gene that goes wrong in the same wells as others do."""
    return _conflict(evidence, wells, _TOGETHER).model_copy(update={"erratic": True})
