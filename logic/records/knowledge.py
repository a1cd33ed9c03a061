"""What is known about a gene beforehand."""

from typing import Literal

from pydantic import Field

from ableloop.logic.errors import InputError
from ableloop.logic.expression import parse_expression, unquoted
from ableloop.logic.genes import GeneFinder
from ableloop.logic.records.claims import Record
from ableloop.logic.rule import MAX_REGULATORS, Rule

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

    @property
    def is_open(self) -> bool:
        return self.rule is None and (not self.regulators or "*" in self.regulators)


def known_rule(text: str, find: GeneFinder) -> Rule:
    """A formula's table, over those of its genes that have an effect."""
    expression = parse_expression(text, lambda token: find(unquoted(token)))
    if len(expression.genes) > MAX_REGULATORS:
        raise InputError(f"a known rule may have at most {MAX_REGULATORS} regulators.")
    return expression.rule()
