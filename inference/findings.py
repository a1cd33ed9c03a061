"""Propose, then verify: from evidence to a finding for each gene."""

from collections.abc import Container, Sequence

from ableloop.inference.certifier import lift_cert
from ableloop.inference.evidence import Evidence
from ableloop.inference.proposer import Proposer
from ableloop.inference.supports import find_supports
from ableloop.inference.wiring import Wiring
from ableloop.logic.claims import Finding
from ableloop.logic.rule import Rule

_WELL_SEEN = 3


def best_rules(
    evidence: Evidence,
    proposer: Proposer,
    earlier: Sequence[Rule | None],
    certified: Container[int] = (),
) -> list[Rule | None]:
    """The likeliest rule of each gene, None where nothing fits.

    A rule that fits is kept if it is certified or its rows were all seen several times. The others are proposed
    again, in the light of all the rules.
    """

    def best(gene: int, wiring: Wiring | None) -> Rule | None:
        candidates = proposer.propose(evidence, gene, wiring)
        return candidates[0].rule if candidates else None

    first = not any(earlier)
    rules = [best(gene, None) for gene in range(evidence.genes)] if first else list(earlier)
    doubtful = [
        gene
        for gene, rule in enumerate(rules)
        if (
            not _settled(evidence, gene, rule, 1 if gene in certified else _WELL_SEEN)
            if rule
            else not first
        )
    ]
    if doubtful:
        wiring = Wiring(tuple(rules))
        for gene in doubtful:
            rules[gene] = best(gene, wiring)
    return rules


def finding_of(evidence: Evidence, gene: int, rule: Rule | None, max_regulators: int) -> Finding:
    """What LIFT-CERT says of the rule. With no rule, the observations that stand in the way."""
    if rule is None:
        if not evidence.read_outs(gene):
            return Finding()
        clash = evidence.contradiction(gene)
        if not clash:
            supports, _ = find_supports(evidence, gene, (), min(max_regulators, evidence.genes), 1)
            clash = lift_cert(evidence, gene, supports[0]).clash
    else:
        verdict = lift_cert(evidence, gene, rule.regulators)
        if verdict.admits(rule):
            return Finding(
                status=verdict.status,
                regulators=rule.regulators,
                table=rule.outputs,
                missing_rows=verdict.missing_rows,
            )
        clash = verdict.clash
    ids = tuple(str(evidence.observations.ids[at]) for at in clash)
    return Finding(status="conflicting" if clash else "open", clash=ids)


def _settled(evidence: Evidence, gene: int, rule: Rule, times: int) -> bool:
    rows = zip(*evidence.tally(gene, rule.regulators).tolist(), rule.outputs, strict=True)
    return all(
        (on >= times and not off) if output == "1" else (off >= times and not on)
        for off, on, output in rows
    )
