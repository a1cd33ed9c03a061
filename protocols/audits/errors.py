"""The audits of read-outs that go against a rule. Exact data pass them all at once."""

from collections.abc import Iterator
from math import floor

import numpy as np

from ableloop.inference.audits.strays import Stray, strays
from ableloop.inference.audits.variation import variation
from ableloop.inference.evidence.columns import flags_of
from ableloop.inference.kernels import Counts
from ableloop.inference.search.pool import rescored
from ableloop.logic.monotone import boundary
from ableloop.logic.rule import Rule
from ableloop.protocols.audits.base import Audit, Repeat, Wants, remembered
from ableloop.protocols.audits.one_regulator import AddOne
from ableloop.protocols.planning.demands import tests_between

_RECOUNT = 4  # read-outs a round for a row in doubt: enough to move a test, and cheap if packed
_DEEP = 44
"""Read-outs that show, 99 times in 100, a regulator that acts in one well of ten."""
_MOST_REPEATS = 12  # of one state; even the weakest read-outs have settled it by then
_CLOSE = 9.0  # bits; a rival that is less likely still adds less than the default risk
_RIVALS = 4  # close rivals are few, and each costs a search


def outvoting(audit: Audit, stray: Stray) -> Repeat:
    """The repeats that would outvote a stray. If they bear it out, the rule will change."""
    times = min(max(floor(-stray.lead / stray.gain) + 1, 3 - stray.wells), _MOST_REPEATS // 3)
    why = f"whose {audit.situation.design.genes[audit.gene]} is in doubt"
    return Repeat(stray.observation, max(0, min(times, _MOST_REPEATS - stray.wells)), why)


class Strays(Audit):
    """Unless errors are common, a well against the rule must be repeated and outvoted."""

    name = "strays"
    lapses = True

    @remembered
    def found(self) -> list[Stray]:
        return [] if self.evidence.exact else strays(self.evidence, self.gene, self.rule)

    def _unexpected(self) -> list[Stray]:
        """In a well with many errors, two repeats are needed to tell what became of it."""
        suspects = self.situation.well_check.suspects if self.found() else ()
        return [
            stray
            for stray in self.found()
            if (stray.rare and stray.lead <= 0) or (stray.wells < 3 and suspects[stray.observation])
        ]

    @property
    def passed(self) -> bool:
        return not self._unexpected()

    def wants(self) -> Wants:
        """Until the noise is known, they may all turn out to be usual."""
        timely = self.finding.status == "unique" and self.situation.noise is not None
        doubted = self._unexpected() if timely else ()
        return Wants(repeats=tuple(outvoting(self, stray) for stray in doubted))

    def remedy(self) -> str:
        name = self.evidence.observations.ids[self._unexpected()[0].observation]
        return (
            f"{name} goes against it, and no repeat has outvoted that. Retract it if it is wrong."
        )


class Variation(Audit):
    """The gene errs no more than the rates explain, and not as an unmeasured regulator would."""

    name = "variation"
    listed = False

    @remembered
    def _rows(self) -> Counts:
        rows = _RECOUNT * variation(self.evidence, self.gene, self.rule).rows
        if self.situation.has_hidden_regulator:  # it may have other targets, where it shows less
            reads = self.evidence.tally(self.gene, self.rule.regulators).sum(axis=0)
            edge = flags_of(boundary(self.rule.table, self.rule.width), len(reads))
            rows = np.maximum(rows, (_DEEP - reads) * edge)
        return np.asarray(rows)

    @property
    def passed(self) -> bool:
        return self.situation.noise is not None and not self._rows().any()

    def wants(self) -> Wants:
        """A repeat of a stray shows whether its error is random, or belongs to its state."""
        doubted = []
        if self._rows().any() and self.finding.status == "unique":
            rows = self.evidence.rows(self.gene, self.rule.regulators)
            fresh = (s for s in self.review.audit(Strays).found() if s.wells == 1)
            doubted = [s for s in fresh if self._rows()[rows[s.observation]]]
        repeats = (outvoting(self, stray)._replace(times=1) for stray in doubted[-2:])
        return Wants(rows=self._rows(), repeats=tuple(repeats))

    def remedy(self) -> str:
        unknown = self.situation.noise is None
        return "No state could be repeated to estimate the noise. State it as a number." * unknown


class Rivals(Audit):
    """No rule that reads some of the errors as real fits nearly as well.

    A sample of blind spots seldom draws the few rivals that the data favour, so they are sought.
    """

    name = "rivals"
    listed = False

    @remembered
    def _close(self) -> dict[Rule, float]:
        """Each with the bits by which it is too likely."""
        if self.evidence.exact or not self.review.audit(AddOne).passed:
            return {}
        situation = self.situation
        found = situation.proposer.propose(self.evidence, self.gene, situation.wiring, _RIVALS)
        costs = {rival: cost for cost, rival in rescored(self.evidence, self.gene, found)}
        bar = costs.pop(self.rule, min(costs.values())) + _CLOSE
        return {rival: bar - cost for rival, cost in costs.items() if cost < bar}

    @property
    def passed(self) -> bool:
        return not self._close()

    def wants(self) -> Wants:
        if "rivals" not in self.finding.awaiting:
            return Wants()
        rng = self.situation.rng("rivals", self.gene, self.situation.rounds)
        gain = 2 * self.evidence.gains(self.gene, self.rule).min()  # in its two contexts
        rivals = {rival: float(np.ceil(bits / gain)) for rival, bits in self._close().items()}
        tests = tests_between(self.gene, self.rule, rivals, self.situation.genes, rng)
        return Wants(tests=(tests,), repeats=tuple(self._repeats()))

    def _repeats(self) -> Iterator[Repeat]:
        """Many rivals rest on the same few errors. Near the end, repeats refute them all."""
        if 2 * len(self.situation.certificates) < self.situation.genes or not self._close():
            return
        closest = max(self._close().items(), key=lambda pair: pair[1])[0]
        explained = self.evidence.votes(self.gene, closest) > 0
        for stray in self.review.audit(Strays).found():
            if explained[stray.observation] and stray.wells == 1:
                yield outvoting(self, stray)._replace(times=1)
