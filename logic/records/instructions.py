"""What must be done in a well of a limited lab, in words: "condition X, force A off"."""

import re
from collections.abc import Collection, Mapping, Sequence

from ableloop.logic.errors import InputError
from ableloop.logic.genes import GeneFinder

Conditions = Mapping[str, Mapping[str, bool]]


def instruction(
    condition: str, inputs: Mapping[str, bool], forced: Mapping[str, bool], verb: str
) -> str:
    """An input that is not named is left out of the well."""
    added = (f"add {gene}" for gene, value in inputs.items() if value)
    steps = (f"{verb} {gene} {'on' if value else 'off'}" for gene, value in forced.items())
    return ", ".join([f"condition {condition}", *added, *steps])


def state_of(
    text: str, conditions: Conditions, genes: Sequence[str], inputs: Collection[str] = ()
) -> tuple[str, str]:
    """The start and the forced genes that an instruction, perhaps edited by the lab, describes."""
    first, *parts = re.split(r"\s*[,;]\s*(force|hold|add)\s+", text.strip(), flags=re.I)
    pairs = list(zip(map(str.lower, parts[::2]), parts[1::2], strict=True))
    steps = [step for verb, step in pairs if verb != "add"]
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
    added = {genes[find(name)] for verb, name in pairs if verb == "add"}
    for stranger in sorted(added - {*inputs}):
        raise InputError(f'{stranger} is not an input. Write "hold {stranger} on" instead.')
    start = {**start, **{gene: gene in added for gene in inputs}}
    values = (forced.get(at, start.get(gene)) for at, gene in enumerate(genes))
    return (
        "".join("?" if value is None else str(int(value)) for value in values),
        "".join(str(int(forced[at])) if at in forced else "?" for at in range(len(genes))),
    )
