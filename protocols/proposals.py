"""The best rule for each gene and the bench's error rates, in the light of all that is in."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ableloop.inference.diagnoses.wells import WellCheck
from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.findings import best_rules, erring_together, finding_of
from ableloop.inference.hypotheses import verdict
from ableloop.inference.learning import Rules, learned
from ableloop.inference.search.scoring import scorings_of
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.wording import TIME_SERIES
from ableloop.logic.rule import Rule
from ableloop.protocols.situation import Situation

_WELL_TRIED = 32  # wells since a guess was made: half of those that an uncertifiable rule gets


def proposed(situation: Situation, recheck: bool) -> Situation:
    """No finding is `certified` yet. With `recheck`, abandoned genes are taken up again."""
    earlier = situation.findings
    certified = {gene for gene, found in enumerate(earlier) if found.status == "certified"}
    # Where the data conflict, a rule that outgrows the limit may only be fitting errors.
    sound = all(found.status != "conflicting" for found in earlier)
    abandoned = {g for g, found in enumerate(earlier) if found.too_wide and sound and not recheck}
    fixed = abandoned | {
        g for g in situation.design.input_positions if earlier[g].status == "input"
    }
    search = partial(best_rules, proposer=situation.proposer, certified=certified, abandoned=fixed)
    guesses, series = [found.rule for found in earlier], TIME_SERIES in situation.assumptions
    evidence, rules = learned(situation.evidence, situation.design.noise, search, guesses, series)
    findings = list(_findings(situation, evidence, rules, abandoned, sound))
    if situation.design.noise:
        for gene, wells in WellCheck(evidence, situation.layout, rules).shared_errors().items():
            findings[gene] = erring_together(evidence, wells)
    for gene in evidence.hypotheses:
        judged = {"hypothesis": verdict(evidence, gene, findings[gene])}
        findings[gene] = findings[gene].model_copy(update=judged)
    for gene in situation.design.input_positions:
        findings[gene] = Finding.of_input(gene)
    return replace(situation, evidence=evidence, findings=findings, results={})


def _findings(
    situation: Situation, evidence: Evidence, rules: Rules, abandoned: set[int], sound: bool
) -> Iterator[Finding]:
    for gene, (old, rule) in enumerate(zip(situation.findings, rules, strict=True)):
        if gene in abandoned and not evidence.contradiction(gene):
            yield old
            continue
        guess = old.rule
        if guess and rule and rule != guess and _is_kept(situation, evidence, gene, guess, rule):
            rule = guess
        new = finding_of(
            evidence,
            gene,
            rule,
            situation.design.max_regulators,
            guess if sound else None,
            old.erratic,
        )
        since = old.since_round if new.rule == guess and not old.too_wide else situation.rounds
        yield new.model_copy(update={"since_round": since})


def _is_kept(situation: Situation, evidence: Evidence, gene: int, guess: Rule, rival: Rule) -> bool:
    """Where not every state can be had, a well-tried guess yields only to a better rule.

    Rules that no feasible state tells apart would otherwise take turns, each to be confirmed anew.
    """
    tries = (situation.layout.rounds > situation.findings[gene].since_round).sum()
    if not situation.design.conditions or tries < _WELL_TRIED or rival.width < guess.width:
        return False
    scoring = scorings_of(evidence, gene)[0]
    return scoring.misfit(guess) <= scoring.misfit(rival)
