"""Paced rounds: what to ask next, and how much of it before the rules are fitted again."""

from collections.abc import Iterator
from itertools import chain, islice
from math import isqrt
from typing import NamedTuple

import numpy as np

from ableloop.inference.audits.cells import swap_one_rivals
from ableloop.inference.evidence.columns import row_contexts
from ableloop.protocols.benches.free import Bench, Choice, FreeBench
from ableloop.protocols.benches.limited import LimitedBench
from ableloop.protocols.benches.recorded import RecordedBench
from ableloop.protocols.confirmation import trial
from ableloop.protocols.planning import repeats
from ableloop.protocols.planning.demands import Demands, any_state
from ableloop.protocols.planning.priorities import Needs
from ableloop.protocols.procedures import PROCEDURES
from ableloop.protocols.situation import PATIENCE, Situation

_SMALL_ROUND = 12
_GROWTH = 6
_SETTLED_GROWTH = 2
_TRUSTED_SHARE = 0.5


class Planned(NamedTuple):
    choice: Choice
    why: str


def plan(situation: Situation) -> Iterator[Planned]:
    """The next round's experiments, the most useful first. None if nothing would help."""
    design, rng = situation.design, situation.rng("round", situation.rounds)
    procedure = PROCEDURES[design.protocol]
    bench = bench_for(situation, rng)
    first = _extremes(situation, bench) if procedure.packed else iter(())
    if not len(situation.evidence.observations) and not situation.rounds:
        size = max(procedure.first_round, 2 * _small_round(situation) * situation.large)
        return islice(chain(first, _screen(bench)), design.first_round or size)
    queries = (_packed if procedure.packed else _one_row_each)(situation, bench, rng)
    queries = _with_repeats(situation, bench, rng, chain(first, queries))
    return islice(queries, design.round_size or procedure.round_size)


def _extremes(situation: Situation, bench: Bench) -> Iterator[Planned]:
    """An AND or OR whose regulators all have one sign shows in these two states, however wide."""
    genes = situation.genes
    tried = situation.evidence.observations.before, situation.fruitless.before, situation.barred
    for value, word in enumerate(("off", "on")):
        fresh = not any((states == value).all(axis=1).any() for states in tried)
        if fresh and (choice := bench.within(value * genes + np.arange(genes))):
            yield Planned(choice, f"Every gene {word}, which shows wide rules")


def bench_for(situation: Situation, rng: np.random.Generator) -> Bench:
    if situation.recorded is not None:
        return RecordedBench(situation, rng)
    return (LimitedBench if situation.design.conditions else FreeBench)(situation, rng)


def _with_repeats(
    situation: Situation, bench: Bench, rng: np.random.Generator, queries: Iterator[Planned]
) -> Iterator[Planned]:
    """Repeats come early, so that a small round has room for them, but never make a round alone."""
    if (first := next(queries, None)) is None:
        return
    names = situation.design.genes
    reasons = dict.fromkeys(repeats.for_the_estimate(situation, rng), "to measure the noise")
    reasons |= {at: f"whose {names[gene]} is in doubt" for gene, at in repeats.in_doubt(situation)}
    for at, reason in reasons.items():
        if choice := bench.again(at):
            yield Planned(choice, f"Repeats {situation.evidence.observations.ids[at]}, {reason}")
    yield first
    yield from queries


def _screen(bench: Bench, why: str = "A random state, for a first look") -> Iterator[Planned]:
    while (choice := bench.any()) is not None:
        yield Planned(choice, why)


def _unread(situation: Situation, bench: Bench) -> Iterator[Planned]:
    """Keep trying, for a while, for genes that have no rule: unread, or beyond the proposer."""
    waits = [
        situation.rounds - found.since_round
        for found in situation.findings
        if found.unsettled and found.table is None
    ]
    if min(waits, default=PATIENCE) < PATIENCE:
        tries = PATIENCE - len(situation.fruitless) - len(situation.pending)
        yield from islice(_screen(bench), max(0, min(tries, _SMALL_ROUND)))


def _packed(situation: Situation, bench: Bench, rng: np.random.Generator) -> Iterator[Planned]:
    """The default protocol: every query serves all genes, until the needs or the round run out."""
    needs = Needs(situation, bench)
    for state in situation.pending:
        needs.strike(state)
    least, most = _round_size(situation, needs)
    for count in range(most):
        rows, risks = needs.distances()
        if count >= least and not rows.any() and not risks.any():
            if not count:
                yield from _unread(situation, bench)
            return
        weights = needs.weights(rows, risks)
        if (best := bench.best(needs.ledger, weights) or bench.any()) is None:
            return
        yield Planned(best, needs.purpose(weights * needs.strike(best.state)))


def _small_round(situation: Situation) -> int:
    return max(_SMALL_ROUND, isqrt(situation.genes))


def _round_size(situation: Situation, needs: Needs) -> tuple[int, int]:
    """The least and the most to ask.

    Queries aimed at a wrong rule are largely wasted, so rounds stay small while rules change. They
    grow with the data, and with the needs of rules that have lasted.
    """
    seen = len(situation.evidence.observations)
    trials = [record for record in needs.trials if not record.hopeless]
    rounds = max((record.rounds_short for record in trials), default=0)
    states = max((record.states_short for record in trials), default=0)
    least = max(min(rounds, 1), -(-states // max(rounds, 1))) - len(situation.pending)
    rows, risks = needs.distances()
    lasted = [
        g for g, found in enumerate(situation.findings) if found.since_round < situation.rounds
    ]
    growth = _GROWTH if len(lasted) < situation.genes else _SETTLED_GROWTH
    most = max(
        _small_round(situation), seen // growth, int(_TRUSTED_SHARE * rows[lasted].max(initial=0))
    )
    if rounds > 1 and (distance := max(rows.max(), risks.max())) < most:
        most = max(least, 1, int(0.6 * distance))  # leave some for the round that must follow
    return least, most


def _one_row_each(
    situation: Situation, bench: Bench, rng: np.random.Generator
) -> Iterator[Planned]:
    """The paper's protocol: a query for each missing row in the pool, its other genes random."""
    genes, names = situation.genes, situation.design.genes
    pool = []
    for gene, found in enumerate(situation.findings):
        if not found.unsettled or not (rule := found.rule):
            continue
        contexts = row_contexts(rule, np.array(found.missing_rows, np.int64), genes)
        why = f"Fills in the truth table of {names[gene]}"
        if "swap-one" in found.awaiting:
            _, added, row, value = swap_one_rivals(situation.evidence, gene, rule)[0]
            contexts = np.c_[row_contexts(rule, np.array([row]), genes), value * genes + added]
            why = f"Decides between rival rules for {names[gene]}"
        demands = bench.attainable(Demands.of(gene, contexts, any_state(contexts, genes)))
        pool += [(context, why) for context in contexts[demands.want.any(axis=1)]]
    asked = False
    for at in rng.permutation(len(pool)):
        context, why = pool[at]
        expected = (situation.pending[:, context % genes] == context // genes).all(axis=1).any()
        if not expected and (choice := bench.within(context)) is not None:
            asked = True
            yield Planned(choice, why)
    if not asked and not len(situation.pending):
        yield from _unread(situation, bench)
        if any(
            not trial(situation, gene, rule, found.since_round).hopeless
            for gene, found in enumerate(situation.findings)
            if "stability" in found.awaiting and (rule := found.rule)
        ):
            yield from islice(_screen(bench, "Confirms the rules on a fresh state"), _SMALL_ROUND)
