"""What must be done in a well of a limited lab, in words: "condition X, force A off"."""

import re
from collections.abc import Mapping, Sequence

from ableloop.logic.errors import InputError
from ableloop.logic.genes import GeneFinder

Conditions = Mapping[str, Mapping[str, bool]]


def instruction(condition: str, forced: Mapping[str, bool], verb: str) -> str:
    steps = (f"{verb} {gene} {'on' if value else 'off'}" for gene, value in forced.items())
    return ", ".join([f"condition {condition}", *steps])


def state_of(text: str, conditions: Conditions, genes: Sequence[str]) -> tuple[str, str]:
    """The start and the forced genes that an instruction, perhaps edited by the lab, describes."""
    first, *steps = re.split(r"\s*[,;]\s*(?:force|hold)\s+", text.strip(), flags=re.I)
    named = re.fullmatch(r"condition\s+(.+)", first, re.I)
    alike = [name for name in conditions if named and name.casefold() == named[1].casefold()]
    forces = [re.fullmatch(r"(.+?)\s+(on|off)", step, re.I) for step in steps]
    if not named or not all(forces) or (named[1] not in alike and len(alike) != 1):
        raise InputError(
            f'cannot follow {text[:60]!r}. Write it as "condition X, force A off", '
            f"with X one of: {', '.join(conditions)}."
        )
    start, find = conditions[named[1] if named[1] in alike else alike[0]], GeneFinder(genes)
    forced = {find(force[1]): force[2].lower() == "on" for force in filter(None, forces)}
    return (
        "".join(str(int(forced.get(at, start[gene]))) for at, gene in enumerate(genes)),
        "".join(str(int(forced[at])) if at in forced else "?" for at in range(len(genes))),
    )
