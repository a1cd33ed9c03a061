"""A network's rules in the forms that its dynamics need.

A state is an integer whose bit g is gene g, and a set of genes is a mask of the same kind.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, reduce
from operator import and_
from typing import NamedTuple

from oxidd.bdd import BDDFunction, BDDManager
from oxidd.util import BooleanOperator

from ableloop.logic.algebras import evaluated
from ableloop.logic.expression import FALSE, Expression
from ableloop.logic.rule import set_bits

_MOST_NODES, _LITTER, _CACHE = 1 << 24, 1 << 21, 1 << 18
_MOST_REMEMBERED = 4096


def mask_of(genes: Iterable[int]) -> int:
    return sum(1 << gene for gene in set(genes))


class Cube(NamedTuple):
    """The states in which the `known` genes are on just where `on` says."""

    known: int = 0
    on: int = 0

    @classmethod
    def of(cls, values: Mapping[int, int]) -> "Cube":
        return cls(mask_of(values), mask_of(gene for gene in values if values[gene]))

    def only(self, genes: int) -> "Cube":
        return Cube(self.known & genes, self.on & genes)

    def over(self, other: "Cube") -> "Cube":
        """Its own values, and the other's where it has none."""
        return Cube(self.known | other.known, self.on | other.on & ~self.known)


class Remainder(NamedTuple):
    """What is left of a rule within a cube, and the genes that still have an effect on it."""

    function: BDDFunction
    regulators: int
    constant: bool | None


class _Outputs(dict[int, int]):
    """A rule's output for each state of its regulators, worked out when first needed."""

    def __init__(self, expression: Expression | None) -> None:
        self._expression = expression or Expression((FALSE,))

    def __missing__(self, state: int) -> int:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        values = {gene: state >> gene & 1 for gene in self._expression.genes}
        output = self[state] = self._expression.evaluate(values, 1)
        return output


class System:
    """A gene whose rule is None may do anything at any time."""

    def __init__(self, rules: Sequence[Expression | None]) -> None:
        self.rules = rules
        self.ruleless = mask_of(gene for gene, rule in enumerate(rules) if rule is None)
        self.everything = (1 << len(rules)) - 1
        self.regulators = [mask_of(rule.genes) if rule else 0 for rule in rules]
        self.targets: list[list[int]] = [[] for _ in rules]
        for gene, rule in enumerate(rules):
            for regulator in rule.genes if rule else ():
                self.targets[regulator].append(gene)
        self.outputs = list(map(_Outputs, rules))
        self.work = 0
        """The effort so far, in units of some 30 ns. Unlike time, it is the same on every run."""
        self._functions: dict[int, BDDFunction] = {}
        self._remainders: list[dict[tuple[int, int], Remainder]] = [{} for _ in rules]

    @cached_property
    def levels(self) -> dict[int, int]:
        """Each gene's variable. Diagrams stay small when a gene lies next to its regulators."""
        order: dict[int, int] = {}
        seen = set[int]()
        roots = sorted(range(len(self.rules)), key=lambda gene: -len(self.targets[gene]))
        stack = [(gene, False) for gene in reversed(roots)]
        while stack:
            gene, finished = stack.pop()
            if finished:
                order[gene] = len(order)
            elif gene not in seen:
                seen.add(gene)
                stack += [(gene, True), *((one, False) for one in set_bits(self.regulators[gene]))]
        return order

    @cached_property
    def manager(self) -> BDDManager:
        manager = BDDManager(_MOST_NODES, _CACHE, 1)
        manager.add_vars(len(self.rules))
        return manager

    def tidy(self) -> None:
        """Free the nodes of diagrams that are no longer used, if there are many."""
        if self.manager.approx_num_inner_nodes() > _LITTER:
            self.manager.gc()

    def variable(self, gene: int) -> BDDFunction:
        return self.manager.var(self.levels[gene])

    def states(self, cube: Cube) -> BDDFunction:
        genes = sorted(set_bits(cube.known), key=self.levels.__getitem__, reverse=True)
        literals = (self.variable(g) if cube.on >> g & 1 else ~self.variable(g) for g in genes)
        return reduce(and_, literals, self.manager.true())

    def remainder(self, gene: int, cube: Cube) -> Remainder:
        """The gene must have a rule."""
        named, remembered = self.regulators[gene], self._remainders[gene]
        key = cube.known & named, cube.on & named
        if (found := remembered.get(key)) is None:
            if len(remembered) > _MOST_REMEMBERED:
                remembered.clear()
            found = remembered[key] = self._restricted(gene, Cube(*key))
        return found

    def _restricted(self, gene: int, cube: Cube) -> Remainder:
        fixed = self.states(Cube(cube.known, cube.known))
        left = self._function(gene).apply_exists(BooleanOperator.AND, self.states(cube), fixed)
        if left.valid() or not left.satisfiable():
            return Remainder(left, 0, left.valid())
        free = set_bits(self.regulators[gene] & ~cube.known)
        effective = (one for one in free if left.exists(self.variable(one)) != left)
        return Remainder(left, mask_of(effective), None)

    def _function(self, gene: int) -> BDDFunction:
        if gene not in self._functions:
            rule = self.rules[gene]
            assert rule is not None
            variables = {regulator: self.variable(regulator) for regulator in rule.genes}
            self._functions[gene] = evaluated(rule, variables, self.manager.true())
        return self._functions[gene]
