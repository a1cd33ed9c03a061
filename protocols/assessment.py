"""Propose, verify and audit: what may be claimed about each gene now."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ableloop.inference.audits.cells import add_one_rivals, swap_one_rivals
from ableloop.inference.audits.variation import variation
from ableloop.inference.certifier import witnesses
from ableloop.inference.evidence.columns import flags_of
from ableloop.inference.evidence.noise import error_bound, row_margin
from ableloop.inference.findings import best_rules, finding_of
from ableloop.inference.search.covers import misfit
from ableloop.logic.records.claims import Audit, Certificate, Finding
from ableloop.logic.rule import Rule, set_bits
from ableloop.protocols.confirmation import exhausted, trial
from ableloop.protocols.procedures import PROCEDURES
from ableloop.protocols.risks import WORST_GENE, close_rivals, risk_of
from ableloop.protocols.situation import Situation

_EARLY = 0.1
"""While experiments go on anyway, a certificate waits until its risk is this share of the limit.
It does not wait for a gene that is far wider than all the others."""

_WELL_TRIED = 32

_SYNCHRONOUS = "Each observation is one synchronous update of a deterministic Boolean network."
_MONOTONE = "The true rule is monotone: each regulator only ever activates, or only ever inhibits."


class Assessment(NamedTuple):
    findings: list[Finding]
    certificates: dict[int, Certificate]
    """The new ones. A gene that was certified and is not in here keeps its certificate, unless its
    status has fallen."""


def assess(
    situation: Situation, *, closing: bool = False, recheck: bool = False, renew: bool = False
) -> Assessment:
    """Find each gene's status, and issue the certificates that are due.

    `closing` says that no more evidence will come, so there is nothing to wait for. `recheck` says
    that evidence was withdrawn, so that audits once passed may now fail. `renew` says that the
    assumptions have changed too, so that each certificate must be earned again.
    """
    earlier = situation.findings
    situation = replace(situation, findings=list(_proposed(situation, recheck)))
    findings, ready = list(situation.findings), {}
    for gene, (old, new) in enumerate(zip(earlier, situation.findings, strict=True)):
        held = old.status == "certified" and old.rule == new.rule
        if held and not recheck and _stands(situation, gene, new):
            findings[gene] = old
        elif new.status == "unique" and (rule := new.rule):
            if failed := tuple(_failed_audits(situation, gene, rule)):
                findings[gene] = new.model_copy(update={"awaiting": failed})
            elif held and _tolerable(situation, gene, rule) and not renew:
                findings[gene] = old
            else:
                findings[gene] = new.model_copy(update={"awaiting": ("hidden-regulators",)})
                ready[gene] = rule
    certificates = {}
    for gene, risk in _acceptable(situation, findings, ready, closing).items():
        certificates[gene] = _certificate(situation, gene, ready[gene], risk)
        findings[gene] = findings[gene].model_copy(
            update={"status": "certified", "awaiting": (), "risk": risk or 0.0}
        )
    return Assessment(findings, certificates)


def _proposed(situation: Situation, recheck: bool) -> Iterator[Finding]:
    earlier, evidence = situation.findings, situation.evidence
    certified = {gene for gene, found in enumerate(earlier) if found.status == "certified"}
    # Where the data conflict, a rule that outgrows the limit may only be fitting errors.
    sound = all(found.status != "conflicting" for found in earlier)
    abandoned = {g for g, found in enumerate(earlier) if found.too_wide and sound and not recheck}
    guesses = [found.rule for found in earlier]
    rules = best_rules(evidence, situation.proposer, guesses, certified, abandoned)
    for gene, (old, guess, rule) in enumerate(zip(earlier, guesses, rules, strict=True)):
        if gene in abandoned and not evidence.contradiction(gene):
            yield old
            continue
        if guess and rule and rule != guess and _is_kept(situation, gene, guess, rule):
            rule = guess
        new = finding_of(
            evidence, gene, rule, situation.design.max_regulators, guess if sound else None
        )
        since = old.since_round if new.rule == guess and not old.too_wide else situation.rounds
        yield new.model_copy(update={"since_round": since})


def _is_kept(situation: Situation, gene: int, guess: Rule, rival: Rule) -> bool:
    """In a limited lab, a well-tried guess yields only to a narrower or better-fitting rule.

    Rules that no feasible state tells apart would otherwise take turns, each to be confirmed anew.
    """
    tries = (situation.asked_in > situation.findings[gene].since_round).sum()
    if not situation.design.conditions or tries < _WELL_TRIED or rival.width < guess.width:
        return False
    return misfit(situation.evidence, gene, guess) <= misfit(situation.evidence, gene, rival)


def _failed_audits(situation: Situation, gene: int, rule: Rule) -> Iterator[Audit]:
    audits = PROCEDURES[situation.design.protocol].audits
    # Where no regulator can be added, every cell of every swap has been read as well.
    if incomplete := add_one_rivals(situation.evidence, gene, rule):
        if swap_one_rivals(situation.evidence, gene, rule):
            yield "swap-one"
        if "add-one" in audits:
            yield "add-one"
    if situation.noise is None or variation(situation.evidence, gene, rule).rows.any():
        yield "variation"
    if "hidden-regulators" in audits and not incomplete and close_rivals(situation, gene, rule):
        yield "rivals"
    if exhausted(situation, gene):
        return
    record = trial(situation, gene, rule, situation.findings[gene].since_round)
    if record.rounds_short:
        yield "stability"
    if "confirmation" in audits and (record.states_short or record.rows_short.any()):
        yield "confirmation"


def _stands(situation: Situation, gene: int, finding: Finding) -> bool:
    """A sequential test, once passed, is not undone by a later flip unless a row's lead is lost."""
    if finding.status == "unique" or (rule := finding.rule) is None:
        return finding.status == "unique"
    agree, disagree = situation.evidence.support(gene, rule)
    needed = flags_of(situation.evidence.needed(rule), len(agree)) > 0
    return bool((agree > disagree)[needed].all() and (agree >= disagree).all())


def _tolerable(situation: Situation, gene: int, rule: Rule) -> bool:
    if "hidden-regulators" not in PROCEDURES[situation.design.protocol].audits:
        return True
    return risk_of(situation, gene, rule) <= WORST_GENE * situation.design.risk_limit


def _acceptable(
    situation: Situation, findings: list[Finding], ready: dict[int, Rule], closing: bool
) -> dict[int, float | None]:
    """The genes among `ready` whose risk allows a certificate now, with that risk."""
    if "hidden-regulators" not in PROCEDURES[situation.design.protocol].audits or not ready:
        return dict.fromkeys(ready)
    limit = situation.design.risk_limit
    risks = {gene: risk_of(situation, gene, rule) for gene, rule in ready.items()}
    usual = situation.wiring.widest
    awaited = (g for g, f in enumerate(findings) if f.unsettled and len(f.regulators) <= usual)
    if closing or all(gene in ready for gene in awaited):
        settled = [found.risk for found in findings if found.status == "certified"]
        ranked = sorted((g for g in ready if risks[g] <= WORST_GENE * limit), key=risks.__getitem__)
        while ranked and np.mean(settled + [risks[gene] for gene in ranked]) > limit:
            ranked.pop()
        if closing or len(ranked) == sum(risk < 1 for risk in risks.values()):
            return {gene: risks[gene] for gene in sorted(ranked)}
    return {gene: risk for gene, risk in risks.items() if risk <= _EARLY * limit}


def _certificate(situation: Situation, gene: int, rule: Rule, risk: float | None) -> Certificate:
    names, evidence = situation.design.genes, situation.evidence
    ids, noise, belief = evidence.observations.ids, evidence.noise, evidence.belief(gene, rule)
    candidates = belief.candidates if belief else None
    procedure = PROCEDURES[situation.design.protocol]
    record = trial(situation, gene, rule, situation.findings[gene].since_round)
    first, rows = witnesses(evidence, gene, rule), tuple(set_bits(evidence.needed(rule)))
    monotone = situation.findings[gene].monotone
    return Certificate(
        gene=names[gene],
        regulators=tuple(names[regulator] for regulator in rule.regulators),
        table=rule.outputs,
        witnesses=tuple(str(ids[first[row]]) for row in rows),
        monotone_rows=rows if monotone else None,
        fixed_after_round=situation.findings[gene].since_round,
        confirmations=tuple(str(ids[at]) for at in record.confirmations),
        audits=("swap-one", "add-one", "every-state")
        if exhausted(situation, gene)
        else procedure.audits,
        risk=None if risk is None else float(f"{risk:.2g}"),
        noise=noise,
        margin=row_margin(noise, rule.width),
        error_bound=float(f"{error_bound(noise, rule.width):.2g}"),
        candidates=None if candidates is None else tuple(names[other] for other in candidates),
        assumptions=(
            _SYNCHRONOUS,
            _read_outs(situation),
            *[_MONOTONE] * monotone,
            *situation.assumptions,
            *([belief.knowledge.sentence()] if belief else []),
        ),
        cannot_exclude=procedure.cannot_exclude,
    )


def _read_outs(situation: Situation) -> str:
    if not situation.noise:
        return "Starting states and read-outs are exact."
    source = (
        "as stated"
        if situation.noise == situation.design.noise
        else "an upper estimate from repeats"
    )
    return (
        "Starting states are exact. Read-outs are flipped independently, each with probability "
        f"{situation.noise:g} ({source})."
    )
