"""Prior knowledge as the search and the audits use it.

It is believed only for as long as the data allow. A rule that breaks it is costly, not impossible,
and a gene whose best rule breaks it is audited as if nothing were known.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ableloop.inference.kernels import Floats
from ableloop.logic.genes import GeneFinder
from ableloop.logic.monotone import signs_of_rule
from ableloop.logic.records.knowledge import Knowledge, known_rule
from ableloop.logic.rule import Rule

_RULED_OUT = 2.0**-14  # odds that three read-outs overcome, even where errors happen
_REQUIRED = 8.0  # enough to settle ties, and too little to keep a regulator with no effect


@dataclass(frozen=True)
class Belief:
    names: Sequence[str]
    knowledge: Knowledge
    signs: dict[int, str]
    required: frozenset[int]
    rule: Rule | None

    @property
    def candidates(self) -> list[int] | None:
        """The genes that may be regulators; None if all may. A known rule rules none out."""
        return None if self.knowledge.is_open or self.rule else sorted(self.signs)

    def weigh(self, odds: Floats) -> Floats:
        """Odds of shape (sign, genes), moved onto the regulators that are allowed."""
        factors = np.full(odds.shape, 1.0 if self.candidates is None else _RULED_OUT)
        for gene, sign in self.signs.items():
            factors[:, gene] = _REQUIRED if gene in self.required else 1
            if sign != "?":
                factors[int(sign == "-"), gene] = _RULED_OUT
        weighed = odds * factors
        return np.asarray(weighed * (odds.sum() / max(weighed.sum(), odds.mean())))

    def breaches(self, rule: Rule) -> list[str]:
        """In words, each way in which the rule goes against what was known."""
        if self.rule is not None:
            return [] if rule == self.rule else [f"the rule is not {self.knowledge.rule}"]
        found = [
            f"{self.names[g]} shows no effect" for g in sorted(self.required - {*rule.regulators})
        ]
        for gene, shown in zip(rule.regulators, signs_of_rule(rule), strict=True):
            sign = self.signs.get(gene)
            if sign is None and not self.knowledge.is_open:
                found.append(f"{self.names[gene]} is a regulator")
            elif sign in ("+", "-") and shown != sign:
                found.append(f"{self.names[gene]} {'inhibits' if sign == '+' else 'activates'} it")
        return found


def beliefs_of(prior: Mapping[str, Knowledge], genes: Sequence[str]) -> dict[int, Belief]:
    """By gene position. Raises an InputError if the prior names a stranger."""
    if not prior:
        return {}
    find, beliefs = GeneFinder(genes), {}
    for name, knowledge in prior.items():
        rule = None if knowledge.rule is None else known_rule(knowledge.rule, find)
        required = frozenset(map(find, knowledge.required))
        signs = dict.fromkeys(rule.regulators if rule else required, "?")
        if rule is None:
            signs |= {find(n): sign for n, sign in knowledge.regulators.items() if n != "*"}
        beliefs[find(name)] = Belief(genes, knowledge, signs, required, rule)
    return beliefs
