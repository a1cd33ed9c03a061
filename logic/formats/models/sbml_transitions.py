"""One transition of SBML-qual, from its MathML to a Boolean rule for each level above 0."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from operator import eq, ge, gt, le, lt, ne
from xml.etree.ElementTree import Element

from ableloop.logic.errors import InputError
from ableloop.logic.expression import AND, FALSE, NOT, OR, TRUE, XOR, Expression, Program, joined
from ableloop.logic.formats.models.sbml_writer import QUAL
from ableloop.logic.formula import expression_of

MAX_NESTING = 400

_CONNECTIVES = {"and": AND, "or": OR, "xor": XOR}
_RELATIONS: dict[str, tuple[Program, Program]] = {
    "implies": ((NOT,), (OR,)),
    "equivalent": ((), (XOR, NOT)),
    "eq": ((), (XOR, NOT)),
    "neq": ((), (XOR,)),
    "geq": ((), (NOT, OR)),
    "gt": ((), (NOT, AND)),
    "leq": ((NOT,), (OR,)),
    "lt": ((NOT,), (AND,)),
}
"""Between truth values: the codes that follow the left operand, and the right one."""
_COMPARISONS = {"eq": eq, "neq": ne, "geq": ge, "gt": gt, "leq": le, "lt": lt}
_LEVELS = ("maxLevel", "initialLevel", "thresholdLevel", "resultLevel", "outputLevel")


def attribute(node: Element, name: str) -> str:
    return node.get(f"{{{QUAL}}}{name}") or node.get(name, "")


def top_level(element: Element, species: str, *names: str) -> int:
    """The highest level among these attributes, or among all that hold one."""
    texts = (attribute(node, name) for node in element.iter() for name in names or _LEVELS)
    return max(_level(text or "0", species) for text in texts)


def _level(text: str, species: str) -> int:
    if float(text) not in (0, 1, 2):
        raise InputError(f"{species} involves more than three levels. Merge some of them first.")
    return int(float(text))


def _tag(node: Element) -> str:
    return node.tag.rpartition("}")[2]


def _is_number(node: Element) -> bool:
    return _tag(node) in ("ci", "cn") and not len(node)


class Transition:
    def __init__(self, transition: Element, name: str, places: Mapping[str, Sequence[int]]) -> None:
        """`places` has each species' Boolean genes: one for each of its levels above 0."""
        self._transition, self._name, self._places = transition, name, places
        self._inputs = transition.findall(".//{*}input")
        self._thresholds = {
            attribute(node, "id"): attribute(node, "thresholdLevel") for node in self._inputs
        }

    def expressions(self) -> list[Expression]:
        """When its species is at least at level 1, and at least at 2. Empty if it says nothing."""
        terms = self._transition.findall(".//{*}functionTerm")
        if (default := self._transition.find(".//{*}defaultTerm")) is None:
            if self._inputs or terms:
                raise InputError(f"{self._name} has no rule. Give it one, with a default term.")
            return []
        effects = {attribute(node, "transitionEffect") for node in self._transition.iter()}
        if effects & {"production", "consumption"}:
            raise InputError(f"{self._name} is set by moving tokens, as in a Petri net. Use rules.")
        return [
            self._at_least(1 + at, default, terms) for at in range(len(self._places[self._name]))
        ]

    def _at_least(self, level: int, default: Element, terms: Sequence[Element]) -> Expression:
        def reaches(term: Element) -> bool:
            return _level(attribute(term, "resultLevel"), self._name) >= level

        others = [
            term.findall("{*}math/*")[0] for term in terms if reaches(term) != reaches(default)
        ]
        program = joined(self._programs(others, 0), OR) or (FALSE,)
        return Expression(program + (NOT,) * reaches(default))

    def _programs(self, nodes: Iterable[Element], depth: int) -> list[Program]:
        if depth > MAX_NESTING:
            raise InputError(f"the rule of {self._name} nests over {MAX_NESTING} deep. Use .bnet.")
        programs: list[Program] = []
        for node in nodes:  # one call for each level, to stay within Python's own limit
            if _tag(node) != "apply":
                programs.append((self._truth(node),))
            elif _tag(node[0]) in _COMPARISONS and list(map(_is_number, node[1:])) == [True] * 2:
                programs.append(self._compared(_COMPARISONS[_tag(node[0])], *node[1:]))
            else:
                programs.append(self._applied(_tag(node[0]), self._programs(node[1:], depth + 1)))
        return programs

    def _truth(self, node: Element) -> int:
        if _is_number(node):
            genes, level = self._number(node)
            return genes[0] if genes else TRUE if level else FALSE
        if (tag := _tag(node)) not in ("true", "false"):
            raise InputError(f"the rule of {self._name} uses {tag}. Use and, or and not.")
        return TRUE if tag == "true" else FALSE

    def _number(self, node: Element) -> tuple[Sequence[int], int]:
        """A species' genes, or else a level."""
        text, named = (node.text or "").strip(), _tag(node) == "ci"
        if named and text in self._places:
            return self._places[text], 0
        return (), _level(self._thresholds[text] if named else text, self._name)

    def _compared(
        self, holds: Callable[[int, int], bool], left: Element, right: Element
    ) -> Program:
        (first, low), (second, other) = self._number(left), self._number(right)
        if len(first) + len(second) == 1 and max(low, other) == 2:
            raise InputError(
                f"the rule of {self._name} asks for level 2 of a species that never reaches it. "
                "Give that species a maxLevel."
            )
        if not second:
            return _among(first, lambda level: holds(level + low, other))
        if not first:
            return _among(second, partial(holds, low))
        levels = range(len(first) + 1)
        lefts = (_among(first, partial(eq, level)) for level in levels)
        rights = (_among(second, partial(holds, level)) for level in levels)
        cases = [(*one, *other, AND) for one, other in zip(lefts, rights, strict=True)]
        return expression_of(Expression(joined(cases, OR)).rule()).program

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


def _among(genes: Sequence[int], wanted: Callable[[int], bool]) -> Program:
    """When a species with these Boolean genes is at a wanted level."""
    steps = [gene for level, gene in enumerate(genes) if wanted(level) != wanted(level + 1)]
    if not steps:
        return (TRUE if wanted(0) else FALSE,)
    between = (steps[0], *((steps[1], NOT, AND) if steps[1:] else ()))
    return between + (NOT,) * wanted(0)


def _simplest(program: Program) -> Program:
    """A comparison such as `A >= 1` is the gene, its negation or a constant."""
    if len(program) > 5 or len(Expression(program).genes) > 1:
        return program
    return expression_of(Expression(program).rule()).program
