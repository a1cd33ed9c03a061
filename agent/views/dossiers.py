"""All the evidence on one gene: its truth table with the witnesses of each row, and its rivals."""

from typing import NamedTuple

import numpy as np

from ableloop.agent.settings import Settings
from ableloop.agent.snapshot import evidence_of
from ableloop.inference.kernels import Counts
from ableloop.inference.search.registry import proposer_named
from ableloop.inference.search.wiring import Wiring
from ableloop.logic.formula import formula
from ableloop.logic.records.claims import Certificate
from ableloop.logic.records.observations import Observations, Values
from ableloop.logic.records.report import GeneReport
from ableloop.store.state import State

_WITNESSES, _RIVALS = 3, 6


class TableRow(NamedTuple):
    """`witnesses` and `objections` are the first few of the `agree` and `disagree` observations."""

    inputs: str
    output: str
    agree: int
    disagree: int
    witnesses: list[str]
    objections: list[str]
    missing: bool


class Rival(NamedTuple):
    rule: str
    odds: float
    """Against the likeliest rule's."""


class Dossier(NamedTuple):
    name: str
    report: GeneReport
    certificate: Certificate | None
    rows: list[TableRow]
    rivals: list[Rival]


class Dossiers:
    """For one state of a campaign."""

    def __init__(self, state: State, settings: Settings) -> None:
        self.state = state
        self._evidence = evidence_of(state, settings)
        self._wiring = Wiring([finding.rule for finding in state.findings])
        self._proposer = proposer_named(max_regulators=settings.max_regulators)

    def of(self, gene: int) -> Dossier:
        name, finding = self.state.genes[gene], self.state.findings[gene]
        report, certificate = (
            GeneReport.of(finding, self.state.genes),
            self.state.certificates.get(name),
        )
        return Dossier(name, report, certificate, self._rows(gene), self._rivals(gene))

    def _rows(self, gene: int) -> list[TableRow]:
        finding, seen = self.state.findings[gene], self._evidence.observations
        if (rule := finding.rule) is None:
            return []
        rows, missing = self._evidence.rows(gene, rule.regulators), set(finding.missing_rows)
        wells = _by_row_and_value(rows, seen.after[:, gene], len(rule.outputs))
        table = []
        for row, output in enumerate(rule.outputs):
            agree, against = wells[2 * row + int(output)], wells[2 * row + 1 - int(output)]
            inputs = format(row, f"0{rule.width}b")[::-1][: rule.width]
            shown = _first_ids(seen, agree), _first_ids(seen, against)
            table.append(TableRow(inputs, output, len(agree), len(against), *shown, row in missing))
        return table

    def _rivals(self, gene: int) -> list[Rival]:
        """A certified rule has none that the audits could find."""
        finding = self.state.findings[gene]
        if not finding.unsettled:
            return []
        found = self._proposer.propose(self._evidence, gene, self._wiring, _RIVALS)
        return [
            Rival(formula(rule, self.state.genes), 2 ** (found[0].cost - cost))
            for cost, rule in found
            if rule != finding.rule
        ]


def _by_row_and_value(rows: Counts, values: Values, count: int) -> list[Counts]:
    """The observations of each row that read off, and then those that read on."""
    places = np.flatnonzero(rows >= 0)
    keys = (2 * rows[places] + values[places]).astype(np.min_scalar_type(2 * count))
    ends = np.bincount(keys, minlength=2 * count).cumsum()
    return np.split(places[np.argsort(keys, kind="stable")], ends[:-1])


def _first_ids(seen: Observations, places: Counts) -> list[str]:
    return [str(seen.ids[at]) for at in places[:_WITNESSES].tolist()]
