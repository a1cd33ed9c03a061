"""Other tools accept only identifiers as names, so a gene like `NF-kB` is written under an alias.

In text formats, a comment line says what each alias stands for, and our readers restore it.
"""

import json
import re
from collections.abc import Sequence

from ableloop.logic.expression import CONSTANTS, COUNTS, QUOTED, unquoted

_ALIAS = re.compile(rf"#\s*(\w+) stands for ({QUOTED})")
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_BOOLNET_WORDS = ("all", "any", "maj", *COUNTS, "timeis", "timegt", "timelt")
_RESERVED = {*CONSTANTS, *_BOOLNET_WORDS, "target", "targets"}


def identifiers(genes: Sequence[str]) -> list[str]:
    """A distinct identifier for each gene: its own name wherever that is one."""
    taken = set(genes)
    names = []
    for position, gene in enumerate(genes):
        name = gene
        if not _IDENTIFIER.fullmatch(gene) or gene.lower() in _RESERVED:
            name = re.sub(r"[^A-Za-z0-9_]", "_", gene)
            if not name[0].isalpha() or name.lower() in _RESERVED:
                name = "g_" + name
            while name in taken:
                name += f"_{position}"
            taken.add(name)
        names.append(name)
    return names


def comments(gene: str, name: str, remark: str | None) -> list[str]:
    """The lines that go above a gene's rule."""
    lines = [f"# {name} stands for {json.dumps(gene)}"] * (name != gene)
    return [*lines, f"# {name}: {remark}"] if remark else lines


def alias_in(line: str) -> dict[str, str]:
    found = _ALIAS.fullmatch(line)
    return {found[1]: unquoted(found[2])} if found else {}
