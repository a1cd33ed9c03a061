"""What is claimed about one gene: the current finding, and the certificate that can end it."""

from typing import Literal

from ableloop.logic.records.base import Record
from ableloop.logic.records.faults import ErrorRates
from ableloop.logic.rule import Rule

Status = Literal["open", "unique", "certified", "conflicting", "input"]
Claim = Literal["any-rule", "monotone", "steady"]
Hypothesis = Literal["untested", "holds", "refuted"]
Audit = Literal[
    "swap-one",
    "add-one",
    "stability",
    "confirmation",
    "hidden-regulators",
    "every-state",
    "variation",
    "rivals",
    "strays",
    "read-out",
    "random-states",
]

DEFAULT_RISKS = {"any-rule": 0.003, "monotone": 0.008, "steady": 0.003}
"""The highest that kept wrong certificates below one in a thousand on wide rules. With few rows to
observe, the audit of hidden regulators is nearly the whole cost, so the second is looser."""
WORST_GENE = 10
"""`risk` bounds the mean over the genes. One gene may carry up to this many times as much."""


class Finding(Record):
    """The best rule for a gene, and how far the observations bear it out."""

    status: Status = "open"
    regulators: tuple[int, ...] = ()
    table: str | None = None
    missing_rows: tuple[int, ...] = ()
    since_round: int = 0
    """How many rounds had been asked when this rule became the best."""
    awaiting: tuple[Audit, ...] = ()
    clash: tuple[str, ...] = ()
    blocked: bool = False
    note: str = ""
    monotone: bool = False
    """Whether the status holds only among monotone rules."""
    steady: bool = False
    """Whether it is a claim about steady states only."""
    hypothesis: Hypothesis | None = None
    too_wide: bool = False
    """Whether it has outgrown `max_regulators`, so that the rule is a guess that does not fit."""
    erratic: bool = False
    """Whether it conflicts because it varies at random in part of its table."""
    risk: float = 0.0
    """As on its certificate, unrounded."""

    @property
    def unsettled(self) -> bool:
        """Whether more evidence could still raise the status."""
        return self.status in ("open", "unique") and not self.too_wide

    @classmethod
    def of_input(cls, gene: int) -> "Finding":
        """It keeps the value that it is given."""
        return cls(status="input", regulators=(gene,), table="01")

    @property
    def claim(self) -> Claim:
        return "steady" if self.steady else "monotone" if self.monotone else "any-rule"

    @property
    def rule(self) -> Rule | None:
        return None if self.table is None else Rule.from_outputs(self.regulators, self.table)


class Certificate(Record):
    """A rule with the evidence for it. `witnesses[i]` is an observation of table row i."""

    gene: str
    regulators: tuple[str, ...]
    table: str
    witnesses: tuple[str, ...]
    monotone_rows: tuple[int, ...] | None = None
    """If given, the witnesses are of these rows, and the claim holds only among monotone rules."""
    claim: Claim | None = None
    """None in a certificate of the first release, which shows it by `monotone_rows`."""
    fixed_after_round: int
    confirmations: tuple[str, ...]
    """Observations of distinct states, asked for in later rounds than that."""
    audits: tuple[Audit, ...]
    risk: float | None
    """The estimated chance that several regulators are missing; None if that was not audited."""
    noise: float = 0.0
    """The chance, for each read-out alone, that it was flipped; the higher one, if they differ."""
    errors: ErrorRates | None = None
    """All the rates that it assumes, if there is more to them than `noise`."""
    margin: int = 1
    """In every row, the read-outs for the table outnumber those against it by this many.
    With `errors`, they are weighed instead, and this is 1."""
    error_bound: float = 0.0
    """A bound on the chance that noise made some row wrong."""
    wrong_share: float | None = None
    """At 95% and with no prior, the largest share of random states on which it can be wrong."""
    candidates: tuple[str, ...] | None = None
    """The only genes that the audits considered, if prior knowledge ruled out the rest."""
    assumptions: tuple[str, ...]
    cannot_exclude: str

    @property
    def rates(self) -> ErrorRates:
        return self.errors or ErrorRates.flips(self.noise)
