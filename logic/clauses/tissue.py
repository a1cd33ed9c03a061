"""The clause models of MC-Boomer (Glazer et al. 2023), for one cell or for a row of like cells.

A node's rule is (OR of its activating clauses) AND NOT (OR of its inhibiting clauses), and a clause
is an AND of signals. With only inhibitors a node is on by default; with no clause it is off.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ableloop.logic.errors import InputError
from ableloop.logic.expression import (
    AND,
    FALSE,
    NOT,
    OR,
    QUOTED,
    Expression,
    joined,
    quoted,
    unquoted,
)
from ableloop.logic.genes import GeneFinder

MAX_CELLS = 64
_SIGNAL = re.compile(rf"\s*(!?)\s*(neighbou?r:)?\s*({QUOTED}|[^&!\"]+?)\s*(&|$)", re.I)
_ARROW = re.compile(rf"((?:{QUOTED}|[^\"])+?)\s+(->|-\|)\s+(.+)")


class Signal(NamedTuple):
    """A species in this cell or, if `neighbour`, in either adjacent one."""

    species: int
    negated: bool = False
    neighbour: bool = False


class Clause(NamedTuple):
    target: int
    inhibits: bool
    signals: tuple[Signal, ...]

    def effects(self) -> set[tuple[int, str]]:
        """Each source, with `+` if it raises the target and `-` if it lowers it."""
        return {(s.species, "+" if s.negated == self.inhibits else "-") for s in self.signals}


@dataclass(frozen=True)
class Tissue:
    """Cells in a line or a ring. Node `cell * len(species) + i` is species i in that cell."""

    species: tuple[str, ...]
    cells: int = 1
    ring: bool = False

    @cached_property
    def nodes(self) -> tuple[str, ...]:
        if self.cells == 1:
            return self.species
        return tuple(f"{name}_{cell}" for cell in range(self.cells) for name in self.species)

    @cached_property
    def find(self) -> GeneFinder:
        return GeneFinder(self.species)

    def nodes_named(self, name: str) -> list[int]:
        """One node, or a species in every cell."""
        species, _, cell = name.rpartition("_")
        if name not in self.species and name in self.nodes:
            return [int(cell) * len(self.species) + self.find(species)]
        return list(range(self.find(name), len(self.nodes), len(self.species)))

    def text(self, clause: Clause) -> str:
        """Such as `A & !neighbour:B -> C`, with `-|` for an inhibitor."""
        signals = (
            "!" * negated + "neighbour:" * neighbour + quoted(self.species[species])
            for species, negated, neighbour in clause.signals
        )
        arrow = "-|" if clause.inhibits else "->"
        return f"{' & '.join(signals)} {arrow} {quoted(self.species[clause.target])}"

    def clause(self, text: str) -> Clause:
        if not (parts := _ARROW.fullmatch(text.strip())):
            raise InputError(f"cannot read {text[:60]!r}. Write `A & !B -> C`, or `A -| C`.")
        return Clause(self.find(unquoted(parts[3])), parts[2] == "-|", self.signals(parts[1]))

    def signals(self, text: str) -> tuple[Signal, ...]:
        found, at, more = set(), 0, True
        while more:
            if not (part := _SIGNAL.match(text, at)):
                raise InputError(f"cannot read {text[:60]!r}. Join sources with &, as in A & !B.")
            if part[2] and self.cells == 1:
                raise InputError(f"{text[:60]!r} names a neighbour. Set `cells` to 2 or more.")
            found.add(Signal(self.find(unquoted(part[3].strip())), bool(part[1]), bool(part[2])))
            at, more = part.end(), bool(part[4])
        return tuple(sorted(found))

    def expressions(self, clauses: Iterable[Clause]) -> list[Expression]:
        """The rule of every node."""
        sides: dict[tuple[int, bool], list[Clause]] = {}
        for clause in sorted(clauses):
            sides.setdefault((clause.target, clause.inhibits), []).append(clause)
        rules = []
        for cell in range(self.cells):
            for target in range(len(self.species)):
                on, off = (self._any(sides.get((target, side), []), cell) for side in (False, True))
                free = off[:-1] if off[-1:] == (NOT,) else off and (*off, NOT)
                parts = [part for part in (on, free) if part]
                rules.append(Expression(joined(parts, AND) or (FALSE,)))
        return rules

    def _any(self, clauses: list[Clause], cell: int) -> tuple[int, ...]:
        near = {(cell + d) % self.cells for d in (-1, 1) if self.ring or 0 <= cell + d < self.cells}

        def signal(species: int, negated: bool, neighbour: bool) -> tuple[int, ...]:
            nodes = [
                (c * len(self.species) + species,) for c in sorted(near if neighbour else [cell])
            ]
            return joined(nodes, OR) + (NOT,) * negated

        return joined([joined([signal(*s) for s in c.signals], AND) for c in clauses], OR)
