"""Writing a model with two or three levels as SBML-qual."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ableloop.logic.expression import AND, FALSE, NOT, OR, TRUE, Expression
from ableloop.logic.formats.models.aliases import comments, identifiers
from ableloop.logic.formats.models.exported import ExportedRule
from ableloop.logic.three_levels import high_bits

UNKNOWN_NOTE = "is left unknown"
QUAL = "http://www.sbml.org/sbml/level3/version1/qual/version1"
_CORE = "http://www.sbml.org/sbml/level3/version1/core"
_MATH = "http://www.w3.org/1998/Math/MathML"
_XHTML = "http://www.w3.org/1999/xhtml"
_SIGNS = {"+": "positive", "-": "negative", "?": "dual"}

_Tests = Sequence[tuple[str, str, int]]
"""For each Boolean gene, the species, relation and level that say when it is on."""


def format_sbml(rules: Sequence[ExportedRule], guesses: bool) -> str:
    """Without `guesses`, a rule that is not certified has a note in place of a transition.

    SBML has no way to give a transition inputs but no function.
    """
    genes = [entry.gene for entry in rules]
    names, highs = identifiers(genes), high_bits(genes)
    whole = {high: gene for gene, high in highs.items()}
    tests = [
        (names[whole.get(at, at)], "geq" if at in highs else "eq", 1 + (at in whole))
        for at in range(len(genes))
    ]
    root = Element("sbml", {"xmlns": _CORE, "xmlns:qual": QUAL, "qual:required": "true"})
    root.attrib |= {"level": "3", "version": "1"}
    model = SubElement(root, "model")
    # Genes' identifiers start with a letter, so the others start with an underscore.
    SubElement(SubElement(model, "listOfCompartments"), "compartment", id="_cell", constant="true")
    species, transitions = _add(model, "listOfQualitativeSpecies"), _add(model, "listOfTransitions")
    for at in (at for at in range(len(genes)) if at not in whole):
        name, halves = names[at], [rules[at], rules[highs[at]]] if at in highs else [rules[at]]
        remark = next(filter(None, (half.remark for half in halves)), None)
        notes = comments(genes[at], name, remark)
        known = [half.expression for half in halves if half.expression]
        if len(known) == len(halves) and (guesses or all(half.known for half in halves)):
            _add_terms(_transition(transitions, name, _signs(halves, tests)), known, tests)
        else:
            guess = f" The guess: {'; '.join(one.text(names) for one in known)}" * bool(known)
            notes.append(f"# {name} {UNKNOWN_NOTE}.{guess}")
        _add_species(species, name, notes, len(halves))
    if not len(transitions):  # SBML allows no empty list, and AEON no missing one
        _add_species(
            species, "_placeholder", ["# Not a gene. It stands in while no rule is known."]
        )
        _add_terms(_transition(transitions, "_placeholder", {}), [Expression((FALSE,))], tests)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _add_species(species: Element, name: str, lines: Sequence[str], top: int = 1) -> None:
    fixed = {"compartment": "_cell", "constant": "false", "maxLevel": str(top)}
    node = _add(species, "qualitativeSpecies", id=name, name=name, **fixed)
    if lines:
        notes = SubElement(node, "notes")
        for line in lines:
            SubElement(notes, "p", xmlns=_XHTML).text = line


def _signs(halves: Sequence[ExportedRule], tests: _Tests) -> dict[str, str]:
    signs: dict[str, str] = {}
    for regulator, sign in (pair for half in halves for pair in half.signs.items()):
        name = tests[regulator][0]
        signs[name] = sign if signs.get(name, sign) == sign else "?"
    return signs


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


def _add_terms(transition: Element, rules: Sequence[Expression], tests: _Tests) -> None:
    """`rules` say when it is at least at level 1, and at 2. No two terms may hold together."""
    terms, always = _add(transition, "listOfFunctionTerms"), [r.program == (TRUE,) for r in rules]
    default = max((level for level, met in enumerate(always, 1) if met), default=0)
    _add(terms, "defaultTerm", resultLevel=str(default))
    for level, rule in enumerate(rules[default:], default + 1):
        if rule.genes:
            higher = [code for r in rules[level:] if r.genes for code in (*r.program, NOT, AND)]
            term = _add(terms, "functionTerm", resultLevel=str(level))
            only = Expression((*rule.program, *higher))
            SubElement(term, "math", xmlns=_MATH).append(_math(only, tests))


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    return SubElement(parent, f"qual:{tag}", {f"qual:{key}": x for key, x in attributes.items()})


def _math(expression: Expression, tests: _Tests) -> Element:
    stack: list[Element] = []
    for code in expression.program:
        node = Element("apply")
        operator = SubElement(node, {NOT: "not", AND: "and", OR: "or"}.get(code) or tests[code][1])
        if code >= 0:
            SubElement(node, "ci").text = tests[code][0]
            SubElement(node, "cn", type="integer").text = str(tests[code][2])
        for operand in [stack.pop() for _ in range(0 if code >= 0 else 1 + (code != NOT))][::-1]:
            node.extend(operand[1:] if operand[0].tag == operator.tag != "not" else [operand])
        stack.append(node)
    return stack[0]
