"""The report: for each gene, its rule and status, and the evidence that is still missing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING

from pydantic import Field

from ableloop.logic.errors import needs_extra
from ableloop.logic.formula import formula
from ableloop.logic.records.base import Record
from ableloop.logic.records.claims import Audit, Claim, Finding, Hypothesis, Status
from ableloop.logic.records.ensemble_report import EnsembleReport
from ableloop.logic.records.faults import NEEDS_ATTENTION, Diagnosis
from ableloop.logic.records.outlook import Outlook
from ableloop.logic.records.scores import DoseResponse, Edge, OffAndOn, Scorecard
from ableloop.logic.records.thresholds import ReadOuts, Threshold
from ableloop.logic.records.wording import PURPOSES
from ableloop.logic.rule import Rule

if TYPE_CHECKING:
    from pandas import DataFrame

_LISTED = 3


def some(names: Sequence[str]) -> str:
    more = len(names) - _LISTED
    return ", ".join(names[:_LISTED]) + f" and {more} more" * (more > 0)


class GeneReport(Record):
    """`table[i]` is the best guess for the row in which regulator j has bit j of i."""

    status: Status
    blocked: bool
    regulators: list[str]
    rule: str | None
    table: str | None
    missing_rows: list[int]
    awaiting: list[Audit]
    clashing_observations: list[str]
    note: str
    threshold: Threshold | None = None
    read_outs: ReadOuts | None = None
    levels: OffAndOn | None = None
    monotone: bool = False
    """Whether the status holds only among monotone rules."""
    claim: Claim = "any-rule"
    hypothesis: Hypothesis | None = None
    """How the rule that was given for it beforehand has fared, if there is one."""
    heuristic: bool = False
    """Whether the rule is only a best fit, from graded levels or from D4."""

    @classmethod
    def of(
        cls, finding: Finding, genes: Sequence[str], read_outs: ReadOuts | None = None
    ) -> "GeneReport":
        rule = finding.rule
        return cls(
            status=finding.status,
            blocked=finding.blocked,
            regulators=[genes[regulator] for regulator in finding.regulators],
            rule=formula(rule, genes) if rule else None,
            table=finding.table,
            missing_rows=list(finding.missing_rows),
            awaiting=list(finding.awaiting),
            clashing_observations=list(finding.clash),
            note=finding.note,
            read_outs=read_outs,
            monotone=finding.monotone,
            claim=finding.claim,
            hypothesis=finding.hypothesis,
        )

    @property
    def label(self) -> str:
        """The status with its qualifiers, as people are shown it."""
        weaker = self.monotone and self.status != "open"
        return (
            self.status
            + ", at rest" * (self.claim == "steady" and self.status in ("unique", "certified"))
            + ", if monotone" * weaker
            + ", blocked" * self.blocked
            + {"holds": ", model holds", "refuted": ", model refuted"}.get(
                self.hypothesis or "", ""
            )
        )

    @property
    def lacking(self) -> str:
        """What stands between it and a certificate, to follow the words "Still needs"."""
        return self.needs()

    def needs(self, wells: int | None = None) -> str:
        """The same, with the number of `wells` that its audits are likely to take."""
        part = ""
        if self.clashing_observations:
            part = f"a check of {some(self.clashing_observations)}, whose results conflict"
        elif self.table is None and not self.note:
            part = "wells in which it is read"
        elif self.missing_rows:
            row = " ".join(
                f"{name}={int(on)}" for name, on in self.row(self.missing_rows[0]).items()
            )
            more = len(self.missing_rows) - 1
            part = f"wells with {row}" if row else "wells in which it is read"
            part += f", and {more} more row{'s' * (more > 1)} of its truth table" * bool(more)
        elif self.awaiting:
            amount = f"about {max(10, round(wells, -1)):,} more wells" if wells else "wells"
            *first, last = (PURPOSES[name] for name in self.awaiting)
            part = f"{amount} to {', '.join([*first, f'and {last}' if first else last])}"
        return ". ".join(filter(None, [part, self.note]))

    def row(self, index: int) -> dict[str, bool]:
        """A table row by name, such as one of `missing_rows`."""
        return {name: bool(index >> j & 1) for j, name in enumerate(self.regulators)}


class Report(Record):
    observations: int
    rounds: int = 0
    pending: int = 0
    finished: bool = True
    stop_reason: str | None = None
    noise: float | None = 0.0
    """The flip rate in use; None until an estimate can be made."""
    genes: dict[str, GeneReport] = Field(repr=False)
    diagnoses: list[Diagnosis] = Field(default_factory=list, repr=False)
    edges: list[Edge] = Field(default_factory=list, repr=False)
    """The likeliest first."""
    doses: dict[str, DoseResponse] = Field(default_factory=dict, repr=False)
    outlook: Outlook | None = Field(default=None, repr=False)
    scorecard: Scorecard | None = Field(default=None, repr=False)
    ensemble: EnsembleReport | None = Field(default=None, repr=False)
    """In an endpoint campaign, what its models say."""

    def counts(self) -> Counter[Status]:
        """The number of genes with each status."""
        return Counter(gene.status for gene in self.genes.values())

    def needs(self) -> dict[str, str]:
        """What each gene still needs, with the likely wells where there is an outlook."""
        wells = self.outlook.genes if self.outlook else {}
        return {name: gene.needs(wells.get(name)) for name, gene in self.genes.items()}

    def to_dataframe(self) -> "DataFrame":
        """A row for each gene."""
        with needs_extra("notebook"):
            from pandas import DataFrame
        rows = {name: gene.model_dump() for name, gene in self.genes.items()}
        return DataFrame.from_dict(rows, orient="index").rename_axis("gene")

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        rows = [("th", ("Gene", "Status", "Rule", "Still needs"))]
        rows += [("td", (n, g.label, g.rule or "", g.lacking)) for n, g in self.genes.items()]
        lines = ("".join(f"<{tag}>{escape(text)}</{tag}>" for text in row) for tag, row in rows)
        return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"

    def with_thresholds(
        self, thresholds: Mapping[int, Threshold], read_outs: Sequence[ReadOuts] = ()
    ) -> "Report":
        """With how levels were called. A campaign that stops with unusable ones needs attention."""
        genes, reason = dict(self.genes), self.stop_reason
        for at, (name, gene) in enumerate(self.genes.items() if thresholds or read_outs else ()):
            threshold = thresholds.get(at)
            counts = read_outs[at] if read_outs else threshold and threshold.read_outs
            note = threshold.noted_beside(gene.note) if threshold else gene.note
            changes = {"threshold": threshold, "note": note, "read_outs": counts}
            genes[name] = gene.model_copy(update=changes)
        if reason not in (None, "budget exhausted") and any(
            t.discards for t in thresholds.values()
        ):
            reason = NEEDS_ATTENTION
        return self.model_copy(update={"genes": genes, "stop_reason": reason})

    def rules(self) -> list[Rule | None]:
        """Each gene's rule over gene positions, None where there is no guess."""
        position = {name: at for at, name in enumerate(self.genes)}
        return [
            None
            if gene.table is None
            else Rule.from_outputs(tuple(position[name] for name in gene.regulators), gene.table)
            for gene in self.genes.values()
        ]


def gene_reports(findings: Sequence[Finding], genes: Sequence[str]) -> dict[str, GeneReport]:
    return {gene: GeneReport.of(found, genes) for gene, found in zip(genes, findings, strict=True)}
