"""Wells whose read-outs have nothing to do with what was set: bad plates, edges and mix-ups.

Setting a true result aside could hide the one well that refutes a rule. So the bars are high, and
a single well goes only once a repeat of its state has come out otherwise.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.evidence.columns import flags_of
from ableloop.inference.evidence.statistics import surprise
from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.evidence.weights import read_weights
from ableloop.inference.kernels import Counts, Floats
from ableloop.logic.records.faults import Diagnosis, Fault
from ableloop.logic.records.observations import UNKNOWN, Values
from ableloop.logic.records.report import some
from ableloop.logic.rule import Rule

Flags = NDArray[np.bool_]
Rules = Sequence[Rule | None]

_ODD, _SUSPECT, _BAD_WELL, _BAD_PLATE = 5.0, 7.0, 10.0, 20.0
"""In nats. Of sound wells, one in 600 is odd, one in 5,000 suspect and one in 100,000 bad."""
_UNLIKELY = 0.25  # a read-out with a higher chance is nothing against a well
_LEAST_WELLS = 3  # fewer are judged one by one
_MANY = 0.3  # of a plate's wells; were they sound, so many would never be outvoted
_REPEATABLE = 0.33  # the share of repeats that differ where a fifth of read-outs are flipped
_REGULATOR_BITS = 6.5  # what a regulator costs a rule, and so what it can gain by fitting errors
_EDGE_Z = 4.0  # by chance, once in 30,000 tests
_SILENT = 0.12
"""A plate with no more than this share of read-outs on shows only the noise of a dead one."""
_TRUSTED = 0.15
"""A rule that may be wrong in more than this share of states says little about a well."""
_UNDO = "If nothing was wrong with them, undo this with `ableloop restore`."


class Layout(NamedTuple):
    """For each observation. Those that nobody asked for have round 0, and no plate."""

    rounds: Counts
    plates: NDArray[np.str_]
    wells: NDArray[np.str_]
    on_edge: Flags
    vouched: Flags
    """Whether a user has restored it, so that it is never set aside again."""


class WellCheck:
    def __init__(self, evidence: Evidence, layout: Layout, rules: Rules) -> None:
        self._evidence, self._layout, self._rules = evidence, layout, rules
        self._after = evidence.observations.after
        self._read = self._after != UNKNOWN
        self._open = (layout.plates != "") & ~layout.vouched & self._read.any(axis=1)

    def fault(self, refit: Callable[[Flags], Rules]) -> Diagnosis | None:
        """The most obvious fault, if any. `refit` fits rules to a subset of the wells."""
        return next(self._faults(refit), None)

    def _faults(self, refit: Callable[[Flags], Rules]) -> Iterator[Diagnosis]:
        names = dict.fromkeys(self._layout.plates[self._open].tolist())
        plates = {name: self._open & (self._layout.plates == name) for name in names}
        plates = {name: wells for name, wells in plates.items() if wells.sum() >= _LEAST_WELLS}
        for name, wells in plates.items():
            if self._is_dead(wells, refit):
                cause = f"Plate {name} reads off almost everywhere: its cells or its stain failed."
                yield self._diagnosis("bad-plate", wells, cause)
        if self._edges_read_off():
            yield self.edge_effect()
        if self._evidence.at_rest:  # any state at rest fits the rules, whichever well it is in
            return
        suspicions, outvoted = self._scores(np.ones(len(self._after), bool))[0], self._outvoted()
        crowded = np.zeros_like(outvoted)
        for name, wells in plates.items():
            refuted = outvoted[wells].sum() >= max(_LEAST_WELLS, _MANY * wells.sum())
            mixed = refuted or (suspicions[wells].sum() > 0 and self._is_mixed_up(wells))
            if mixed and self._are_repeatable(~wells):
                yield self._diagnosis("bad-plate", wells, f"Plate {name} {self._mix_up(wells)}.")
            if self.suspects[wells].sum() > _LEAST_WELLS:  # it may yet prove bad as a whole
                crowded |= wells
        sparse = self._outvoted(_ODD) & ~crowded
        if (wells := self._misplaced(sparse)).any() and self._are_repeatable(~wells):
            named = some(self._evidence.observations.named(wells))
            cause = f"The read-outs of {named} fit neither the rules nor repeats of those wells."
            yield self._diagnosis("bad-wells", wells, f"{cause} They seem to be swapped.")

    def edge_effect(self) -> Diagnosis:
        cause = "Wells at the edge of a plate read off far more often than the others."
        remedy = "Later plates leave the edge empty."
        return self._diagnosis(
            "edge-effect", self._open & self._layout.on_edge, f"{cause} {remedy}"
        )

    def shared_errors(self) -> dict[int, list[int]]:
        """The genes that err together, on plate after plate, each with the wells in which it did.

        Failed knock-downs do that too, and the rates already allow for them.
        """
        if self._evidence.model.usual.really_on or self.suspects.sum() <= _LEAST_WELLS:
            return {}
        wells = self._outvoted(_SUSPECT)
        if wells.sum() <= _LEAST_WELLS or len(set(self._layout.plates[wells])) < 2:
            return {}
        inside, outside = (self._errors[among].sum(axis=0) for among in (wells, ~wells))
        rate = (outside + 1) / (self._read[~wells].sum(axis=0) + 2)
        genes = (inside > 1) & (surprise(inside, self._read[wells].sum(axis=0), rate) > _SUSPECT)
        if 4 * genes.sum() >= len(genes):  # it acts on many genes, so no error there is chance
            genes = inside > 0
        return {
            gene: np.flatnonzero(wells & self._errors[:, gene]).tolist()
            for gene in np.flatnonzero(genes).tolist()
        }

    @cached_property
    def suspects(self) -> Flags:
        """The wells with so many errors that they should be repeated."""
        odd = self._surprise(self._errors) > _SUSPECT
        return np.asarray(self._open & odd & (not self._evidence.at_rest))

    @cached_property
    def _errors(self) -> Flags:
        return self._unlikely(self._after, self._chances[0])

    def _surprise(self, errors: Flags) -> Floats:
        """Of each well's errors. Genes that should read off and on err at different rates."""
        found = np.zeros(len(errors))
        for chances in self._chances[0], 1 - self._chances[0]:
            judged = chances < _UNLIKELY
            count, expected = judged.sum(axis=1), np.where(judged, chances, 0).sum(axis=1)
            found += surprise((errors & judged).sum(axis=1), count, expected / np.maximum(count, 1))
        return found

    def _outvoted(self, bar: float = _BAD_WELL) -> Flags:
        """The wells with too many errors that at least two repeats of the well do not have."""
        errors, states = np.zeros_like(self._errors), self._evidence.states
        for at in np.flatnonzero(self._open & (self._surprise(self._errors) > bar)):
            others = (states == states[at]) & (np.arange(len(states)) != at)
            shared, reads = self._errors[others].sum(axis=0), self._read[others].sum(axis=0)
            errors[at] = self._errors[at] & (reads - 2 * shared >= 2)
        return np.asarray(self._surprise(errors) > bar)

    @cached_property
    def _chances(self) -> Floats:
        """Shape (2, wells, genes): the chance to read on if the rule is right, and if not."""
        chances = np.full((2, *self._after.shape), np.nan)
        for gene, rule in enumerate(self._rules):
            if rule and rule.width:
                rows, weights = (
                    self._evidence.rows(gene, rule.regulators),
                    self._evidence.weights(gene, rule),
                )
                at, outputs = (
                    (self._evidence.classes(gene), rows),
                    flags_of(rule.table, 1 << rule.width),
                )
                against = np.array([weights.miss[at], weights.catch[at]])
                chances[:, rows >= 0, gene] = abs(outputs[rows] - against)[:, rows >= 0]
        return chances

    def _scores(self, known: Flags) -> tuple[Floats, Flags]:
        """For each well, the nats by which chance explains it better than the rules do.

        Each rule is trusted as far as the `known` wells bear it out.
        """
        right, wrong = self._chances
        predicted, on = ~np.isnan(right), self._after == 1
        reads = predicted[known].sum(axis=0)
        errors = (abs(on - right) > 0.5)[known].sum(axis=0)
        expected = np.nansum(np.minimum(right, 1 - right)[known], axis=0)
        bits = min(read_weights(self._evidence.model.usual).min(), _REGULATOR_BITS)
        widths = np.array([1 + rule.width if rule else 0 for rule in self._rules])
        fitted = widths * _REGULATOR_BITS / bits  # the errors that each rule may have hidden
        doubt = (np.maximum(errors - expected, 0) + fitted) / (reads + 2 * fitted + 1)
        by_rule = right + np.minimum(doubt, 0.5) * (wrong - right)
        by_chance = ((on & predicted)[known].sum(axis=0) + 1) / (reads + 2)
        scores = np.nan_to_num(np.log(abs(~on - by_chance) / abs(~on - by_rule)))
        trusted = (doubt < _TRUSTED) & (reads > 0)
        return scores[:, trusted].sum(axis=1), trusted

    def _misplaced(self, outvoted: Flags) -> Flags:
        """Pairs of wells on one plate, of which each reads as the other should have.

        Errors in several genes at once can also be real, as when one regulator of them all varies.
        """
        found = np.zeros_like(outvoted)
        for at in np.flatnonzero(outvoted):
            plate = np.flatnonzero(self._layout.plates == self._layout.plates[at])
            misfits = self._unlikely(self._after[at], self._chances[0][plate]).sum(axis=1)
            other = plate[misfits.argmin()]
            back = self._unlikely(self._after[other], self._chances[0][at]).sum()
            swapped = (
                3 * misfits.min() <= self._errors[at].sum() and 2 * back < self._errors[other].sum()
            )
            found[[at, other]] |= (
                swapped and self._surprise(self._errors)[[at, other]].sum() > 2 * _ODD
            )
        return np.asarray(found & self._open)

    @staticmethod
    def _unlikely(reads: Values, chances: Floats) -> Flags:
        return np.asarray((abs((reads == 0) - chances) < _UNLIKELY) & (reads != UNKNOWN))

    def _are_repeatable(self, wells: Flags) -> bool:
        """Whether repeats mostly agree. If they do not, single wells cannot be blamed."""
        compared, unequal = self._evidence.observations.subset(wells).discord()
        return bool(unequal.sum() <= _REPEATABLE * compared.sum())

    def _is_mixed_up(self, wells: Flags) -> bool:
        scores, trusted = self._scores(~wells)
        most = (scores[wells] > 0).mean() > 0.5 and 2 * trusted.sum() >= len(trusted)
        return bool(most and scores[wells].sum() > _BAD_PLATE)

    def _mix_up(self, wells: Flags) -> str:
        order = np.flatnonzero(wells)[np.argsort(self._layout.wells[wells])]
        expected, on = self._chances[0][order], self._after[order] == 1
        straight, turned = (np.nanmean(abs(reads - expected)) for reads in (on, on[::-1]))
        if turned < straight / 2:
            return "fits the rules only when read back to front: it was probably turned round"
        return "does not fit the rules that the other plates show: its wells may be shuffled"

    def _is_dead(self, wells: Flags, refit: Callable[[Flags], Rules]) -> bool:
        """Rules that were fitted to a dead plate would explain it, so they are fitted to the lively
        ones. A silent well on one of those shows a gene that turns the others off.
        """
        if self._lively[wells].any() or self._lively.sum() < _LEAST_WELLS * 2:
            return False
        expected = WellCheck(self._evidence, self._layout, refit(self._lively))._chances[0][wells]
        missed = (expected > 0.5) & (self._after[wells] != 1)
        return bool(missed.sum() > max(_BAD_PLATE / 2, 0.7 * (expected > 0.5).sum()))

    @cached_property
    def _lively(self) -> Flags:
        """The wells of the plates that are not silent."""
        plates = np.unique(self._layout.plates, return_inverse=True)[1]
        on, read = (np.bincount(plates, x.sum(axis=1)) for x in (self._after == 1, self._read))
        return np.asarray((on > _SILENT * read)[plates] & self._read.any(axis=1))

    def _edges_read_off(self) -> bool:
        """Positions are drawn at random, so Mann and Whitney's test needs no rules."""
        shares = (self._after == 1).sum(axis=1) / np.maximum(self._read.sum(axis=1), 1)
        edge, inner = (
            shares[self._open & (self._layout.on_edge == side)] for side in (True, False)
        )
        if not (pairs := len(edge) * len(inner)) or edge.mean() > 0.8 * inner.mean():
            return False
        ranks = sum(np.searchsorted(np.sort(inner), edge, side) for side in ("left", "right"))
        z = (pairs - np.sum(ranks)) / np.sqrt(pairs * (len(edge) + len(inner) + 1) / 3)
        return bool(z > _EDGE_Z)

    def _diagnosis(self, kind: Fault, wells: Flags, cause: str) -> Diagnosis:
        ids = self._evidence.observations.named(wells)
        return Diagnosis(
            kind=kind,
            wells=ids,
            message=f"{cause} These wells are set aside, and no longer count. {_UNDO}",
        )
