"""What follows from the start and the holds by logic alone, with no search."""

from collections.abc import Callable
from functools import cached_property

from ableloop.logic.dynamics.system import Cube, System
from ableloop.logic.rule import set_bits


def frozen_in(system: System, start: Cube, held: int) -> Cube:
    """The genes that can never leave their starting values, because they keep each other there."""
    cube = start.only(held | ~system.ruleless)
    doubtful = set(set_bits(cube.known & ~held))
    while doubtful:
        gene = doubtful.pop()
        if system.remainder(gene, cube).constant != cube.on >> gene & 1:
            cube = cube.only(~(1 << gene))
            free = cube.known & ~held
            doubtful.update(target for target in system.targets[gene] if free >> target & 1)
    return cube


def closure(genes: int, neighbours: Callable[[int], int]) -> int:
    """The genes, with all that can be reached from them."""
    fresh = genes
    while fresh:
        gene = fresh.bit_length() - 1
        found = neighbours(gene) & ~genes
        genes, fresh = genes | found, fresh ^ 1 << gene | found
    return genes


class Percolation:
    """`frozen` genes never move. `settled` ones, which include those, end at one value whatever
    the order of updates. On the way they may pulse, and a gene with memory may catch that.
    """

    def __init__(self, system: System, start: Cube, holds: Cube) -> None:
        self.system, self.start, self.held = system, holds.over(start), holds.known
        self.frozen = frozen_in(system, self.start, self.held)
        self._decided_in = dict.fromkeys(set_bits(self.frozen.known), self.frozen)
        self._needs: dict[tuple[int, Cube], int] = {}

    @cached_property
    def settled(self) -> Cube:
        system, cube = self.system, self.frozen
        waiting = list(set_bits(system.everything & ~cube.known & ~system.ruleless))
        for gene in waiting:
            if cube.known >> gene & 1:
                continue
            if (value := system.remainder(gene, cube).constant) is not None:
                self._decided_in[gene] = cube
                cube = Cube(cube.known | 1 << gene, cube.on | value << gene)
                waiting += system.targets[gene]
        return cube

    def upstream(self, genes: int, cube: Cube) -> int:
        """These genes, and all that can act on them while the cube's genes stay as they are."""
        system = self.system
        return closure(
            genes, lambda g: system.remainder(g, cube).regulators if system.rules[g] else 0
        )

    def grounds(self, genes: int, cube: Cube) -> int:
        """The genes whose rules decide how these behave within `frozen` or `settled`.

        Every other rule could be anything.
        """

        def needs(gene: int) -> int:
            return self._needed(gene, self._decided_in[gene] if cube.known >> gene & 1 else cube)

        return closure(genes, needs) & ~self.held

    def _needed(self, gene: int, cube: Cube) -> int:
        """The regulators that still act, and a least set of fixed ones that silences the rest."""
        system = self.system
        if self.held >> gene & 1 or system.rules[gene] is None:
            return 0
        if (gene, cube) not in self._needs:
            kept, left = cube.only(system.regulators[gene]), system.remainder(gene, cube)
            for fixed in sorted(set_bits(kept.known), key=lambda one: self.held >> one & 1):
                if system.remainder(gene, fewer := kept.only(~(1 << fixed))) == left:
                    kept = fewer
            self._needs[gene, cube] = kept.known | left.regulators
        return self._needs[gene, cube]
