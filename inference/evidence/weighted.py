"""The evidence on each gene's rule: the observations, weighed by the bench's error rates."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.evidence.columns import Columns, flags_of, packed, row_contexts
from ableloop.inference.evidence.prior_knowledge import Belief
from ableloop.inference.evidence.repeats import Repeats
from ableloop.inference.evidence.weights import Weights, weights_of
from ableloop.inference.kernels import Counts, Floats, Words
from ableloop.logic.monotone import determining_rows
from ableloop.logic.records.faults import ErrorModel, ErrorRates
from ableloop.logic.records.observations import UNKNOWN, Observations, Values
from ableloop.logic.rule import Rule, all_rows

_WELL_SEEN = 3
"""With every row read this often, no other rule fits by chance, so the search can stop."""


class Evidence(Columns):
    """Read-outs fall into a few classes of equal weight, so a weighted count is a few popcounts."""

    def __init__(
        self,
        observations: Observations,
        model: ErrorModel | None = None,
        beliefs: Mapping[int, Belief] | None = None,
        monotone: bool = False,
        at_rest: bool = False,
        hypotheses: Mapping[int, Rule] | None = None,
        highs: Mapping[int, int] | None = None,
    ) -> None:
        """`at_rest` says that the claim is about steady states, where a gene equals itself.

        `highs` are the `high_bits` of the genes.
        """
        super().__init__(observations)
        self.highs = highs or {}
        self._other_half = {**self.highs, **{high: gene for gene, high in self.highs.items()}}
        self.model, self.beliefs, self.monotone = model or ErrorModel(), beliefs or {}, monotone
        self.exact, self.at_rest = not self.model.usual.noise, at_rest
        known = {gene: belief.rule for gene, belief in self.beliefs.items() if belief.rule}
        self.hypotheses = known | dict(hypotheses or {})

    def under(self, model: ErrorModel) -> "Evidence":
        """The same observations, weighed by other rates. Their columns and counts are shared."""
        if model == self.model:
            return self
        other = copy(self)
        other.model, other.exact = model, not model.usual.noise
        return other

    def rates(self, gene: int) -> ErrorRates:
        return self.model.of(gene)

    def weights(self, gene: int, rule: Rule) -> Weights:
        return weights_of(self.rates(gene), rule)

    def gains(self, gene: int, rule: Rule) -> Floats:
        """For each row, the bits that one more well can be expected to bring."""
        gain = self.weights(gene, rule).gain
        if len(gain) == 1 or gene not in rule.regulators:
            return np.asarray(gain.mean(axis=0))
        rows = np.arange(gain.shape[1])
        return np.asarray(gain[rows >> rule.regulators.index(gene) & 1, rows])

    def classes(self, gene: int) -> Values:
        """The class of the gene's read-out in each observation."""
        return self.starts[:, gene] * bool(self.model.usual.lag)

    def planes(self, gene: int) -> Words:
        """Shape (value, classes, words): the observations that read the gene so."""
        outcomes = self.outcomes[gene, :, None]
        return outcomes & self._start_columns[gene] if self.model.usual.lag else outcomes

    def class_tally(self, gene: int, regulators: Sequence[int]) -> Counts:
        """Shape (value, classes, rows): how often the gene was read so."""
        if self.model.usual.lag:
            return self.tally_by_start(gene, regulators)
        return self.tally(gene, regulators)[:, None]

    def class_support(self, gene: int, rule: Rule) -> Counts:
        """Shape (2, classes, rows): the read-outs that agree with the rule, and the others."""
        counts = self.class_tally(gene, rule.regulators)
        return np.where(flags_of(rule.table, counts.shape[2]), counts[::-1], counts)

    def leads(self, gene: int, rule: Rule) -> Floats:
        """For each row, the bits by which its read-outs favour the rule."""
        (agree, against), weights = self.class_support(gene, rule), self.weights(gene, rule)
        return np.asarray((agree * weights.agree - against * weights.against).sum(axis=0))

    def cell_support(self, gene: int, rule: Rule) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """As `class_support`, with each row divided further by every literal."""
        contexts = row_contexts(rule, np.arange(1 << rule.width), self.genes)
        if self.exact:  # a rule that is audited fits them all
            read = self.cell_counts(contexts, self.read(gene))[None]
            return read, np.zeros((1, len(contexts), 1), np.int32)
        off, on = (
            np.array([self.cell_counts(contexts, plane) for plane in planes])
            for planes in self.planes(gene)
        )
        outputs = flags_of(rule.table, len(contexts))[:, None]
        return np.where(outputs, on, off), np.where(outputs, off, on)

    def votes(self, gene: int, rule: Rule) -> Floats:
        """For each observation, its bits for the rule. Negative if against it, and 0 if silent."""
        rows, weights = self.rows(gene, rule.regulators), self.weights(gene, rule)
        agrees = flags_of(rule.table, 1 << rule.width)[rows] == self.observations.after[:, gene]
        at = self.classes(gene), rows
        return np.asarray(np.where(agrees, weights.agree[at], -weights.against[at]) * (rows >= 0))

    def improbability(self, gene: int, rule: Rule) -> float:
        """The bits needed to write the gene's read-outs down, given the rule."""
        (agree, against), miss = self.class_support(gene, rule), self.weights(gene, rule).miss
        chances = np.maximum([1 - miss, miss], 2.0**-64)
        unpredicted = sum(self.read_outs(gene)) - agree.sum() - against.sum()
        return float(unpredicted - (np.array([agree, against]) * np.log2(chances)).sum())

    def belief(self, gene: int, rule: Rule) -> Belief | None:
        """What was known about the gene, unless this rule goes against it."""
        belief = self.beliefs.get(gene)
        return belief if belief and not belief.breaches(rule) else None

    def is_known_constant(self, gene: int, rule: Rule) -> bool:
        return not rule.width and gene in self.beliefs and self.beliefs[gene].rule == rule

    def halves(self, genes: Iterable[int]) -> list[int]:
        """These genes, with the other half of each that has three levels."""
        return [half for gene in genes for half in {gene, self._other_half.get(gene, gene)}]

    def suspects(self, gene: int, rule: Rule) -> NDArray[np.bool_]:
        """The genes that could be further regulators."""
        belief = self.belief(gene, rule)
        suspects = np.full(self.genes, not belief or belief.candidates is None)
        suspects[(belief and belief.candidates) or []] = True
        suspects[[*rule.regulators, *self.halves([gene] * self.at_rest)]] = False
        return suspects

    def needed(self, rule: Rule) -> int:
        """The rows that a claim must observe: all, unless only monotone rivals count."""
        return determining_rows(rule.table, rule.width) if self.monotone else all_rows(rule.width)

    def well_seen(self, gene: int, rule: Rule, times: int = _WELL_SEEN) -> bool:
        """Whether each row that is needed was seen so often, and none against the rule."""
        _, counts, off, on, least = self.seen(gene, rule.regulators)
        if self.monotone:
            least = counts.sum(axis=0)[flags_of(self.needed(rule), counts.shape[1]) > 0].min()
        return bool(least >= times and not (on & ~rule.table or off & rule.table))

    def tally_by_start(self, gene: int, regulators: Sequence[int]) -> Counts:
        """Shape (value, the gene's own start, rows)."""
        rows, size = self.rows(gene, regulators), 1 << len(regulators)
        kinds = 2 * self.observations.after[:, gene].astype(np.int64) + self.starts[:, gene]
        return np.bincount((kinds * size + rows)[rows >= 0], minlength=4 * size).reshape(2, 2, size)

    @cached_property
    def repeats(self) -> Repeats:
        return Repeats(*self.observations.discord())

    @cached_property
    def starts(self) -> Values:
        """Each gene's own start. If that is unknown, no change is assumed, which proves least."""
        before, after = self.observations.before, self.observations.after
        return np.where(before == UNKNOWN, after.clip(0), before)

    @cached_property
    def _start_columns(self) -> Words:
        return packed(self.starts)
