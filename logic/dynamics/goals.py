"""The search for the smallest sets of holds that always reach a goal.

A set that fails does so on the grounds of a few rules. Any larger set that works must hold one of
those genes, so only they are tried.
"""

from collections.abc import Callable, Iterator

from ableloop.logic.dynamics.fates import THOROUGH, Effort, Sample, fates
from ableloop.logic.dynamics.percolation import Percolation
from ableloop.logic.dynamics.spaces import OFF, ON
from ableloop.logic.dynamics.system import Cube, System
from ableloop.logic.rule import set_bits

MOST_WORK = 250_000_000
_GENE_WORK = 200
_QUICK = Effort(work=4_000_000, runs=4)
_EXPLORING_WORK = 100_000_000
"""After this much, a single run that misses the goal is enough to reject a set."""


class GoalSearch:
    """`allowed` says whether the lab can add some holds to `holds`."""

    def __init__(
        self, system: System, start: Cube, holds: Cube, goal: Cube, allowed: Callable[[Cube], bool]
    ) -> None:
        self._system, self._start, self._holds = system, start, holds
        self._goal, self._allowed = goal, allowed
        self.found: list[Cube] = []
        self.searched = 0
        self.exact = True
        self._explored = 0

    def run(self, max_holds: int) -> None:
        limit, candidates = self._system.work + MOST_WORK, {Cube()}
        for size in range(max_holds + 1):
            failures = []
            for extra in sorted(candidates):
                if size and self._system.work > limit:
                    return
                logic = Percolation(self._system, self._start, extra.over(self._holds))
                if (grounds := self._obstacle(logic)) is None:
                    self.found.append(extra)
                elif size < max_holds:
                    failures.append((extra, grounds, logic.frozen))
            self.searched = size
            candidates = set()
            for failure in failures:
                if self._system.work > limit:
                    return
                candidates.update(self._widened(*failure))

    def reaches_goal(self, extra: Cube) -> bool:
        logic = Percolation(self._system, self._start, extra.over(self._holds))
        return not extra.known & self._goal.known and self._obstacle(logic) is None

    def _widened(self, extra: Cube, grounds: int, frozen: Cube) -> Iterator[Cube]:
        for gene in set_bits(grounds & ~self._goal.known):
            self._system.work += _GENE_WORK + len(self.found)
            for hold in Cube(1 << gene, 0), Cube(1 << gene, 1 << gene):
                if frozen.only(hold.known) == hold or not self._allowed(more := hold.over(extra)):
                    continue
                if not any(more.only(smaller.known) == smaller for smaller in self.found):
                    yield more

    def _obstacle(self, logic: Percolation) -> int | None:
        """The grounds on which the goal can be missed, or None if it cannot."""
        goal, settled = self._goal, logic.settled
        self._system.work += _GENE_WORK * len(self._system.rules)
        for gene in set_bits(goal.known & settled.known & (goal.on ^ settled.on)):
            return logic.grounds(1 << gene, settled)
        for gene in set_bits(goal.known & ~settled.known):
            if not self._always(logic, gene, ON if goal.on >> gene & 1 else OFF):
                return logic.grounds(1 << gene, logic.frozen)
        return None

    def _always(self, logic: Percolation, gene: int, wanted: int) -> bool:
        run, work = Sample.of(logic, 1 << gene, 1), self._system.work
        if run.at_rest[gene] & ~wanted:
            return False
        if run.seen[gene] != wanted and self._explored > _EXPLORING_WORK:
            self.exact = False
            return False
        fate = fates(logic, 1 << gene, _QUICK)[gene]
        if fate.endings == wanted and not fate.exact:
            fate = fates(logic, 1 << gene, THOROUGH)[gene]
        self.exact &= fate.exact
        self._explored += self._system.work - work
        return fate.endings == wanted
