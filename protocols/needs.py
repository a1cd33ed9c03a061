"""How far each gene is from a certificate, and so how much its demands weigh.

Distances are in queries. The gene that is furthest away sets the length of the campaign, so its
demands come first and the others ride along.
"""

import numpy as np

from ableloop.inference.evidence import row_contexts
from ableloop.inference.hidden import refutation
from ableloop.inference.kernels import Floats
from ableloop.inference.noise import row_margin
from ableloop.inference.variation import variation
from ableloop.logic.observations import Values
from ableloop.logic.rule import Rule
from ableloop.protocols.bench import Bench
from ableloop.protocols.confirmation import Trial, trial
from ableloop.protocols.demands import Demands, any_state, coverage, disputes
from ableloop.protocols.packing import Ledger
from ableloop.protocols.risks import WORST_GENE, audited_spots, practice_spots
from ableloop.protocols.situation import Situation

_URGENCY = 4
_QUERIES_PER_E_FOLD = 15
_DISPUTE_WEIGHT = 4
_AIM = 0.98
_RECOUNT = 4
_OUT_OF_REACH = 1.0
_GUESS_STATES = 64


class Needs:
    """The demands of the default protocol: table rows, disputes with rivals, and blind spots."""

    def __init__(self, situation: Situation, bench: Bench, rng: np.random.Generator) -> None:
        self._situation, self._bench = situation, bench
        genes, findings, evidence = situation.genes, situation.findings, situation.evidence
        self.trials: dict[int, Trial] = {}
        self._live = np.zeros(genes, bool)
        self._others = np.ones(genes)
        rows, disputed, spots, audited = [], [], [], []
        for gene, found in enumerate(findings):
            if (rule := found.rule) is None:
                continue
            blind = Demands.of(gene, *audited_spots(situation, gene, rule))
            audited.append(bench.attainable(blind))
            if not found.unsettled:
                continue
            self.trials[gene] = record = trial(situation, gene, rule, found.since_round)
            short = np.maximum(record.rows_short, _RECOUNT * variation(evidence, gene, rule).rows)
            cells = coverage(situation, gene, rule, short)
            rows.append(bench.attainable(cells))
            self._others[gene] = max(1, evidence.suspects(gene, rule).sum())
            unreachable = blind.want.sum() - audited[-1].want.sum()
            self._live[gene] = rows[-1].want.sum() == cells.want.sum() and (
                unreachable <= _OUT_OF_REACH * situation.design.risk
            )
            if found.missing_rows or "swap-one" in found.awaiting:
                disputed.append(bench.attainable(disputes(situation, gene, rule, rng)))
            if self._live[gene]:
                spots.append(
                    bench.attainable(Demands.of(gene, *practice_spots(situation, gene, rule)))
                )
            else:
                audited.pop()
                rows[-1] = self._for_a_guess(gene, rule, record)
        sizes = [sum(len(part.owner) for part in kind) for kind in (rows, disputed, spots)]
        self._rows, self._disputes = slice(sizes[0]), slice(sizes[0], sizes[0] + sizes[1])
        self._spots = slice(sizes[0] + sizes[1], None)
        keep = refutation(evidence.noise)
        self.ledger = Ledger(
            Demands.joined([*rows, *disputed, *spots], genes),
            keep=np.repeat([1.0, keep, keep], sizes),
            step=np.repeat([1.0, 0.0, 0.0], sizes),
        )
        self._audit = Ledger(Demands.joined(audited, genes), keep)
        self._limit = _AIM * situation.design.risk
        self._total_limit = self._limit * max(1, len(audited))
        self._others = self._others[self.ledger.owner[self._rows]]

    def _for_a_guess(self, gene: int, rule: Rule, record: Trial) -> Demands:
        """A gene that cannot be certified here still gets its rows, and a longer confirmation."""
        situation = self._situation
        fresh = situation.evidence.states[situation.asked_in > situation.findings[gene].since_round]
        short = max(0, _GUESS_STATES - len(fresh))
        self.trials[gene] = record._replace(states_short=short, rounds_short=min(short, 1))
        agree, disagree = situation.evidence.support(gene, rule)
        lacking = np.maximum(row_margin(situation.evidence.noise, rule.width) - agree + disagree, 0)
        contexts = row_contexts(rule, np.flatnonzero(lacking), situation.genes)
        want = any_state(contexts, situation.genes) * lacking[lacking > 0, None].astype(np.float32)
        return self._bench.attainable(Demands.of(gene, contexts, want))

    def distances(self) -> tuple[Floats, Floats]:
        """For each gene, the queries needed to cover its rows, and to bring its risk down.

        Two states that differ in all the other genes cover a row.
        """
        left, genes = self.ledger.left[self._rows], self.ledger.genes
        visits = np.ceil(left / self._others)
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
            if top := [
                self._situation.design.genes[g]
                for g in np.argsort(-served, kind="stable")[:2]
                if served[g]
            ]:
                parts.append(words.format(" and ".join(top)))
        text = "; ".join(parts[:2]) or "confirms the rules on a fresh state"
        return text[0].upper() + text[1:]
