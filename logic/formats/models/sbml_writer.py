"""Writing a Boolean model as SBML Level 3 with the Qualitative Models package."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ableloop.logic.expression import AND, FALSE, NOT, OR, TRUE, Expression
from ableloop.logic.formats.models.aliases import comments, identifiers
from ableloop.logic.formats.models.exported import ExportedRule

UNKNOWN_NOTE = "is left unknown"
QUAL = "http://www.sbml.org/sbml/level3/version1/qual/version1"
_CORE = "http://www.sbml.org/sbml/level3/version1/core"
_MATH = "http://www.w3.org/1998/Math/MathML"
_XHTML = "http://www.w3.org/1999/xhtml"
_SIGNS = {"+": "positive", "-": "negative", "?": "dual"}


def format_sbml(rules: Sequence[ExportedRule], guesses: bool) -> str:
    """Without `guesses`, a rule that is not certified has a note in place of a transition.

    SBML has no way to give a transition inputs but no function.
    """
    names = identifiers([entry.gene for entry in rules])
    root = Element("sbml", {"xmlns": _CORE, "xmlns:qual": QUAL, "qual:required": "true"})
    root.attrib |= {"level": "3", "version": "1"}
    model = SubElement(root, "model")
    # Genes' identifiers start with a letter, so the others start with an underscore.
    SubElement(SubElement(model, "listOfCompartments"), "compartment", id="_cell", constant="true")
    species, transitions = _add(model, "listOfQualitativeSpecies"), _add(model, "listOfTransitions")
    for name, entry in zip(names, rules, strict=True):
        notes = comments(entry.gene, name, entry.remark)
        if entry.expression and (entry.certified or guesses):
            signs = {names[regulator]: sign for regulator, sign in entry.signs.items()}
            _add_terms(_transition(transitions, name, signs), entry.expression, names)
        else:
            guess = f" The guess: {entry.expression.text(names)}" if entry.expression else ""
            notes.append(f"# {name} {UNKNOWN_NOTE}.{guess}")
        _add_species(species, name, notes)
    if not len(transitions):  # SBML allows no empty list, and AEON no missing one
        _add_species(
            species, "_placeholder", ["# Not a gene. It stands in while no rule is known."]
        )
        _add_terms(_transition(transitions, "_placeholder", {}), Expression((FALSE,)), names)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _add_species(species: Element, name: str, lines: Sequence[str]) -> None:
    fixed = {"compartment": "_cell", "constant": "false", "maxLevel": "1"}
    node = _add(species, "qualitativeSpecies", id=name, name=name, **fixed)
    if lines:
        notes = SubElement(node, "notes")
        for line in lines:
            SubElement(notes, "p", xmlns=_XHTML).text = line


def _transition(transitions: Element, name: str, signs: dict[str, str]) -> Element:
    transition = _add(transitions, "transition", id=f"_to_{name}")
    if signs:
        inputs = _add(transition, "listOfInputs")
        for source, sign in signs.items():
            _add(
                inputs,
                "input",
                qualitativeSpecies=source,
                sign=_SIGNS[sign],
                transitionEffect="none",
            )
    outputs = _add(transition, "listOfOutputs")
    _add(outputs, "output", qualitativeSpecies=name, transitionEffect="assignmentLevel")
    return transition


def _add_terms(transition: Element, rule: Expression, names: Sequence[str]) -> None:
    terms = _add(transition, "listOfFunctionTerms")
    _add(terms, "defaultTerm", resultLevel=str(int(rule.program == (TRUE,))))
    if rule.genes:
        term = _add(terms, "functionTerm", resultLevel="1")
        SubElement(term, "math", xmlns=_MATH).append(_math(rule, names))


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
