"""From prior knowledge of regulators to the clauses that a model may use."""

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations, product
from math import comb
from typing import Any

from ableloop.logic.clauses.problem import check_count
from ableloop.logic.clauses.tissue import Clause, Signal, Tissue
from ableloop.logic.errors import InputError
from ableloop.logic.expression import quoted
from ableloop.logic.formula import terms_of
from ableloop.logic.records.knowledge import Knowledge, known_rule

_LONGEST = {False: 3, True: 2}
"""The most signals in an activating and in an inhibiting clause."""
_MOST_OF_A_SIZE = 200
_UNLISTED = 0.1


def clause_space(
    tissue: Tissue, prior: Mapping[str, Knowledge], inputs: Collection[int] = ()
) -> dict[str, Any]:
    """The `candidates`, `base` and `expected` of a problem. `inputs` keep their values.

    Each size of clause shares one weight for every regulator, so the many long clauses do not
    crowd out the few short ones. A size with too many clauses is left out.
    """
    candidates, base, expected = dict[Clause, float](), list[Clause](), list[Clause]()
    for target, name in enumerate(tissue.species):
        known = prior.get(name, Knowledge())
        if known.rule is not None or target in inputs:
            base += _clauses_of(tissue, target, known.rule or quoted(name))
            continue
        listed = dict.fromkeys(map(tissue.find, known.required), "?")
        listed |= {tissue.find(n): sign for n, sign in known.regulators.items() if n != "*"}
        anyone = dict.fromkeys(range(len(tissue.species)) if known.is_open else (), "?")
        for signs, weight in (anyone, _UNLISTED if listed else 1.0), (listed, 1.0):
            candidates |= {c: share * weight for c, share in _clauses_over(target, signs)}
        for source in map(tissue.find, known.required):
            expected.append(Clause(target, listed[source] == "-", (Signal(source),)))
        check_count(candidates)
    return {"candidates": candidates, "base": base, "expected": expected}


def _clauses_over(target: int, signs: Mapping[int, str]) -> Iterator[tuple[Clause, float]]:
    unsigned = any(sign == "?" for sign in signs.values())
    for inhibits, longest in _LONGEST.items():
        forms = [
            [
                Signal(source, negated)
                for negated in (False, True)
                if _allows(sign, negated, inhibits)
            ]
            for source, sign in sorted(signs.items())
        ]
        for size in range(1, longest + 1):
            if size > 1 and comb(len(forms), size) << size * unsigned > _MOST_OF_A_SIZE:
                break
            found = [signals for group in combinations(forms, size) for signals in product(*group)]
            for signals in found:
                yield Clause(target, inhibits, signals), len(forms) / len(found) / size


def _allows(sign: str, negated: bool, inhibits: bool) -> bool:
    return sign == "?" or (sign == "+") == (negated == inhibits)


def _clauses_of(tissue: Tissue, target: int, text: str) -> list[Clause]:
    rule = known_rule(text, tissue.find)
    if not rule.width and rule.table:
        raise InputError(f"Clauses cannot say that {tissue.species[target]} is always on. Hold it.")
    return [
        Clause(target, False, tuple(sorted(Signal(rule.regulators[j], n) for n, j in term)))
        for term in terms_of(rule)
    ]
