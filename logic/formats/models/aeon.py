"""AEON's format: a line for each regulation, and `$gene: rule` for each rule that is known."""

import re
from collections.abc import Sequence

from ableloop.logic.errors import InputError
from ableloop.logic.formats.models.aliases import comments, identifiers
from ableloop.logic.formats.models.bnet import parse_bnet
from ableloop.logic.formats.models.exported import ExportedRule
from ableloop.logic.network import Network

_ARROWS = {"+": "->", "-": "-|", "?": "-?"}
_REGULATION = re.compile(r"(\w+)\s*-[>|?]\??\s*(\w+)")
_RULE = re.compile(r"\$\s*(\w+)\s*:(.*)")


def format_aeon(rules: Sequence[ExportedRule], guesses: bool) -> str:
    """Without `guesses`, a rule that is not certified is left unknown, and so are its signs."""
    names, lines = identifiers([entry.gene for entry in rules]), []
    for at, (name, entry) in enumerate(zip(names, rules, strict=True)):
        lines += comments(entry.gene, name, entry.remark)
        text = entry.expression and entry.expression.text(names, ("false", "true"))
        if text and (entry.known or guesses):
            lines += [f"{names[r]} {_ARROWS[sign]} {name}" for r, sign in entry.signs.items()]
            lines.append(f"${name}: {text}")
        else:
            lines += [f"# {name} is left unknown. The guess: {text}"] * bool(text)
            lines += [f"{names[regulator]} -?? {name}" for regulator in entry.signs or [at]]
    return "\n".join(lines) + "\n"


def parse_aeon(text: str, source: str) -> Network:
    """The rules are those of `.bnet` under another spelling, so each line is turned into one."""
    lines, ruled, regulated, sources = [], set(), dict[str, int](), dict[str, None]()
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
        if rule := _RULE.fullmatch(line):
            ruled.add(rule[1])
            line = f"{rule[1]}, {rule[2]}"
        elif regulation := _REGULATION.fullmatch(line):
            regulated[regulation[2]], sources[regulation[1]], line = number, None, ""
        elif line and not line.startswith("#"):
            raise InputError(f"{source}, line {number}: expected `A -> B` or `$B: rule`.")
        lines.append(line)
    for gene in (gene for gene in regulated if gene not in ruled):
        raise InputError(f"{source}, line {regulated[gene]}: {gene} has no rule. Give it one.")
    inputs = [f"{gene}, {gene}" for gene in sources if gene not in ruled]
    return parse_bnet("\n".join(lines + inputs), source, xor_first=True)
