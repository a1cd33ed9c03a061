"""One run: again and again, a randomly chosen gene that differs from its rule is updated."""

from random import Random

from ableloop.logic.dynamics.system import System
from ableloop.logic.rule import set_bits

_STEP_WORK = 50


class Walk:
    """Only the `free` genes are updated."""

    def __init__(self, system: System, state: int, free: int, random: Random) -> None:
        self.system, self.state, self.free, self.random = system, state, free, random
        outputs, regulators = system.outputs, system.regulators
        self.unstable = [
            gene
            for gene in set_bits(free)
            if outputs[gene][state & regulators[gene]] != state >> gene & 1
        ]
        system.work += _STEP_WORK * free.bit_count()

    def advance(self, steps_per_gene: int) -> int:
        """Go on for at least so long, or until at rest, and return the genes that moved.

        The length is random, so that a cycle is not always left in the same phase.
        """
        system, state, free, unstable = self.system, self.state, self.free, self.unstable
        outputs, regulators, chance = system.outputs, system.regulators, self.random.random
        moved = taken = 0
        steps = steps_per_gene * free.bit_count() * (1 + chance() / 2)
        while unstable and taken < steps:
            gene = unstable.pop(int(chance() * len(unstable)))
            state, moved, taken = state ^ 1 << gene, moved | 1 << gene, taken + 1
            for target in system.targets[gene]:
                if not free >> target & 1:
                    continue
                if outputs[target][state & regulators[target]] == state >> target & 1:
                    if target in unstable:
                        unstable.remove(target)
                elif target not in unstable:
                    unstable.append(target)
        self.state = state
        system.work += _STEP_WORK * taken
        return moved

    def lasting_movers(self, steps_per_gene: int) -> int:
        """An estimate of the genes that oscillate: those that still move after a long while."""
        self.advance(steps_per_gene)
        moved = self.advance(steps_per_gene)
        return moved if self.unstable else 0
