"""Everything that a certificate says and its terms or the observations do not bear out."""

from collections.abc import Iterator

from ableloop.logic.genes import GeneFinder
from ableloop.logic.records.claims import Certificate
from ableloop.logic.records.faults import CONFIRMED_FROM
from ableloop.logic.records.wording import ENDPOINTS
from ableloop.store.checker import audits, errors
from ableloop.store.checker.sets import Sets
from ableloop.store.checker.table import Table
from ableloop.store.checker.terms import Terms
from ableloop.store.checker.wording import is_malformed, misstatements


class Checker:
    def __init__(self, sets: Sets) -> None:
        self._sets, self._find = sets, GeneFinder(sets.genes)

    def as_issued(self, claim: Certificate, terms: Terms) -> Iterator[str]:
        if is_malformed(claim, self._sets.genes):
            yield "it is malformed"
            return
        table = Table(self._sets, claim, terms.rates)
        yield from self._support(table)
        yield from misstatements(claim, terms, self._find)
        yield from self._endpoints(claim, terms)
        if terms.rates.noise:
            yield from errors.too_many_errors(table)
            yield from errors.too_few_errors(table, terms)
        yield from audits.rivals(table)
        yield from audits.trials(table, terms)
        yield from audits.strays(table, terms)
        yield from audits.read_out(table, terms, self._find, lately=True)
        yield from audits.random_states(table)

    def as_it_stands(self, claim: Certificate, terms: Terms) -> Iterator[str]:
        """Against later results and rates. Where errors happen, its sequential tests have ended."""
        table = Table(self._sets, claim, terms.rates)
        yield from self._support(table)
        yield from audits.strays(table, terms)
        yield from audits.read_out(table, terms, self._find, lately=False)
        if not terms.rates.noise:
            yield from audits.rivals(table)
            yield from audits.trials(table, terms)

    def _endpoints(self, claim: Certificate, terms: Terms) -> Iterator[str]:
        if not self._sets.has_endpoints:
            return
        if terms.protocol != "steady" and ENDPOINTS not in claim.assumptions:
            yield "it does not say that some of its observations were read at rest"
        if (terms.noise or 0) >= CONFIRMED_FROM and not terms.reading.confirmed:
            yield "it trusts single read-outs of its regulators, though errors are common"

    def _support(self, table: Table) -> Iterator[str]:
        claim = table.claim
        yield from errors.contradictions(table)
        if claim.monotone_rows is not None and not _only_monotone_rule(table):
            yield "its rows do not determine it among monotone rules"
        for row, name in zip(table.claimed, claim.witnesses, strict=True):
            if not self._sets.has(table.agreeing[row], name):
                yield f"{name} does not witness row {row}"


def _only_monotone_rule(table: Table) -> bool:
    """Two adjacent rows must show each regulator's sign, and the rest follow from the signs."""
    claim = table.claim
    witnessed = {row: claim.table[row] for row in table.claimed}
    implied = set(witnessed.items())
    for bit in (1 << j for j in range(len(claim.regulators))):
        ons = [row for row in witnessed if (witnessed[row], witnessed.get(row ^ bit)) == ("1", "0")]
        if not ons:
            return False
        towards = {"1": ons[0] & bit, "0": ~ons[0] & bit}
        implied |= {(row & ~bit | towards[value], value) for row, value in implied}
    return implied == set(enumerate(claim.table))
