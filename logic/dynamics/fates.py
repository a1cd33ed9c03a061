"""All the ways in which genes can end, from one start under one set of holds.

Logic decides most genes. The rest are explored, each with only what lies upstream of it: first
from every state, which is cheap and often leaves one ending, and then from the start itself.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from ableloop.logic.dynamics.percolation import Percolation
from ableloop.logic.dynamics.spaces import OFF, ON, OSCILLATES, Space
from ableloop.logic.dynamics.system import Cube, mask_of
from ableloop.logic.dynamics.walks import Walk
from ableloop.logic.rule import set_bits

_STEPS_PER_GENE = 12
_ATTEMPTS = 4


class Effort(NamedTuple):
    """The limit on each of the two explorations, in `System.work`, and how many runs to sample."""

    work: int
    runs: int


THOROUGH = Effort(work=50_000_000, runs=100)


class Fate(NamedTuple):
    endings: int
    """0 if a gene with no rule has a say."""
    grounds: int
    exact: bool = True
    share_on: float = 0.0


@dataclass
class Sample:
    """For each gene, over random runs: its endings, those at rest, and how often it ended on."""

    seen: defaultdict[int, int] = field(default_factory=lambda: defaultdict(int))
    at_rest: defaultdict[int, int] = field(default_factory=lambda: defaultdict(int))
    on: Counter[int] = field(default_factory=Counter)

    @classmethod
    def of(cls, logic: Percolation, genes: int, runs: int) -> "Sample":
        system, sample, random = logic.system, cls(), Random(0)
        free = logic.upstream(genes, logic.frozen) & ~system.ruleless
        for _ in range(runs if genes else 0):
            anyhow = Cube(system.everything, random.getrandbits(len(system.rules)))
            walk = Walk(system, logic.start.over(anyhow).on, free, random)
            moving = walk.lasting_movers(_STEPS_PER_GENE)
            for gene in set_bits(genes):
                on = walk.state >> gene & 1
                ending = OSCILLATES if moving >> gene & 1 else ON if on else OFF
                sample.on[gene] += on
                sample.seen[gene] |= ending
                sample.at_rest[gene] |= 0 if moving else ending
        return sample


def fates(logic: Percolation, genes: int, effort: Effort = THOROUGH) -> dict[int, Fate]:
    settled, frozen = logic.settled, logic.frozen
    bounds = {g: ON if settled.on >> g & 1 else OFF for g in set_bits(genes & settled.known)}
    bounds |= _explored(logic, _cones(logic, genes & ~settled.known, settled), False, effort)
    sure = mask_of(gene for gene, endings in bounds.items() if endings.bit_count() == 1)
    steady = mask_of(gene for gene, endings in bounds.items() if endings in (OFF, ON))
    cones = _cones(logic, genes & ~sure, frozen)
    sample = Sample.of(logic, (mask_of(cones) | sure) & ~steady, effort.runs)
    exact = {g: ends for g, ends in bounds.items() if sure >> g & 1 or ends == sample.at_rest[g]}
    exact |= _explored(logic, {g: cones[g] for g in cones.keys() - exact}, True, effort)

    def fate(gene: int) -> Fate:
        grounds = logic.grounds(1 << gene, settled if sure >> gene & 1 else frozen)
        endings = exact.get(gene, sample.seen[gene])
        share = float(endings == ON) if endings in (OFF, ON) else sample.on[gene] / effort.runs
        return Fate(endings, grounds, gene in exact or not endings, share)

    return {gene: fate(gene) for gene in set_bits(genes)}


def _cones(logic: Percolation, genes: int, cube: Cube) -> dict[int, int]:
    """What lies upstream of each gene, for those with only known rules there."""
    cones = {gene: logic.upstream(1 << gene, cube) for gene in set_bits(genes)}
    return {gene: cone for gene, cone in cones.items() if not cone & logic.system.ruleless}


def _explored(
    logic: Percolation, cones: dict[int, int], from_start: bool, effort: Effort
) -> dict[int, int]:
    """The endings of as many of these genes as the effort allows.

    All are tried together, and then each strongly connected part with what lies above it.
    """
    system, found = logic.system, dict[int, int]()
    limit, whole, too_large = system.work + effort.work, 0, list[int]()
    for cone in cones.values():
        whole |= cone
    for part in [whole, *sorted(set(cones.values()), key=lambda cone: (cone.bit_count(), cone))]:
        if system.work > limit or len(found) == len(cones):
            break
        if any(part & large == large for large in too_large):
            continue
        too_large.append(part)
        with suppress(MemoryError):
            endings = defaultdict[int, int](int)
            for gene, ending in _endings(logic, part, from_start, effort.work // _ATTEMPTS):
                endings[gene] |= ending
            found |= {gene: endings[gene] for gene in endings.keys() & cones}
            too_large.pop()
    return found


def _endings(
    logic: Percolation, part: int, from_start: bool, work: int
) -> Iterator[tuple[int, int]]:
    system, settled = logic.system, logic.settled
    states = system.manager.true()
    if from_start:
        early = Space(system, part, logic.frozen, work)
        states = early.after(early.states(logic.start)) & early.states(settled)
    return Space(system, part & ~settled.known, settled, work).endings(states)
