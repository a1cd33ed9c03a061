"""Whether the observations bear out a certificate's table, and the error rates that it assumes."""

from collections.abc import Iterator

from ableloop.store.checker.sets import members_of
from ableloop.store.checker.table import Table, surprise
from ableloop.store.checker.terms import Terms

_REFUTED = 12.0  # nats: a true rate fails one test in a million
_SLACK = 0.4
"""Rates are upper limits, and few repeats leave them well above the truth: this share must show."""
_UNPROVABLE = 0.01  # a lower rate need not show in repeats


def contradictions(table: Table) -> Iterator[str]:
    """In exact data, no observation may go against every row that it could lie in. Otherwise the
    read-outs of each row must favour it.
    """
    claim, sets = table.claim, table.sets
    if table.rates.noise:
        for row in table.claimed:
            if not table.leads_by(row, 2e-6):
                yield f"the read-outs of row {row} contradict it"
        return
    explained = 0
    for row, possible in enumerate(sets.rows(claim.gene, claim.regulators, known=False)):
        explained |= possible & sets.after[claim.gene, claim.table[row]]
    if against := list(members_of(sets.read(claim.gene) & ~explained)):
        more = f", as do {len(against) - 1} more" * (len(against) > 1)
        yield f"{sets.ids[against[0]]} contradicts it{more}"


def too_many_errors(table: Table) -> Iterator[str]:
    """In the whole table, in a row, or in the half of a row in which another gene has one value."""
    if not table.against:
        return
    rows = [row for row, members in enumerate(table.rows) if members & table.against]
    each = [table.errors(row) for row in range(len(table.rows))]
    parts = [(sum(e[0] for e in each), sum(e[1] for e in each), sum(e[2] for e in each))]
    parts += [table.errors(row, half) for row in rows for half in (-1, *table.sets.before.values())]
    for errors, reads, expected in parts:
        if errors > expected and surprise(errors, reads, expected) > _REFUTED:
            yield f"{errors} of {reads} read-outs go against it, more than its error rates explain"
            return


def too_few_errors(table: Table, terms: Terms) -> Iterator[str]:
    """High rates would excuse a wrong table, so repeats must show those that were not stated."""
    sets, rates = table.sets, table.rates
    if terms.expects_errors and sets.overall_discord[1] > 150 and not sets.overall_discord[0]:
        yield "the log takes errors for common, but no repeat shows one"
    if rates.only_flips and rates.noise <= max(terms.noise or 0, _UNPROVABLE):
        return
    if rates.only_flips and not terms.own_rate:
        (unequal, compared), share = sets.overall_discord, rates.noise
    else:
        repeated = sum(1 << later for _, later in sets.repeats)
        errors = [table.errors(row, repeated) for row in range(len(table.rows))]
        unequal, compared = sets.discord(table.claim.gene)
        share = sum(e[2] for e in errors) / max(1, sum(e[1] for e in errors))
    expected = _SLACK * compared * share
    if unequal < expected and surprise(unequal, compared, expected) > _REFUTED / 2:
        yield "its error rates are far higher than the repeats show"
