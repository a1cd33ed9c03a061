"""Reading a model with two or three levels from SBML-qual."""

import logging
from collections.abc import Container, Iterator
from xml.etree.ElementTree import Element, ParseError, fromstring

from ableloop.logic.errors import InputError
from ableloop.logic.expression import FALSE, TRUE, Expression
from ableloop.logic.formats.models.aliases import alias_in
from ableloop.logic.formats.models.sbml_transitions import Transition, attribute, top_level
from ableloop.logic.formats.models.sbml_writer import UNKNOWN_NOTE
from ableloop.logic.network import Network
from ableloop.logic.three_levels import with_high_bits


def parse_sbml(content: bytes, source: str) -> Network:
    """A species that no transition sets is an input. Genes take their names if all have one."""
    try:
        return _network(fromstring(content), source)
    except (ParseError, LookupError, ValueError) as error:
        problem = error if isinstance(error, InputError) else f"it is not valid SBML ({error!r})."
        raise InputError(f"{source}: {problem}") from None


def _network(root: Element, source: str) -> Network:
    species = root.findall(".//{*}qualitativeSpecies")
    if not species:
        raise InputError("it has no qualitative species. Export it as SBML-qual.")
    by_id = {attribute(node, "id"): node for node in species}
    if len(by_id) < len(species):
        raise InputError("two species have the same id. Give each its own.")
    outputs = list(_outputs(root, by_id))
    tops = {name: top_level(node, name) for name, node in by_id.items()}
    for name, transition in outputs:
        tops[name] = max(tops[name], top_level(transition, name, "resultLevel"))
    places = {name: [at] for at, name in enumerate(by_id)}
    three = {name: at for at, name in enumerate(by_id) if tops[name] == 2}
    for high, name in enumerate(three, len(by_id)):
        places[name].append(high)
    rules: dict[int, Expression] = {}
    for name, transition in outputs:
        if found := Transition(transition, name, places).expressions():
            if places[name][0] in rules:
                raise InputError(f"two transitions set {name}. Join them into one.")
            rules.update(zip(places[name], found, strict=True))
    for name, node in by_id.items():
        if places[name][0] not in rules:
            rules |= {place: _unruled(node, place) for place in places[name]}
            _warn_of_start(node, rules[places[name][0]], source)
    names = tuple(map(_name, species))
    names = names if all(names) and len(set(names)) == len(names) else tuple(by_id)
    return Network(
        with_high_bits(names, three.values()), tuple(rules[at] for at in range(len(rules)))
    )


def _outputs(root: Element, species: Container[str]) -> Iterator[tuple[str, Element]]:
    for transition in root.iterfind(".//{*}transition"):
        for output in transition.iterfind(".//{*}output"):
            if (name := attribute(output, "qualitativeSpecies")) not in species:
                raise InputError(f"a transition sets {name!r}, which is no species. Declare it.")
            yield name, transition


def _unruled(species: Element, place: int) -> Expression:
    """BoolNet writes a fixed gene as a constant that starts at its highest level, 0 or 1."""
    if any(UNKNOWN_NOTE in note for note in _notes(species)):
        raise InputError(f"{attribute(species, 'id')} has no rule. Give it one.")
    top, start = attribute(species, "maxLevel"), attribute(species, "initialLevel")
    if top == "0" or (top == start == "1" and attribute(species, "constant") == "true"):
        return Expression((TRUE if top == "1" else FALSE,))
    return Expression((place,))


def _warn_of_start(species: Element, rule: Expression, source: str) -> None:
    if attribute(species, "initialLevel") and rule.program != (FALSE,):
        how = "an input, with no initial level" if rule.genes else "always on"
        name = attribute(species, "id")
        logging.getLogger("ableloop").warning("%s: %s was read as %s.", source, name, how)


def _notes(species: Element) -> Iterator[str]:
    return ((note.text or "").strip() for note in species.iterfind("{*}notes//{*}p"))


def _name(species: Element) -> str:
    """AEON takes `name` for an identifier, so a name that is none is kept in a note."""
    aliases = (gene for note in _notes(species) for gene in alias_in(note).values())
    return next(aliases, attribute(species, "name").strip())
