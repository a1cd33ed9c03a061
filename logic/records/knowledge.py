"""What is known about a gene beforehand."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Literal

from pydantic import Field

from ableloop.logic.errors import InputError
from ableloop.logic.expression import unquoted
from ableloop.logic.genes import GeneFinder
from ableloop.logic.monotone import signs_of_rule
from ableloop.logic.parsing import parse_expression
from ableloop.logic.records.base import Record
from ableloop.logic.rule import MAX_REGULATORS, Rule
from ableloop.logic.three_levels import HIGH, high_bits

Sign = Literal["+", "-", "?"]


class Knowledge(Record):
    """One gene's possible regulators, or its whole rule. `*` allows any other regulator too."""

    regulators: dict[str, Sign] = Field(default_factory=dict)
    required: tuple[str, ...] = ()
    rule: str | None = None

    def sentence(self) -> str:
        """As it stands on a certificate."""
        if self.rule is not None:
            return f"Prior knowledge: the rule is {self.rule}."
        named = [
            name + {"+": " (activator)", "-": " (inhibitor)", "?": ""}[sign]
            for name, sign in self.regulators.items()
            if name != "*"
        ]
        scope = "may include" if self.is_open else "are among"
        parts = [f"the regulators {scope} {', '.join(named)}"] * bool(named)
        parts += [f"{', '.join(self.required)} must take part"] * bool(self.required)
        return f"Prior knowledge: {'; '.join(parts) or 'none'}."

    def contradictions(self, find: GeneFinder) -> Iterator[str]:
        """In words, each way in which its rule goes against its own regulators."""
        if self.rule is None:
            return
        rule = known_rule(self.rule, find)
        effects = dict(zip(rule.regulators, signs_of_rule(rule), strict=True))
        for name in self.required:
            if find(name) not in effects:
                yield f"{name} is required, but has no effect in the rule {self.rule}"
        for name, sign in self.regulators.items():
            if name != "*" and sign not in ("?", effects.get(find(name), sign)):
                yield f"{name} has the sign {sign}, but not in the rule {self.rule}"

    @property
    def is_open(self) -> bool:
        return self.rule is None and (not self.regulators or "*" in self.regulators)


def for_high_bits(prior: Mapping[str, Knowledge], genes: Sequence[str]) -> dict[str, Knowledge]:
    """What is known of a gene's regulators and targets holds for both its Boolean halves."""
    three, found = [genes[gene] for gene in high_bits(genes)], dict(prior)
    for name, known in prior.items() if three else ():
        signs = {name.casefold(): sign for name, sign in known.regulators.items()}
        more = {gene + HIGH: signs[gene.casefold()] for gene in three if gene.casefold() in signs}
        found[name] = known.model_copy(update={"regulators": more | known.regulators})
        if name in three and name + HIGH not in prior and known.regulators:
            found[name + HIGH] = Knowledge(regulators=found[name].regulators)
    return found


def is_gene(find: GeneFinder, name: str) -> bool:
    try:
        return find(name) >= 0
    except InputError:
        return False


def known_rule(text: str, find: GeneFinder) -> Rule:
    """A formula's table, over those of its genes that have an effect."""
    expression = parse_expression(text, lambda token: find(unquoted(token)), partial(is_gene, find))
    if len(expression.genes) > MAX_REGULATORS:
        raise InputError(f"a known rule may have at most {MAX_REGULATORS} regulators.")
    return expression.rule()
