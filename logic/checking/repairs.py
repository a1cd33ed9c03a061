"""The smallest changes that make a refuted rule fit: one literal flipped, dropped or added."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from ableloop.logic.checking.trials import Score, Trials
from ableloop.logic.expression import AND, FALSE, NOT, OR, TRUE, XOR, Count, Expression, Program
from ableloop.logic.records.checks import Change

MAX_LITERALS = 100
"""A longer rule has too many edits to try."""


class Edit(NamedTuple):
    change: Change
    gene: int | None
    rule: Expression


def single_edits(trials: Trials, gene: int, rule: Expression) -> Iterator[Edit]:
    if sum(code >= 0 for code in rule.program) <= MAX_LITERALS:
        yield from _flips(rule.program)
        yield from _drops(rule.program)
        yield from _additions(trials, gene, rule)


def best_fitting(
    trials: Trials, gene: int, old: Score, edits: Iterable[Edit]
) -> list[tuple[Edit, Score]]:
    """The edits that fit, and are wrong least often, each with different predictions.

    One must put right half of the rows that noise cannot explain, not just leave them untested.
    """
    excess = old.wrong.bit_count() - trials.noise * old.tested.bit_count()
    fitting: dict[tuple[frozenset[int], Score, int | None], tuple[Edit, Score]] = {}
    for edit in edits:
        new = trials.score(gene, edit.rule)
        mends = 2 * (new.right & old.wrong).bit_count() >= max(excess, 1)
        better = new.wrong.bit_count() < old.wrong.bit_count()
        if mends and better and not trials.refute(gene, edit.rule, new):
            fitting.setdefault((frozenset(edit.rule.genes), new, edit.gene), (edit, new))
    fewest = min((new.wrong.bit_count() for _, new in fitting.values()), default=0)
    best = (pair for pair in fitting.values() if pair[1].wrong.bit_count() == fewest)
    return sorted(best, key=lambda pair: (pair[0].change == "add", -pair[1].right.bit_count()))


def _literals(program: Program) -> Iterator[tuple[int, int]]:
    """Where each gene is named, and where that ends, with its `!` if it has one."""
    for at, code in enumerate(program):
        if code >= 0:
            yield at, at + 1 + (program[at + 1 : at + 2] == (NOT,))


def _flips(program: Program) -> Iterator[Edit]:
    for at, end in _literals(program):
        flipped = program[: at + 1] + (NOT,) * (end == at + 1) + program[end:]
        yield Edit("flip", program[at], Expression(flipped))


def _drops(program: Program) -> Iterator[Edit]:
    for at, end in _literals(program):
        taker = _taker(program, end)
        if taker is None:
            yield from (Edit("drop", program[at], Expression((x,))) for x in (FALSE, TRUE))
        elif program[taker] in (AND, OR, XOR):
            dropped = program[:at] + program[end:taker] + program[taker + 1 :]
            yield Edit("drop", program[at], Expression(dropped))


def _taker(program: Program, end: int) -> int | None:
    """The place of the operator that takes the value which is on top at `end`."""
    above = 0
    for at, code in enumerate(program[end:], end):
        operands = {NOT: 1, AND: 2, OR: 2, XOR: 2}.get(code, 0)
        operands = Count.of(code).operands if code < XOR else operands
        if operands > above:
            return at
        above += 1 - operands
    return None


def _additions(trials: Trials, gene: int, rule: Expression) -> Iterator[Edit]:
    """`& x` changes only rows in which x is off, and `| x` only those in which it is on."""
    program, wrong = rule.program, trials.score(gene, rule).wrong
    for (added, column), negated, operator in product(
        enumerate(trials.columns), (False, True), (AND, OR)
    ):
        acts, idle = (
            (column.on, column.off) if (operator == OR) != negated else (column.off, column.on)
        )
        trivial = added == gene and trials.at_rest.any()  # at rest, a gene always equals itself
        if trivial or not wrong & acts or (wrong & idle and not trials.noise):
            continue
        tail = (added, *[NOT] * negated, operator)
        for end in range(len(program), 0, -1):
            if program[end : end + 1] != (NOT,) or program[end - 1] < 0:
                yield Edit("add", added, Expression(program[:end] + tail + program[end:]))
