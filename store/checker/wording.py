"""Whether a certificate says what its terms require, before any observation is looked at."""

from collections.abc import Iterator, Sequence
from math import ceil, isclose, log

from ableloop.logic.genes import GeneFinder
from ableloop.logic.records import wording
from ableloop.logic.records.claims import WORST_GENE, Certificate
from ableloop.store.checker.terms import Terms

_PAPER_AUDITS = {"swap-one", "stability"}
_TRIALS = {"stability", "confirmation", "hidden-regulators"}
_BENCH_AUDITS = {"strays", "read-out"}


def is_malformed(claim: Certificate, genes: Sequence[str]) -> bool:
    rows = range(len(claim.table)) if claim.monotone_rows is None else claim.monotone_rows
    return bool(
        not {claim.gene, *claim.regulators, *(claim.candidates or ())} <= set(genes)
        or len(set(claim.regulators)) != len(claim.regulators)
        or len(claim.table) != 2 ** len(claim.regulators)
        or len(claim.witnesses) != len(rows)
        or not all(0 <= row < len(claim.table) for row in rows)
        or set(claim.table) - {"0", "1"}
        or not all(0 <= rate < 1 for rate in claim.rates.named().values())
        or not 0 <= claim.noise == claim.rates.noise < 0.5
        or not (claim.noise or claim.rates.only_flips)
    )


def misstatements(claim: Certificate, terms: Terms, find: GeneFinder) -> Iterator[str]:
    yield from _of_errors(claim, terms)
    yield from _of_audits(claim, terms)
    if claim.monotone_rows is not None and terms.claim != "monotone":
        yield "it assumes a monotone rule, which the settings do not"
    kind = "any-rule" if claim.monotone_rows is None else "monotone"
    if (claim.claim or kind) != ("steady" if terms.protocol == "steady" else kind):
        yield "it misstates what kind of claim it makes"
    if claim.claim == "steady" and claim.gene in claim.regulators:
        yield "it names the gene as its own regulator, which no steady state can show"
    if claim.gene in terms.reading.inputs:
        yield "its gene is an input, which has no rule"
    if claim.candidates is not None:
        allowed = terms.candidates(find)
        if allowed is None or not allowed >= set(map(find, claim.regulators)):
            yield "it leaves out regulators that no prior knowledge rules out"
        elif allowed - set(map(find, claim.candidates)):
            yield "it leaves out regulators that the prior allows"
    if claim.fixed_after_round < terms.fixed_after_round:
        yield f"its rule was not fixed before round {terms.fixed_after_round} was over"
    if claim.cannot_exclude != wording.CANNOT_EXCLUDE[terms.protocol]:
        yield "it misstates what it cannot exclude"
    stated = {sentence.partition(" (")[0] for sentence in claim.assumptions}
    for sentence in _assumptions(claim, terms):
        if sentence.partition(" (")[0] not in stated:
            yield f"it does not state an assumption: {sentence.rstrip('.')}"


def _of_errors(claim: Certificate, terms: Terms) -> Iterator[str]:
    rates, lowest = claim.rates, min(claim.rates.false_on, claim.rates.false_off)
    if rates != terms.rates or (rates.noise and terms.must_be_exact):
        yield "its error rates are not those of the log"
    elif not terms.must_be_exact and (
        lowest < (terms.noise or 0) or not (lowest or terms.noise == 0)
    ):
        yield "it assumes less noise than the settings do"
    margin, bound = 1, 0.003 * bool(rates.noise)
    if rates.noise and rates.only_flips:
        odds = rates.noise / (1 - rates.noise)
        margin = ceil(log(0.003 / len(claim.table)) / log(odds) - 1e-9)
        bound = len(claim.table) * odds**margin
    if claim.margin != margin or not (
        claim.error_bound > bound or isclose(claim.error_bound, bound, rel_tol=0.06)
    ):
        yield "its margin or its error bound does not follow from its error rates"


def _of_audits(claim: Certificate, terms: Terms) -> Iterator[str]:
    required = {"swap-one", "add-one", *_TRIALS, *(_BENCH_AUDITS if terms.bench_audits else ())}
    required = _PAPER_AUDITS if terms.protocol == "paper" else required
    if "every-state" in claim.audits and terms.protocol != "steady":
        required = required - _TRIALS
    if missing := sorted(required - set(claim.audits)):
        yield f"it lacks the audits that its protocol requires: {', '.join(missing)}"
    if terms.protocol == "paper":
        if claim.risk is not None or "hidden-regulators" in claim.audits:
            yield "it states a risk that its protocol does not estimate"
    elif claim.risk is None or not 0 <= claim.risk <= 1.06 * WORST_GENE * terms.risk_limit:
        yield "its risk is not within the limit of the settings"
    limit = terms.max_wrong_share or 1
    if terms.bench_audits and (claim.wrong_share is None or not claim.wrong_share <= limit):
        yield "its bound on random states is missing, or looser than the settings ask"


def _assumptions(claim: Certificate, terms: Terms) -> Iterator[str]:
    yield from wording.assumed(claim.rates, stated=True, steady=terms.protocol == "steady")
    yield from [wording.MONOTONE] * (claim.monotone_rows is not None)
    yield from terms.declared
    relies_on_prior = claim.candidates is not None or not claim.regulators
    if terms.prior and terms.bench_audits and relies_on_prior and terms.protocol != "paper":
        yield terms.prior.sentence()
