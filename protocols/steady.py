"""The protocol for endpoints: at rest every free gene equals its rule, whatever the timing."""

from collections.abc import Iterator
from itertools import chain, islice

from ableloop.protocols.audits.trial import Stability, TwoRounds
from ableloop.protocols.base import Protocol
from ableloop.protocols.benches.base import Bench, Planned
from ableloop.protocols.benches.settled import SettledBench
from ableloop.protocols.default import Default
from ableloop.protocols.planning.disagreement import disputed_holds
from ableloop.protocols.planning.endpoints import aims_of, covering_round
from ableloop.protocols.planning.plates import whole_plates
from ableloop.protocols.planning.queries import for_unread_genes, screen
from ableloop.protocols.planning.repeats import for_the_estimate, repeated
from ableloop.protocols.planning.rounds import room
from ableloop.protocols.situation import Situation

_ROUND = 24  # two rows of a plate. Fewer would save few wells, and cost more days
_GROWTH = 6  # later rounds add a sixth to the data
_DRAWN = 2  # random experiments in each round, on which the bound that needs no prior rests
_DISPUTED = 0.75  # of a round, while there is an ensemble
_PLATE, _SURVEY = 96, 384  # wells in a round of random holds, and in all if there is no budget


class Steady(Protocol):
    name = "steady"
    audits = tuple(TwoRounds if audit is Stability else audit for audit in Default.audits)
    """At rest many wells end alike, so one round of them shows too little."""

    def bench(self, situation: Situation) -> Bench:
        return SettledBench(situation, situation.rng("round", situation.rounds))

    def plan(self, situation: Situation) -> Iterator[Planned]:
        twice = _asks_twice(situation)
        for planned in super().plan(situation):
            yield planned
            if twice and not (planned.choice.record or planned.repeat):
                yield planned._replace(random=False)

    def survey(self, situation: Situation) -> Iterator[Planned]:
        """Random holds, for a fit of levels."""
        within = situation.design.budget is not None or situation.spent < _SURVEY
        size = (situation.design.round_size or _PLATE) // situation.design.replicates
        return islice(screen(self.bench(situation), "Random holds, to fit levels"), size * within)

    def first_size(self, situation: Situation) -> int:
        return _ROUND

    def first_round(self, situation: Situation, bench: Bench) -> Iterator[Planned]:
        assert isinstance(bench, SettledBench)
        resting = [
            Planned(c, "Where the system settles by itself") for c in [bench.unperturbed()] if c
        ]
        size = situation.design.first_round or _ROUND
        tests = self._aimed(situation, bench, size) if situation.evidence.hypotheses else ()
        return chain(resting, tests, screen(bench, "Random holds, for a first look"))

    def later_round(self, situation: Situation, bench: Bench) -> Iterator[Planned]:
        assert isinstance(bench, SettledBench)
        if (allowance := situation.design.allowance) and situation.spent >= allowance:
            return
        copies = 1 + _asks_twice(situation)
        size = situation.design.round_size or max(_ROUND, situation.spent // _GROWTH // copies)
        wells = copies * situation.design.replicates
        size = whole_plates(situation.design, size * wells) // wells
        size = max(1, min(size, room(situation) // copies // situation.design.replicates))
        planned = list(self._aimed(situation, bench, size)) or list(
            for_unread_genes(situation, bench)
        )
        if planned:
            yield from repeated(situation, bench, for_the_estimate(situation))
        yield from planned

    def _aimed(self, situation: Situation, bench: SettledBench, size: int) -> Iterator[Planned]:
        aims = [
            aims_of(self.review(situation, gene))
            for gene, found in enumerate(situation.findings)
            if found.unsettled and found.table and gene not in situation.silent
        ]
        repeats = [repeat for one in aims for repeat in one.wants.repeats]
        planned = list(islice(repeated(situation, bench, repeats), size // 4))
        planned += islice(disputed_holds(bench), _disputed(situation, size - len(planned)))
        drawn = _DRAWN * (situation.rounds > 0 and size > 4 * _DRAWN)
        if situation.design.max_wrong_share:
            drawn = max((one.wants.random_states for one in aims), default=0)
        planned += covering_round(bench, aims, size - len(planned) - min(drawn, size // 2))
        unique = [one.wants for one in aims if not len(one.cells.owner)]
        fresh = max((max(w.fresh_states, w.random_states) for w in unique), default=0)
        drawn = max(
            drawn * bool(planned), min(fresh, size - len(planned)) - len(bench.waiting.names)
        )
        yield from planned
        for choice in filter(None, (bench.drawn() for _ in range(drawn))):
            yield Planned(choice, "Random holds, to bound how often the rules are wrong", True)


def _disputed(situation: Situation, size: int) -> int:
    """With a prior, few wells pin whole models down, long before they could certify a rule."""
    return int(size * _DISPUTED) * bool(situation.design.prior)


def _asks_twice(situation: Situation) -> bool:
    """Where misreading is common, each experiment needs a replicate to confirm its state."""
    return situation.evidence.model.confirmed and situation.design.replicates == 1
