"""The terms on which a certificate is checked. They come from the log, never from itself."""

from typing import Literal

from ableloop.logic.genes import GeneFinder
from ableloop.logic.records.base import Record
from ableloop.logic.records.claims import DEFAULT_RISKS, Certificate
from ableloop.logic.records.faults import ErrorRates
from ableloop.logic.records.knowledge import Knowledge, known_rule
from ableloop.logic.records.wording import CANNOT_EXCLUDE, TIME_SERIES
from ableloop.store.checker.sets import Reading
from ableloop.store.state import State

_FIRST_RELEASE = "These are the first release's terms: no audit of stray wells or dead reporters."


class Terms(Record):
    protocol: Literal["default", "paper", "steady"]
    claim: str
    noise: float | None
    """The rate that the settings state; None if it is to be estimated."""
    rates: ErrorRates
    """The gene's error rates, as the log last estimated them."""
    own_rate: bool = False
    expects_errors: bool = False
    prior: Knowledge | None = None
    declared: tuple[str, ...] = ()
    risk_limit: float
    max_wrong_share: float | None = None
    fixed_after_round: int
    recorded: bool = False
    """Whether the results came from a table, and so have no order in time."""
    bench_audits: bool = True
    """False for a certificate of the first release, which had no audit of strays or reporters."""
    reading: Reading = Reading()

    @classmethod
    def of(cls, state: State, gene: int, declared: tuple[str, ...], recorded: bool) -> "Terms":
        settings, model = state.settings, state.error_model()
        known = settings["prior"].get(state.genes[gene])
        steady = settings.get("kind") == "endpoint"
        return cls(
            protocol="steady" if steady else settings["protocol"],
            claim=settings["claim"],
            noise=None if settings["noise"] == "estimate" else settings["noise"],
            rates=model.of(gene),
            own_rate=gene in model.own,
            expects_errors=model.expects_errors(gene),
            prior=known and Knowledge(**known),
            declared=declared,
            risk_limit=settings["risk"] or DEFAULT_RISKS["steady" if steady else settings["claim"]],
            max_wrong_share=settings.get("max_wrong_share"),
            fixed_after_round=state.findings[gene].since_round,
            recorded=recorded,
            bench_audits=state.bench is not None or "max_wrong_share" in settings,
            reading=reading_of(state),
        )

    @classmethod
    def stated_by(cls, claim: Certificate) -> "Terms":
        """For a file of the first release, which holds a certificate but not its log's terms."""
        return cls(
            protocol="paper" if claim.cannot_exclude == CANNOT_EXCLUDE["paper"] else "default",
            claim="any-rule" if claim.monotone_rows is None else "monotone",
            noise=claim.noise,
            rates=claim.rates,
            prior=_narrowed_to(claim.candidates),
            risk_limit=0.1,
            fixed_after_round=claim.fixed_after_round,
            bench_audits=False,
        )

    @property
    def must_be_exact(self) -> bool:
        """Only a time series may lag when no noise is stated."""
        return self.noise == 0 and not (TIME_SERIES in self.declared and self.rates.lag)

    def candidates(self, find: GeneFinder) -> set[int] | None:
        """The only genes that the prior lets the audits consider; None if it narrows nothing."""
        if self.prior is None or self.prior.is_open:
            return None
        if self.prior.rule is None:
            return set(map(find, [*self.prior.regulators, *self.prior.required]))
        return None if self.bench_audits else set(known_rule(self.prior.rule, find).regulators)

    def lines(self, claim: Certificate) -> list[str]:
        """In words, for whoever reads the outcome."""
        rates = {name: rate for name, rate in self.rates.named().items() if rate}
        errors = ", ".join(f"{name} {rate:g}" for name, rate in rates.items()) or "none"
        considered = "all genes" if claim.candidates is None else ", ".join(claim.candidates)
        return [
            f"Protocol: {self.protocol}. Claim: {self.claim}.",
            f"Noise as set: {'estimate' if self.noise is None else self.noise}. Errors: {errors}.",
            f"Possible regulators: {considered or 'none'}.",
            f"Audits: {', '.join(claim.audits)}.",
            *[_FIRST_RELEASE] * (not self.bench_audits),
        ]


def reading_of(state: State) -> Reading:
    return Reading(
        endpoints=state.bench is not None,
        inputs=state.settings.get("inputs", ()),
        confirmed=state.error_model().confirmed,
    )


def _narrowed_to(candidates: tuple[str, ...] | None) -> Knowledge | None:
    if candidates is None:
        return None
    return Knowledge(regulators=dict.fromkeys(candidates, "?"), rule=None if candidates else "0")
