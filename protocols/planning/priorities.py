"""How far each gene is from a certificate, and so how much its demands weigh.

Distances are in queries. The gene that is furthest away sets the length of the campaign, so its
demands come first and the others ride along. But one that is far wider than all the rest does not
push them aside.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.audits.blind_spots import refutation
from ableloop.inference.executors import each_gene
from ableloop.inference.kernels import Floats
from ableloop.logic.records.claims import WORST_GENE, Finding
from ableloop.logic.records.observations import Values
from ableloop.logic.rule import Rule
from ableloop.protocols.audits.base import Reviewer
from ableloop.protocols.benches.base import Bench
from ableloop.protocols.planning.demands import Demands, disputes
from ableloop.protocols.planning.packing import Ledger
from ableloop.protocols.planning.prospects import Prospect, prospects
from ableloop.protocols.situation import Situation

_URGENCY = 4  # a gene half as far from a certificate weighs a sixteenth, as it will ride along
_QUERIES_PER_E_FOLD = 15  # the pace at which aimed queries lower the risk on published models
_DISPUTE_WEIGHT = 4  # about the queries that a wrong rule wastes in a round
_DISPUTED_ROUNDS = 4  # a rule that has survived this many is hardly ever overturned by a rival
_AIM = 0.98  # of the limit, so that rounding never costs another round
_SPENT = 0.01  # of the limit; a smaller risk is not worth a query
_PURPOSES = (
    "decides between rival rules for {}",
    "fills in the truth table of {}",
    "looks for missed regulators of {}",
)


class Priorities:
    """The demands of the default protocol: table rows, disputes with rivals, and blind spots."""

    def __init__(self, situation: Situation, bench: Bench, review: Reviewer) -> None:
        genes, findings, evidence = situation.genes, situation.findings, situation.evidence
        self._names, self._situation, self._struck = situation.design.genes, situation, 0
        found = prospects(situation, bench, review)
        self.wants = [one.wants for one in found.values() if one.wants]
        rows = [one.cells for one in found.values() if one.cells]
        spots = [one.practice for one in found.values() if one.practice]
        audited = [one.audited for one in found.values() if one.audited]
        unsure = [
            gene
            for gene, found in enumerate(findings)
            if _is_disputed(found, situation.rounds) and gene not in situation.silent
        ]
        disputed = each_gene(partial(_disputed, situation, bench), unsure)
        sizes = [sum(len(part.owner) for part in kind) for kind in (rows, disputed, spots)]
        self._rows, self._disputes = slice(sizes[0]), slice(sizes[0], sizes[0] + sizes[1])
        self._spots = slice(sizes[0] + sizes[1], None)
        keep = np.ones(genes)
        for gene in {*found, *unsure}:
            keep[gene] = refutation(evidence, gene, findings[gene].rule or Rule((), 0))
        owners = np.concatenate([np.empty(0, int), *(p.owner for p in (*disputed, *spots))])
        self.ledger = Ledger(
            [*rows, *disputed, *spots],
            genes,
            keep=np.r_[np.ones(sizes[0]), keep[owners]],
            step=np.repeat([1.0, 0.0, 0.0], sizes),
        )
        self._audit = Ledger(
            audited,
            genes,
            np.repeat(
                keep[[g for g, one in found.items() if one.audited]],
                [len(part.owner) for part in audited],
            ),
        )
        self._sharing = max(
            1, sum(_shares_the_limit(findings[gene], one) for gene, one in found.items())
        )
        self._pursued, self._unreachable = np.zeros(genes, bool), np.zeros(genes)
        others = np.ones(genes)
        for gene, one in found.items():
            self._pursued[gene], self._unreachable[gene] = bool(one.practice), one.unreachable
            if one.wants and (rule := findings[gene].rule):
                others[gene] = max(1, evidence.suspects(gene, rule).sum())
        widest = situation.wiring.widths.widest
        self._outliers = np.array([len(found.regulators) > widest for found in findings])
        self._others = others[self.ledger.owner[self._rows]]

    def distances(self) -> tuple[Floats, Floats]:
        """For each gene, the queries needed to cover its rows, and to bring its risk down.

        Two states that differ in all the other genes cover a row.
        """
        left, genes = self.ledger.left[self._rows], self.ledger.genes
        visits = np.ceil(left / self._others)
        removable = np.bincount(self._audit.owner, self._audit.left, genes)
        risks = removable + self._unreachable
        limit = _AIM * self._situation.risk_limit(self._struck)
        excess = np.maximum(risks.sum() / self._sharing, risks / WORST_GENE) / limit
        return (
            np.bincount(self.ledger.owner[self._rows], visits, genes).astype(float),
            _QUERIES_PER_E_FOLD
            * np.log(np.maximum(excess, 1))
            * (self._pursued & (removable > _SPENT * limit)),
        )

    def are_met(self) -> bool:
        """Whether the states so far should certify all the genes, but for outliers."""
        return not (np.maximum(*self.distances()) * ~self._outliers).any()

    def weights(self, rows: Floats, risks: Floats) -> Floats:
        """Each demand's weight, such that meeting it is worth the queries that it saves."""
        left, owner = self.ledger.left, self.ledger.owner
        distances = np.maximum(rows, risks) * ~self._outliers
        furthest = (distances.max() or max(rows.max(), risks.max())) + 2
        rows, risks = np.minimum(rows, furthest - 2), np.minimum(risks, furthest - 2)
        weights = np.full(len(left), float(_DISPUTE_WEIGHT))
        urgency = ((rows + 2) / furthest) ** _URGENCY
        weights[self._rows] = urgency[owner[self._rows]] / left[self._rows].clip(1, self._others)
        urgency = ((risks + 2) / furthest) ** _URGENCY
        total = max(left[self._spots].sum(), 1e-12)
        weights[self._spots] = urgency[owner[self._spots]] * (_QUERIES_PER_E_FOLD / total)
        return weights

    def strike(self, state: Values) -> Floats:
        """Count the state as read. Returns how much of each demand it met."""
        self._struck += 1
        self._audit.strike(state)
        return self.ledger.strike(state)

    def purpose(self, gains: Floats) -> str:
        """In plain words, the main things that a state with these gains is for."""
        owner, genes = self.ledger.owner, self.ledger.genes
        kinds = self._disputes, self._rows, self._spots
        return purpose(
            [np.bincount(owner[kind], gains[kind], genes) for kind in kinds], self._names
        )


def purpose(served: Sequence[NDArray[Any]], names: Sequence[str]) -> str:
    """`served` has each gene's gain from disputes, from table rows and from blind spots."""
    parts = []
    for gains, words in zip(served, _PURPOSES, strict=True):
        if top := [names[gene] for gene in np.argsort(-gains, kind="stable")[:2] if gains[gene]]:
            parts.append(words.format(" and ".join(top)))
    text = "; ".join(parts[:2]) or "confirms the rules on a fresh state"
    return text[0].upper() + text[1:]


def _shares_the_limit(found: Finding, prospect: Prospect) -> bool:
    """Whether its risk will count in the mean. A constant's may never do so."""
    return found.status == "certified" or bool(prospect.audited and found.regulators)


def _is_disputed(found: Finding, rounds: int) -> bool:
    """A rule that has lasted through several rounds of disputes only lacks rows."""
    unsure = found.unsettled and found.table and rounds - found.since_round < _DISPUTED_ROUNDS
    return bool(unsure and (found.missing_rows or "swap-one" in found.awaiting))


def _disputed(situation: Situation, bench: Bench, gene: int) -> Demands:
    rule, rng = situation.findings[gene].rule, situation.rng("disputes", gene, situation.rounds)
    assert rule is not None
    return bench.affordable(bench.attainable(disputes(situation, gene, rule, rng)), rng)
