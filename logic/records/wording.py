"""What audits and certificates say, in words.

From `CANNOT_EXCLUDE` down, the sentences stand on stored certificates and `verify` checks them, so
they must never change.
"""

from collections.abc import Iterator

from ableloop.logic.records.claims import Audit
from ableloop.logic.records.faults import ErrorRates

MEANINGS: dict[Audit, str] = {
    "swap-one": "no other rule fits if one regulator is exchanged for another gene",
    "add-one": "no other rule fits if one more regulator is allowed",
    "stability": "right in 12 fresh wells, or through two rounds",
    "confirmation": "the rule was right on states that were chosen after it",
    "hidden-regulators": "little risk that several regulators are missing",
    "every-state": "every state was observed",
    "variation": "no more errors than the bench's rates explain",
    "rivals": "no other rule fits the noisy data nearly as well",
    "strays": "each unexpected read-out was repeated and outvoted",
    "read-out": "its reporter was lately seen both off and on",
    "random-states": "right on enough random states",
}
"""What each audit shows, once it is passed."""

PURPOSES: dict[Audit, str] = {
    "swap-one": "rule out a mistaken regulator",
    "add-one": "rule out one more regulator",
    "stability": "show that the rule has stopped changing",
    "confirmation": "test the rule on new states",
    "hidden-regulators": "rule out missing regulators that act only together",
    "every-state": "cover every state",
    "variation": "measure how often it is misread",
    "rivals": "exclude another rule that fits nearly as well",
    "strays": "repeat a read-out that goes against the rule",
    "read-out": "show that it can read both off and on",
    "random-states": "test the rule on random states",
}
"""What wells are needed for, until each audit is passed. Each follows the words "wells to"."""

CANNOT_EXCLUDE = {
    "default": "Two or more further regulators that matter only together, "
    "and regulators that are not among the campaign's genes.",
    "steady": "Memory: from a start that was never tried, the gene may stay at the other value. "
    "How fast or in what order genes change. Two or more further regulators that matter only "
    "together, and regulators that are not among the campaign's genes.",
    "paper": "One or more further regulators, whether or not among the campaign's genes.",
}

ENDPOINTS = "Some observations were read at rest, where every free gene equals its rule."
TIME_SERIES = "Consecutive points of a time series are one update apart, as the user declared."
MONOTONE = "The true rule is monotone: each regulator only ever activates, or only ever inhibits."


def assumed(rates: ErrorRates, stated: bool, steady: bool) -> Iterator[str]:
    """The observation model: how the system moves, and how it is set and read."""
    if steady:
        yield "Each observation was read at rest, where every free gene equals its Boolean rule."
    elif rates.lag:
        yield (
            "In each observation, each gene of a deterministic Boolean network takes its rule's "
            f"value or, with probability {rates.lag:g}, keeps its own."
        )
    else:
        yield "Each observation is one synchronous update of a deterministic Boolean network."
    if not rates.noise:
        yield "Starting states and read-outs are exact."
        return
    starts = "Starting states are exact."
    if rates.really_on:
        starts = f"A gene that is set off is on with probability {rates.really_on:g}."
    chance = f"each with probability {rates.noise:g}"
    if rates.false_on != rates.false_off:
        chance = (
            f"off to on with probability {rates.false_on:g}, on to off with {rates.false_off:g}"
        )
    source = "as stated" if stated else "an upper estimate from repeats and from the rules' errors"
    yield f"{starts} Read-outs are flipped independently, {chance} ({source})."
