"""SBML Level 3 with the Qualitative Models package, for Boolean models."""

from collections.abc import Sequence
from operator import eq, ge, gt, le, lt, ne
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, indent, tostring

from ableloop.logic.errors import InputError
from ableloop.logic.expression import AND, FALSE, NOT, OR, TRUE, Expression
from ableloop.logic.formats.models.aliases import alias_in, comments, identifiers
from ableloop.logic.formats.models.exported import ExportedRule
from ableloop.logic.network import Network

MAX_NESTING = 400

_CORE = "http://www.sbml.org/sbml/level3/version1/core"
_QUAL = "http://www.sbml.org/sbml/level3/version1/qual/version1"
_MATH = "http://www.w3.org/1998/Math/MathML"
_XHTML = "http://www.w3.org/1999/xhtml"
_SIGNS = {"+": "positive", "-": "negative", "?": "dual"}
_COMPARISONS = {"eq": eq, "neq": ne, "geq": ge, "gt": gt, "leq": le, "lt": lt}


def format_sbml(rules: Sequence[ExportedRule], guesses: bool) -> str:
    """Without `guesses`, a rule that is not certified has inputs of unknown sign and no terms."""
    names = identifiers([entry.gene for entry in rules])
    root = Element("sbml", {"xmlns": _CORE, "xmlns:qual": _QUAL, "qual:required": "true"})
    root.attrib |= {"level": "3", "version": "1"}
    model = SubElement(root, "model")
    # Genes' identifiers start with a letter, so the others start with an underscore.
    SubElement(SubElement(model, "listOfCompartments"), "compartment", id="_cell", constant="true")
    species, transitions = _add(model, "listOfQualitativeSpecies"), _add(model, "listOfTransitions")
    for at, (name, entry) in enumerate(zip(names, rules, strict=True)):
        fixed = {"compartment": "_cell", "constant": "false", "maxLevel": "1"}
        node = _add(species, "qualitativeSpecies", id=name, name=name, **fixed)
        if lines := comments(entry.gene, name, entry.remark):
            notes = SubElement(node, "notes")
            for line in lines:
                SubElement(notes, "p", xmlns=_XHTML).text = line
        known = entry.expression if entry.certified or guesses else None
        transition = _add(transitions, "transition", id=f"_to_{name}")
        if signs := entry.signs if known else entry.signs or {at: "?"}:
            inputs = _add(transition, "listOfInputs")
            for regulator, sign in signs.items():
                role = {"sign": _SIGNS[sign] if known else "unknown", "transitionEffect": "none"}
                _add(inputs, "input", qualitativeSpecies=names[regulator], **role)
        outputs = _add(transition, "listOfOutputs")
        _add(outputs, "output", qualitativeSpecies=name, transitionEffect="assignmentLevel")
        if known:
            terms = _add(transition, "listOfFunctionTerms")
            _add(terms, "defaultTerm", resultLevel=str(int(known.program == (TRUE,))))
            if known.genes:
                term = _add(terms, "functionTerm", resultLevel="1")
                SubElement(term, "math", xmlns=_MATH).append(_math(known, names))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    return SubElement(parent, f"qual:{tag}", {f"qual:{key}": x for key, x in attributes.items()})


def _math(expression: Expression, names: Sequence[str]) -> Element:
    stack: list[Element] = []
    for code in expression.program:
        node = Element("apply")
        operator = SubElement(node, {NOT: "not", AND: "and", OR: "or"}.get(code, "eq"))
        if code >= 0:
            SubElement(node, "ci").text = names[code]
            SubElement(node, "cn", type="integer").text = "1"
        for operand in [stack.pop() for _ in range(0 if code >= 0 else 1 + (code != NOT))][::-1]:
            node.extend(operand[1:] if operand[0].tag == operator.tag != "not" else [operand])
        stack.append(node)
    return stack[0]


def parse_sbml(content: bytes, source: str) -> Network:
    """A species that no transition sets is an input. Genes take their names if all have one."""
    try:
        root = fromstring(content)
        species = root.findall(".//{*}qualitativeSpecies")
        if not species:
            raise InputError("it has no qualitative species. Export it as SBML-qual.")
        for node in (node for node in species if _get(node, "maxLevel") not in ("", "1")):
            raise InputError(f"{_get(node, 'id')} has more than two levels. Make it Boolean first.")
        places = {_get(node, "id"): at for at, node in enumerate(species)}
        rules = {name: Expression((at,)) for name, at in places.items()}
        for transition in root.iterfind(".//{*}transition"):
            for output in transition.iterfind(".//{*}output"):
                name = _get(output, "qualitativeSpecies")
                rules[name] = _Rule(transition, name, places).expression() or rules[name]
        names = tuple(map(_name, species))
        usable = all(names) and len(set(names)) == len(names)
        return Network(names if usable else tuple(places), tuple(rules.values()))
    except (ParseError, LookupError, ValueError) as error:
        problem = error if isinstance(error, InputError) else f"it is not valid SBML ({error!r})."
        raise InputError(f"{source}: {problem}") from None


def _get(node: Element, attribute: str) -> str:
    return node.get(f"{{{_QUAL}}}{attribute}") or node.get(attribute, "")


def _name(species: Element) -> str:
    """AEON takes `name` for an identifier, so a name that is none is kept in a note."""
    notes = (alias_in((note.text or "").strip()) for note in species.iterfind("{*}notes//{*}p"))
    return next((gene for note in notes for gene in note.values()), _get(species, "name").strip())


def _tag(node: Element) -> str:
    return node.tag.rpartition("}")[2]


class _Rule:
    def __init__(self, transition: Element, name: str, places: dict[str, int]) -> None:
        self._transition, self._name, self._places = transition, name, places
        self._inputs = transition.findall(".//{*}input")
        self._thresholds = {_get(node, "id"): _get(node, "thresholdLevel") for node in self._inputs}

    def expression(self) -> Expression | None:
        if (default := self._transition.find(".//{*}defaultTerm")) is None:
            if self._inputs:
                raise InputError(f"{self._name} has no rule. Give it one.")
            return None
        level, terms = _get(default, "resultLevel"), self._transition.findall(".//{*}functionTerm")
        others = [
            term.findall("{*}math/*")[0] for term in terms if _get(term, "resultLevel") != level
        ]
        return Expression((*self._joined(others, OR, 0), *[NOT] * (level == "1")))

    def _joined(self, nodes: Sequence[Element], operator: int, depth: int) -> list[int]:
        program = []
        for at, node in enumerate(nodes):
            program += [*self._program(node, depth + 1), *[operator][:at]]
        return program or [FALSE if operator == OR else TRUE]

    def _program(self, node: Element, depth: int) -> list[int]:
        if depth > MAX_NESTING:
            raise InputError(f"the rule of {self._name} nests over {MAX_NESTING} deep. Use .bnet.")
        if _tag(node) in ("true", "false"):
            return [TRUE if _tag(node) == "true" else FALSE]
        operator, operands = _tag(node[0]), node[1:]
        if operator in ("and", "or", "not"):
            program = self._joined(operands, OR if operator == "or" else AND, depth)
            return program + [NOT] * (operator == "not")
        if operator not in _COMPARISONS:
            raise InputError(f"the rule of {self._name} uses {operator}. Use and, or and not.")
        texts = [(operand.text or "").strip() for operand in operands]
        (gene,) = (text for text in texts if text in self._places)
        off, on = (
            _COMPARISONS[operator](
                *(x if t == gene else float(self._thresholds.get(t, t)) for t in texts)
            )
            for x in (0, 1)
        )
        return [TRUE if on else FALSE] if off == on else [self._places[gene], *[NOT] * off]
