"""How far each gene is from a certificate, and so how much its demands weigh.

Distances are in queries. The gene that is furthest away sets the length of the campaign, so its
demands come first and the others ride along.
"""

from collections.abc import Callable, Iterable

import numpy as np

from ableloop.inference.kernels import Floats
from ableloop.logic.observations import Values
from ableloop.logic.rule import Rule
from ableloop.protocols.bench import Bench
from ableloop.protocols.confirmation import trial
from ableloop.protocols.demands import Demands, coverage, disputes
from ableloop.protocols.packing import Ledger
from ableloop.protocols.risks import WORST_GENE, audited_spots, practice_spots
from ableloop.protocols.situation import Situation

_URGENCY = 4
_QUERIES_PER_E_FOLD = 15
_DISPUTE_WEIGHT = 4
_AIM = 0.98


class Needs:
    """The demands of the default protocol: table rows, disputes with rivals, and blind spots."""

    def __init__(self, situation: Situation, bench: Bench, rng: np.random.Generator) -> None:
        genes, findings = situation.genes, situation.findings
        rules = {gene: rule for gene, found in enumerate(findings) if (rule := found.rule)}
        live = {gene: rule for gene, rule in rules.items() if findings[gene].unsettled}
        self.trials = {
            gene: trial(situation, gene, rule, findings[gene].since_round)
            for gene, rule in live.items()
        }

        def each(make: Callable[[int, Rule], Demands], which: Iterable[int]) -> list[Demands]:
            return [bench.attainable(make(gene, rules[gene])) for gene in which]

        doubtful = [
            g for g in live if findings[g].missing_rows or "swap-one" in findings[g].awaiting
        ]
        kinds = (
            each(lambda g, rule: coverage(situation, g, rule, self.trials[g].rows_short), live),
            each(lambda g, rule: disputes(situation, g, rule, rng), doubtful),
            each(lambda g, rule: Demands.of(g, *practice_spots(situation, g, rule)), live),
        )
        audited = each(lambda g, rule: Demands.of(g, *audited_spots(situation, g, rule)), rules)
        rows, disputed, _ = np.cumsum([sum(len(part.owner) for part in kind) for kind in kinds])
        self._rows, self._disputes, self._spots = (
            slice(rows),
            slice(rows, disputed),
            slice(disputed, None),
        )
        self.ledger = Ledger(Demands.joined((part for kind in kinds for part in kind), genes))
        self._audit = Ledger(Demands.joined(audited, genes))
        self._names = situation.design.genes
        self._limit = _AIM * situation.design.risk
        self._total_limit = self._limit * max(1, len(rules))
        self._live = np.array([gene in live for gene in range(genes)])
        others = np.array([max(1, genes - len(found.regulators)) for found in findings])
        self._others = others[self.ledger.owner[self._rows]]

    def distances(self) -> tuple[Floats, Floats]:
        """For each gene, the queries needed to cover its rows, and to bring its risk down.

        Two states that differ in all the other genes cover a row.
        """
        left, genes = self.ledger.left[self._rows], self.ledger.genes
        visits = (left > 0) * 1.0 + (left > self._others)
        risks = np.bincount(self._audit.owner, self._audit.left, genes)
        excess = np.maximum(risks.sum() / self._total_limit, risks / (WORST_GENE * self._limit))
        return (
            np.bincount(self.ledger.owner[self._rows], visits, genes),
            _QUERIES_PER_E_FOLD * np.log(np.maximum(excess, 1)) * (self._live & (risks > 0)),
        )

    def weights(self, rows: Floats, risks: Floats) -> Floats:
        """Each demand's weight, such that meeting it is worth the queries that it saves."""
        left, owner = self.ledger.left, self.ledger.owner
        furthest = max(rows.max(), risks.max()) + 2
        weights = np.full(len(left), float(_DISPUTE_WEIGHT))
        urgency = ((rows + 2) / furthest) ** _URGENCY
        weights[self._rows] = urgency[owner[self._rows]] / left[self._rows].clip(1, self._others)
        urgency = ((risks + 2) / furthest) ** _URGENCY
        total = max(left[self._spots].sum(), 1e-12)
        weights[self._spots] = urgency[owner[self._spots]] * (_QUERIES_PER_E_FOLD / total)
        return weights

    def strike(self, state: Values) -> Floats:
        """Count the state as read. Returns how much of each demand it met."""
        self._audit.strike(state)
        return self.ledger.strike(state)

    def purpose(self, gains: Floats) -> str:
        """In plain words, the main things that a state with these gains is for."""
        parts = []
        for kind, words in (
            (self._disputes, "decides between rival rules for {}"),
            (self._rows, "fills in the truth table of {}"),
            (self._spots, "looks for missed regulators of {}"),
        ):
            served = np.bincount(self.ledger.owner[kind], gains[kind], self.ledger.genes)
            if top := [self._names[g] for g in np.argsort(-served, kind="stable")[:2] if served[g]]:
                parts.append(words.format(" and ".join(top)))
        text = "; ".join(parts[:2]) or "confirms the rules on a fresh state"
        return text[0].upper() + text[1:]
