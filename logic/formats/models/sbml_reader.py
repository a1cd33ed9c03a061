"""Reading a Boolean model from SBML Level 3 with the Qualitative Models package."""

import logging
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, ParseError, fromstring

from ableloop.logic.errors import InputError
from ableloop.logic.expression import AND, FALSE, NOT, OR, TRUE, XOR, Expression, Program, joined
from ableloop.logic.formats.models.aliases import alias_in
from ableloop.logic.formats.models.sbml_writer import QUAL, UNKNOWN_NOTE
from ableloop.logic.formula import expression_of
from ableloop.logic.network import Network

MAX_NESTING = 400

_CONNECTIVES = {"and": AND, "or": OR, "xor": XOR}
_RELATIONS: dict[str, tuple[Program, Program]] = {
    "eq": ((), (XOR, NOT)),
    "equivalent": ((), (XOR, NOT)),
    "neq": ((), (XOR,)),
    "geq": ((), (NOT, OR)),
    "gt": ((), (NOT, AND)),
    "leq": ((NOT,), (OR,)),
    "implies": ((NOT,), (OR,)),
    "lt": ((NOT,), (AND,)),
}
"""The codes that follow the left operand, and those that follow the right one."""
_LEVELS = ("maxLevel", "initialLevel", "thresholdLevel", "resultLevel", "outputLevel")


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
    places = {_get(node, "id"): at for at, node in enumerate(species)}
    if len(places) < len(species):
        raise InputError("two species have the same id. Give each its own.")
    for node in species:
        _check_levels(node, _get(node, "id"))
    rules = _rules(root, places)
    inputs = {name: species[at] for name, at in places.items() if name not in rules}
    rules |= {name: _unruled(node, places) for name, node in inputs.items()}
    for name in (name for name, node in inputs.items() if _get(node, "initialLevel")):
        if rules[name].program != (FALSE,):
            how = "an input, with no initial level" if rules[name].genes else "always on"
            logging.getLogger("ableloop").warning("%s: %s was read as %s.", source, name, how)
    names = tuple(map(_name, species))
    usable = all(names) and len(set(names)) == len(names)
    return Network(names if usable else tuple(places), tuple(rules[name] for name in places))


def _rules(root: Element, places: dict[str, int]) -> dict[str, Expression]:
    rules: dict[str, Expression] = {}
    for transition in root.iterfind(".//{*}transition"):
        for output in transition.iterfind(".//{*}output"):
            if (name := _get(output, "qualitativeSpecies")) not in places:
                raise InputError(f"a transition sets {name!r}, which is no species. Declare it.")
            if rule := _Rule(transition, name, places).expression():
                if name in rules:
                    raise InputError(f"two transitions set {name}. Join them into one.")
                rules[name] = rule
    return rules


def _unruled(species: Element, places: dict[str, int]) -> Expression:
    """BoolNet writes a fixed gene as a constant that starts at its highest level, 0 or 1."""
    if any(UNKNOWN_NOTE in note for note in _notes(species)):
        raise InputError(f"{_get(species, 'id')} has no rule. Give it one.")
    top, start = _get(species, "maxLevel"), _get(species, "initialLevel")
    if top == "0" or (top == start == "1" and _get(species, "constant") == "true"):
        return Expression((TRUE if top == "1" else FALSE,))
    return Expression((places[_get(species, "id")],))


def _check_levels(element: Element, name: str) -> None:
    for text in (_get(node, level) for node in element.iter() for level in _LEVELS):
        _is_on(text or "0", name)


def _is_on(level: str, name: str) -> bool:
    if float(level) not in (0, 1):
        raise InputError(f"{name} involves more than two levels. Make the model Boolean first.")
    return float(level) == 1


def _get(node: Element, attribute: str) -> str:
    return node.get(f"{{{QUAL}}}{attribute}") or node.get(attribute, "")


def _notes(species: Element) -> Iterator[str]:
    return ((note.text or "").strip() for note in species.iterfind("{*}notes//{*}p"))


def _name(species: Element) -> str:
    """AEON takes `name` for an identifier, so a name that is none is kept in a note."""
    aliases = (gene for note in _notes(species) for gene in alias_in(note).values())
    return next(aliases, _get(species, "name").strip())


def _tag(node: Element) -> str:
    return node.tag.rpartition("}")[2]


class _Rule:
    def __init__(self, transition: Element, name: str, places: dict[str, int]) -> None:
        self._transition, self._name, self._places = transition, name, places
        self._inputs = transition.findall(".//{*}input")
        self._thresholds = {_get(node, "id"): _get(node, "thresholdLevel") for node in self._inputs}

    def expression(self) -> Expression | None:
        terms = self._transition.findall(".//{*}functionTerm")
        if (default := self._transition.find(".//{*}defaultTerm")) is None:
            if self._inputs or terms:
                raise InputError(f"{self._name} has no rule. Give it one, with a default term.")
            return None
        _check_levels(self._transition, self._name)
        effects = {_get(node, "transitionEffect") for node in self._transition.iter()}
        if effects & {"production", "consumption"}:
            raise InputError(f"{self._name} is set by moving tokens, as in a Petri net. Use rules.")
        on = self._result(default)
        others = [term.findall("{*}math/*")[0] for term in terms if self._result(term) != on]
        return Expression((joined(self._programs(others, 0), OR) or (FALSE,)) + (NOT,) * on)

    def _result(self, term: Element) -> bool:
        return _is_on(_get(term, "resultLevel"), self._name)

    def _programs(self, nodes: Iterable[Element], depth: int) -> list[Program]:
        if depth > MAX_NESTING:
            raise InputError(f"the rule of {self._name} nests over {MAX_NESTING} deep. Use .bnet.")
        programs = []
        for node in nodes:  # one call for each level, to stay within Python's own limit
            if _tag(node) == "apply":
                programs.append(self._applied(_tag(node[0]), self._programs(node[1:], depth + 1)))
            else:
                programs.append((self._leaf(node),))
        return programs

    def _leaf(self, node: Element) -> int:
        tag, text = _tag(node), (node.text or "").strip()
        if tag == "ci" and text in self._places:
            return self._places[text]
        if tag in ("ci", "cn") and not len(node):
            return (
                TRUE
                if _is_on(self._thresholds[text] if tag == "ci" else text, self._name)
                else FALSE
            )
        if tag not in ("true", "false"):
            raise InputError(f"the rule of {self._name} uses {tag}. Use and, or and not.")
        return TRUE if tag == "true" else FALSE

    def _applied(self, operator: str, operands: list[Program]) -> Program:
        if operator in _CONNECTIVES:
            return joined(operands, _CONNECTIVES[operator]) or (
                TRUE if operator == "and" else FALSE,
            )
        if operator != "not" and operator not in _RELATIONS:
            raise InputError(f"the rule of {self._name} uses {operator}. Use and, or and not.")
        if len(operands) != (wanted := 1 if operator == "not" else 2):
            raise InputError(f"in the rule of {self._name}, give {operator} {wanted} operands.")
        if operator == "not":
            return (*operands[0], NOT)
        (left, right), (between, after) = operands, _RELATIONS[operator]
        return _simplest((*left, *between, *right, *after))


def _simplest(program: Program) -> Program:
    """A comparison such as `A >= 1` is the gene, its negation or a constant."""
    if len(program) > 5 or len(Expression(program).genes) > 1:
        return program
    return expression_of(Expression(program).rule()).program
