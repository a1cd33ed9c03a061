"""Exploring every order of updates at once, with sets of states as binary decision diagrams."""

from collections.abc import Callable, Iterator
from random import Random

from oxidd.bdd import BDDFunction

from ableloop.logic.dynamics.system import Cube, System
from ableloop.logic.dynamics.walks import Walk
from ableloop.logic.rule import set_bits

OFF, ON, OSCILLATES = 1, 2, 4
"""How a gene can end. A sum of these is a set of endings."""

_CALL_WORK, _NODE_WORK = 30, 3
_MOST_NODES = 50_000
"""Larger diagrams outgrow the cache of operations, and then one step can take minutes."""
_STRIDE = 10


class TooLargeError(MemoryError):
    """An exploration passed its limit. A full table of diagrams is a MemoryError as well."""


class Space:
    """The states of some `genes`, on which no others act while those of `cube` stay as they are.

    Exploring fails once it has cost `effort`.
    """

    def __init__(self, system: System, genes: int, cube: Cube, effort: int) -> None:
        system.tidy()
        self._system, self._genes, self._cube = system, genes, cube
        self._limit = system.work + effort
        self._moves = []
        for gene in sorted(set_bits(genes), key=system.levels.__getitem__, reverse=True):
            variable = system.variable(gene)
            flip = BDDFunction.make_substitution([(system.levels[gene], ~variable)])
            self._moves.append((variable ^ system.remainder(gene, cube).function, flip))

    def states(self, cube: Cube) -> BDDFunction:
        return self._system.states(cube.only(self._genes))

    def after(self, states: BDDFunction) -> BDDFunction:
        """All the states that these can lead to."""
        moves = self._moves
        return self._saturated(states, lambda s, at: (s & moves[at][0]).substitute(moves[at][1]))

    def before(self, states: BDDFunction, within: BDDFunction) -> BDDFunction:
        """All the states of `within` that can lead to these."""
        moves = self._moves
        return self._saturated(
            states,
            lambda s, at: s.substitute(moves[at][1]) & moves[at][0] & within,
            within.node_count(),
        )

    def attractor(self, walk: Walk) -> tuple[int, BDDFunction]:
        """Follow a walk to its attractor, and return a state in that with all its states.

        A walk that cannot find the way out of a transient is put on a state beyond it.
        """
        while True:
            state = walk.state
            here = self.states(Cube(self._genes, state))
            ahead = self.after(here)
            beyond = ahead & ~self.before(here, ahead)
            if not beyond.satisfiable():
                return state, ahead
            walk.advance(10 * _STRIDE)
            if not (beyond & self.states(Cube(self._genes, walk.state))).satisfiable():
                walk = self._walk_from(beyond, walk.random, walk.state)

    def endings(self, closed: BDDFunction) -> Iterator[tuple[int, int]]:
        """Each gene with a way in which it ends, over the attractors in a set with no way out."""
        resting = closed
        for unstable, _ in self._moves:
            resting &= ~unstable
            self._spend(resting.node_count())
        for gene, values in self.values_in(resting):
            yield gene, values
        rest, random = closed & ~self.before(resting, closed), Random(0)
        while rest.satisfiable():
            _, states = self.attractor(self._walk_from(rest, random, self._cube.on))
            for gene, values in self.values_in(states):
                yield gene, OSCILLATES if values == OFF | ON else values
            rest &= ~self.before(states, rest)

    def values_in(self, states: BDDFunction) -> Iterator[tuple[int, int]]:
        """Each gene with the values, of OFF and ON, that it has in these states."""
        for gene in set_bits(self._genes):
            on = states & self._system.variable(gene)
            yield gene, OFF * (on != states) | ON * on.satisfiable()

    def _walk_from(self, states: BDDFunction, random: Random, others: int) -> Walk:
        state = others & ~self._genes
        for gene in set_bits(self._genes):
            on = states & self._system.variable(gene)
            if on == states or (on.satisfiable() and random.random() < 0.5):
                states, state = on, state | 1 << gene
            else:
                states &= ~on
        walk = Walk(self._system, state, self._genes, random)
        walk.advance(_STRIDE)
        return walk

    def _saturated(
        self,
        states: BDDFunction,
        step: Callable[[BDDFunction, int], BDDFunction],
        overhead: int = 0,
    ) -> BDDFunction:
        """Exhaust the lowest variables before trying a higher one, which keeps diagrams small."""
        at, size = 0, states.node_count()
        while at < len(self._moves):
            self._spend(size + overhead)
            if (more := states | step(states, at)) == states:
                at += 1
            else:
                states, at, size = more, 0, more.node_count()
        return states

    def _spend(self, nodes: int) -> None:
        self._system.work += _NODE_WORK * nodes + _CALL_WORK
        if self._system.work > self._limit or nodes > _MOST_NODES:
            raise TooLargeError
