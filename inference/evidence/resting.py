"""Errors at rest, where the regulators are read as well, and can be misread as well.

A misread regulator puts a well in a row that it never was in, and rare rows would seem observed.
So where errors are common, a read-out counts as a regulator's value only if a replicate agrees.
"""

from dataclasses import replace

import numpy as np

from ableloop.inference.evidence.repeats import flip_rate
from ableloop.inference.evidence.statistics import upper_limit
from ableloop.logic.records.faults import CONFIRMED_FROM
from ableloop.logic.records.observations import UNKNOWN, Observations

_ENOUGH = 60  # read-outs, among which a rate of 5% has shown itself 19 times in 20
_NO_CONTROL = 0.4
"""A held gene that reads otherwise this often is not misread: its drug leaves its level alone."""


def misreading(seen: Observations) -> tuple[float, bool, int]:
    """An upper limit on the rate of flips, whether they are common, and the read-outs behind that.

    A gene that is held or given has a known value, so it is a control. Repeats are a poor second,
    since a system with several steady states does not repeat itself.
    """
    assert seen.rest is not None
    known = seen.rest.set_by_lab & (seen.rest.reads != UNKNOWN)
    reads, errors = known.sum(axis=0), (known & (seen.rest.reads != seen.before)).sum(axis=0)
    sound = (errors <= _NO_CONTROL * reads) | (reads < 4)
    if (total := int(reads[sound].sum())) >= _ENOUGH:
        count = int(errors[sound].sum())
        return upper_limit(count, total), count >= max(3, CONFIRMED_FROM * total), total
    compared, unequal = seen.discord()
    typical = np.argsort(unequal / np.maximum(compared, 1))[: -(-2 * len(compared) // 3)]
    count, total = int(unequal[typical].sum()), int(compared[typical].sum())
    return flip_rate(count, total), count >= max(3, 2 * CONFIRMED_FROM * total), total


def needs_confirming(seen: Observations, noise: float | str, at_rest: bool) -> bool:
    if not noise or not (at_rest or seen.rest):
        return False
    stated = not isinstance(noise, str) and noise >= CONFIRMED_FROM
    return stated or (seen.rest is not None and misreading(seen)[1])


def confirmed(seen: Observations) -> Observations:
    """The same, with a regulator unknown unless its experiment's wells favour its value by two."""
    assert seen.rest is not None
    signs = np.where(seen.before == UNKNOWN, 0, 2 * seen.before - 1).astype(np.int32)
    leads = np.zeros_like(signs)
    np.add.at(leads, seen.experiments, signs)
    doubtful = (leads[seen.experiments] * signs < 2) & seen.rest.settled[:, None]
    return replace(seen, before=np.where(doubtful & ~seen.rest.set_by_lab, UNKNOWN, seen.before))
