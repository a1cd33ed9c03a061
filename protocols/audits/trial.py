"""How a rule fared on states that were chosen after it was fixed."""

import numpy as np

from ableloop.inference.audits.cells import row_shortfalls
from ableloop.inference.audits.random_states import Sample
from ableloop.inference.evidence.columns import flags_of
from ableloop.inference.kernels import Counts
from ableloop.logic.records.observations import UNKNOWN
from ableloop.protocols.audits.base import Audit, Wants, remembered
from ableloop.protocols.audits.errors import outvoting
from ableloop.protocols.situation import PATIENCE

_STABLE_ROUNDS = 2  # as in Algorithm 1 of Phua and Ten
_STABLE_WELLS = 12  # a plate's row, so that one small round is enough
_CONFIRMING_STATES = 8  # a rule that is wrong in a third of its states fails 19 times in 20
_USUAL_RANDOM_STATES = 6  # they cost a few wells in a hundred, and give a bound of 40%


class _Trial(Audit):
    @remembered
    def later(self) -> Counts:
        """The observations since the rule was fixed that agree with it."""
        agrees = self.evidence.votes(self.gene, self.rule) > 0
        return np.flatnonzero(agrees & (self.situation.layout.rounds > self.finding.since_round))

    @remembered
    def distinct(self) -> Counts:
        later = self.later()
        return later[
            np.sort(np.unique(self.evidence.observations.experiments[later], return_index=True)[1])
        ]

    @remembered
    def exhausted(self) -> bool:
        """Whether a recorded table is used up and held every state, which leaves none to try."""
        if self.situation.recorded is None or len(self.situation.recorded) or self.evidence.at_rest:
            return False
        seen = self.evidence.observations
        whole = (seen.before != UNKNOWN).all(axis=1) & (seen.after[:, self.gene] != UNKNOWN)
        return bool(len(set(self.evidence.states[whole].tolist())) == 2**self.situation.genes)

    @property
    def hopeless(self) -> bool:
        """Whether the gene has gone unread too often for more fresh states to be worth a try."""
        *_, fruitless, rounds = self.situation.outstanding
        misses = (fruitless.after[rounds > self.finding.since_round, self.gene] == 1).sum()
        return bool(misses >= PATIENCE * (1 + len(self.distinct())))


class TwoRounds(_Trial):
    """Stability as the paper has it."""

    name = "stability"

    @property
    def passed(self) -> bool:
        rounds = set(self.situation.layout.rounds[self.later()].tolist())
        return self.exhausted() or len(rounds) >= _STABLE_ROUNDS

    def wants(self) -> Wants:
        return Wants(fresh_states=int(not (self.passed or self.hopeless)))


class Stability(TwoRounds):
    """A round costs days, so enough fresh wells do as well as a second round."""

    @property
    def passed(self) -> bool:
        return len(self.later()) >= _STABLE_WELLS or super().passed

    def wants(self) -> Wants:
        short = _STABLE_WELLS - len(self.later())
        return Wants(fresh_states=0 if self.passed or self.hopeless else short)


class Confirmation(_Trial):
    name = "confirmation"

    @remembered
    def _examples(self) -> dict[int, int]:
        """For each output that a fresh state has confirmed, the first such observation."""
        distinct = self.distinct()[::-1]
        values = self.evidence.observations.after[distinct, self.gene]
        return dict(zip(values.tolist(), distinct.tolist(), strict=True))

    def confirmations(self) -> list[int]:
        return sorted({*self._examples().values(), *self.distinct()[: self._wanted].tolist()})

    @property
    def _wanted(self) -> int:
        genes = self.situation.genes  # few genes allow few experiments
        return int(min(_CONFIRMING_STATES, genes if self.evidence.at_rest else 2**genes))

    @remembered
    def _rows_short(self) -> Counts:
        """Each row is seen twice, or once if prior knowledge agrees, and each output afresh."""
        times = 1 if self.evidence.belief(self.gene, self.rule) else 2
        short = row_shortfalls(self.evidence, self.gene, self.rule, times)
        outputs = flags_of(self.rule.table, len(short))
        for value in set(outputs.tolist()) - self._examples().keys():
            if not short[outputs == value].any():
                short[np.argmax(outputs == value)] = 1
        return short

    @property
    def passed(self) -> bool:
        enough = len(self.distinct()) >= self._wanted and not self._rows_short().any()
        return enough or self.exhausted()

    def wants(self) -> Wants:
        states = 0 if self.hopeless else max(0, self._wanted - len(self.distinct()))
        return Wants(rows=self._rows_short(), fresh_states=states)


class RandomStates(_Trial):
    """Every certificate states this bound. It is a condition only if `max_wrong_share` is set."""

    name = "random-states"
    listed = False

    @remembered
    def sample(self) -> Sample:
        later = self.situation.layout.rounds > self.finding.since_round
        return Sample(self.evidence, self.gene, self.rule, self.situation.drawn & later)

    @property
    def usual_shortfall(self) -> int:
        return max(0, _USUAL_RANDOM_STATES - self.sample().size)

    @property
    def passed(self) -> bool:
        limit = self.situation.design.max_wrong_share
        return limit is None or self.sample().bound <= limit

    def wants(self) -> Wants:
        if self.hopeless:
            return Wants()
        found = self.finding
        lasted = found.status == "unique" and found.since_round < self.situation.rounds
        if (limit := self.situation.design.max_wrong_share) is None or self.passed or not lasted:
            return Wants(random_states=self.usual_shortfall)  # more would be wasted if it changed
        repeats = tuple(outvoting(self, stray) for stray in self.sample().misses)
        short = self.sample().wells_short(limit)
        return Wants(repeats=repeats, random_states=short if short > 1 or not repeats else 0)

    def remedy(self) -> str:
        return "Too few random states can be had for `max_wrong_share`. Raise it."
