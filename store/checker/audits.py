"""The audits that a certificate lists, done again in the plainest way."""

from collections.abc import Iterator
from math import exp, lgamma, log

from ableloop.logic.genes import GeneFinder
from ableloop.logic.records.knowledge import known_rule
from ableloop.logic.three_levels import HIGH
from ableloop.store.checker.table import Table
from ableloop.store.checker.terms import Terms

_STABLE = 12  # wells
_RECENT = 24  # read-outs, in whole rounds


def rivals(table: Table) -> Iterator[str]:
    """The margin of each row, and the audits of one more or one other regulator."""
    claim = table.claim
    for row in table.claimed:
        if table.rows[row] and not table.leads_by(row, table.margin):
            yield f"row {row} lacks its margin"
    pool = table.sets.genes if claim.candidates is None else claim.candidates
    halves = [claim.gene, claim.gene + HIGH, claim.gene.removesuffix(HIGH)]
    itself = halves * (claim.claim == "steady")  # at rest, a gene always equals itself
    others = [gene for gene in pool if gene not in (*claim.regulators, *itself)]
    if "add-one" in claim.audits:
        for gene in others:
            gaps = ((row, x) for x in "01" for row in table.unseen(gene, x))
            if not all(_is_impossible(table, row, gene, x) for row, x in gaps):
                yield f"{gene} could be one more regulator"
    elif "swap-one" in claim.audits:
        yield from _swaps(table, others)


def _is_impossible(table: Table, row: int, gene: str, value: str) -> bool:
    """A gene with three levels is never both low and high."""
    state = {name: str(row >> j & 1) for j, name in enumerate(table.claim.regulators)}
    state[gene] = value
    return any((x, state.get(name + HIGH)) == ("0", "1") for name, x in state.items())


def _swaps(table: Table, others: list[str]) -> Iterator[str]:
    outputs = table.claim.table
    for j, dropped in enumerate(table.claim.regulators):
        pairs = [(row, row | 1 << j) for row in range(len(outputs)) if not row >> j & 1]
        for added in others:
            if not any(
                table.is_seen(a, added, value) and table.is_seen(b, added, value)
                for a, b in pairs
                for value in "01"
                if outputs[a] != outputs[b]
            ):
                yield f"{added} could stand in for {dropped}"


def trials(table: Table, terms: Terms) -> Iterator[str]:
    claim, sets, agreeing = table.claim, table.sets, sum(table.agreeing)
    later = [wells for n, wells in sets.rounds.items() if n > claim.fixed_after_round]
    fresh = [(wells & agreeing).bit_count() for wells in later]
    many = terms.protocol == "default" and sum(fresh) >= _STABLE
    if "stability" in claim.audits and sum(map(bool, fresh)) < 2 and not many:
        yield "it has not stood for two rounds, or for enough fresh wells"
    confirming = [n for n in claim.confirmations if sets.has(agreeing & sum(later), n)]
    possible = len(sets.genes) if claim.claim == "steady" else 2 ** len(sets.genes)
    least = min(8, possible) * ("confirmation" in claim.audits)
    if len({sets.experiments[sets.place[n]] for n in confirming}) < max(
        len(claim.confirmations), least
    ):
        yield "its confirmations are not distinct states asked for after it was fixed"
    if "every-state" in claim.audits and sets.whole_states(sum(table.rows)) < 2 ** len(sets.genes):
        yield "not every state was observed"


def strays(table: Table, terms: Terms) -> Iterator[str]:
    if "strays" in table.claim.audits and not terms.expects_errors:
        for at in table.standing_strays():
            yield f"{table.sets.ids[at]} goes against it, and no repeat has outvoted that"


def read_out(table: Table, terms: Terms, find: GeneFinder, lately: bool) -> Iterator[str]:
    claim, sets = table.claim, table.sets
    if "read-out" not in claim.audits:
        return
    if not claim.regulators and terms.prior and terms.prior.rule:
        known = known_rule(terms.prior.rule, find)
        if known.outputs == claim.table:
            return
    recent = 0
    for number in sorted(sets.rounds, reverse=True):
        recent |= sets.rounds[number] & sets.read(claim.gene)
        if recent.bit_count() >= _RECENT:
            break
    if terms.recorded or claim.claim == "steady" or not lately or recent.bit_count() < _RECENT:
        recent = -1
    if not all(sum(table.agreeing) & recent & sets.after[claim.gene, value] for value in "01"):
        yield "its reporter was not lately seen both off and on"


def random_states(table: Table) -> Iterator[str]:
    """Were it wrong on a larger share, so few misses would have a chance below 5%."""
    claim, sets, share = table.claim, table.sets, table.claim.wrong_share
    if share is None or share >= 1:
        return
    exact = not table.rates.noise and claim.claim != "steady"
    if exact and 1 - sets.whole_states(sets.read(claim.gene)) / 2 ** len(sets.genes) <= share:
        return
    later = sum(wells for n, wells in sets.rounds.items() if n > claim.fixed_after_round)
    sample = sets.drawn & later & sum(table.rows)
    size, misses = sample.bit_count(), len(list(table.standing_strays(sample)))
    shows = share * min(one.catch - one.miss for row in table.classes for one in row)
    if shows <= 0 or sum(_binomial(size, count, shows) for count in range(misses + 1)) > 0.05001:
        yield "the random states do not bear out its bound on them"


def _binomial(size: int, count: int, chance: float) -> float:
    ways = lgamma(size + 1) - lgamma(count + 1) - lgamma(size - count + 1)
    return exp(ways + count * log(chance) + (size - count) * log(1 - chance))
