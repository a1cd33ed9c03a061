"""Rechecking one certificate against observations, with plain integers as sets.

It is kept small enough to read in one sitting, and shares no code with the proposers or the
certifier, so that a fault in them cannot hide itself.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ableloop.logic.records.claims import Certificate
from ableloop.logic.records.observations import Observation

_IS = {"0": str.maketrans("01?", "100"), "1": str.maketrans("01?", "010")}


class Checker:
    """Bit i of every set stands for observation i."""

    def __init__(
        self, genes: Sequence[str], observations: Iterable[Observation], asked_in: Mapping[str, int]
    ) -> None:
        steps = [_as_step(seen) for seen in observations if seen.kind == "step"]
        self._steps = {name: (at, before) for at, (name, before, _) in enumerate(steps)}
        self._genes, self._rounds = genes, dict[int, int]()
        for name, (at, _) in self._steps.items():
            if number := asked_in.get(name):
                self._rounds[number] = self._rounds.get(number, 0) | 1 << at
        self._before = _sets(genes, "".join(before for _, before, _ in steps))
        self._after = _sets(genes, "".join(after for _, _, after in steps))

    def contradictions(self, claim: Certificate) -> Iterator[str]:
        """Without noise, no observation may go against every row that it could lie in. With noise,
        most of each row's read-outs must agree.
        """
        if claim.noise:
            claimed = set(_claimed(claim))
            for row, members in enumerate(self._rows(claim.gene, claim.regulators)):
                if row in claimed and self._lead(claim, row, members) < 1:
                    yield f"the read-outs of row {row} contradict it"
            return
        explained = 0
        for row, possible in enumerate(self._rows(claim.gene, claim.regulators, known=False)):
            explained |= possible & self._after[claim.gene, claim.table[row]]
        if against := self._read(claim.gene) & ~explained:
            yield f"{list(self._steps)[(against & -against).bit_length() - 1]} contradicts it"

    def problems(self, claim: Certificate, as_issued: bool = True) -> Iterator[str]:
        """Everything that the certificate says and the observations do not bear out.

        Later on, a noisy certificate need only be uncontradicted: its sequential tests have ended.
        """
        if (
            not {claim.gene, *claim.regulators, *(claim.candidates or ())} <= set(self._genes)
            or len(set(claim.regulators)) != len(claim.regulators)
            or len(claim.table) != 2 ** len(claim.regulators)
            or len(claim.witnesses) != len(_claimed(claim))
            or not all(0 <= row < len(claim.table) for row in _claimed(claim))
            or set(claim.table) - {"0", "1"}
            or not (0 <= claim.noise < 0.5 and 1 <= claim.margin < 1000)
        ):
            yield "it is malformed"
            return
        yield from self.contradictions(claim)
        rows = self._rows(claim.gene, claim.regulators)
        if claim.monotone_rows is not None and not _only_monotone_rule(claim):
            yield "its rows do not determine it among monotone rules"
        for row, name in zip(_claimed(claim), claim.witnesses, strict=True):
            if not self._among(name, rows[row] & self._after[claim.gene, claim.table[row]]):
                yield f"{name} does not witness row {row}"
        if as_issued or not claim.noise:
            yield from self._audits(claim, rows)

    def _audits(self, claim: Certificate, rows: list[int]) -> Iterator[str]:
        for row in _claimed(claim):
            if rows[row] and self._lead(claim, row, rows[row]) < claim.margin:
                yield f"row {row} lacks the margin that it states"
        if len(rows) * (claim.noise / (1 - claim.noise)) ** claim.margin > 1.1 * claim.error_bound:
            yield "its margin does not give the error bound that it states"
        pool = self._genes if claim.candidates is None else claim.candidates
        others = [gene for gene in pool if gene not in claim.regulators]
        for gene in self._unaudited(claim, rows, others) if "add-one" in claim.audits else ():
            yield f"{gene} could be one more regulator"
        if "swap-one" in claim.audits and "add-one" not in claim.audits:
            yield from self._swaps(claim, rows, others)
        yield from self._trial(claim, sum(rows))

    def _unaudited(self, claim: Certificate, rows: list[int], others: list[str]) -> list[str]:
        """The genes that were not seen both ways in some row. Without noise, once is enough."""
        sides = [(gene, value, self._before[gene, value]) for gene in others for value in "01"]
        found = set()
        for row in _claimed(claim):
            agree = rows[row] & self._after[claim.gene, claim.table[row]]
            clean = agree if claim.margin == 1 and agree == rows[row] else 0
            for gene, value, side in sides:
                if not (clean & side or self._seen(claim, rows, row, gene, value)):
                    found.add(gene)
        return sorted(found)

    def _lead(self, claim: Certificate, row: int, members: int) -> int:
        agree = members & self._after[claim.gene, claim.table[row]]
        return 2 * agree.bit_count() - members.bit_count()

    def _seen(self, claim: Certificate, rows: list[int], row: int, gene: str, value: str) -> bool:
        """Whether the row was observed with another gene at that value: half the margin does."""
        return 2 * self._lead(claim, row, rows[row] & self._before[gene, value]) >= claim.margin

    def _swaps(self, claim: Certificate, rows: list[int], others: list[str]) -> Iterator[str]:
        for j, dropped in enumerate(claim.regulators):
            pairs = [(row, row | 1 << j) for row in range(len(rows)) if not row >> j & 1]
            for added in others:
                if not any(
                    self._seen(claim, rows, a, added, value)
                    and self._seen(claim, rows, b, added, value)
                    for a, b in pairs
                    for value in "01"
                    if claim.table[a] != claim.table[b]
                ):
                    yield f"{added} could stand in for {dropped}"

    def _trial(self, claim: Certificate, usable: int) -> Iterator[str]:
        later = [wells for n, wells in self._rounds.items() if n > claim.fixed_after_round]
        if "stability" in claim.audits and sum(bool(wells & usable) for wells in later) < 2:
            yield "it has not stood for two rounds"
        if "confirmation" in claim.audits:
            afterwards = usable & sum(later)
            fresh = {self._steps[n][1] for n in claim.confirmations if self._among(n, afterwards)}
            if len(fresh) < max(len(claim.confirmations), min(8, 2 ** len(self._genes))):
                yield "its confirmations are not distinct states asked for after it was fixed"
        if "every-state" in claim.audits:
            states = {state for at, state in self._steps.values() if usable >> at & 1}
            if sum("?" not in state for state in states) < 2 ** len(self._genes):
                yield "not every state was observed"

    def _rows(self, gene: str, regulators: Sequence[str], known: bool = True) -> list[int]:
        """For each table row, the read-outs that are known to lie in it, or that may."""
        rows = [self._read(gene)]
        for regulator in regulators:
            off, on = self._before[regulator, "0"], self._before[regulator, "1"]
            rows = [row & side for side in ((off, on) if known else (~on, ~off)) for row in rows]
        return rows

    def _read(self, gene: str) -> int:
        return self._after[gene, "0"] | self._after[gene, "1"]

    def _among(self, name: str, members: int) -> bool:
        return name in self._steps and bool(members >> self._steps[name][0] & 1)


def _claimed(claim: Certificate) -> Sequence[int]:
    return range(len(claim.table)) if claim.monotone_rows is None else claim.monotone_rows


def _only_monotone_rule(claim: Certificate) -> bool:
    """Two adjacent rows must show each regulator's sign, and the rest follow from the signs."""
    witnessed = {row: claim.table[row] for row in _claimed(claim)}
    implied = set(witnessed.items())
    for bit in (1 << j for j in range(len(claim.regulators))):
        ons = [row for row in witnessed if (witnessed[row], witnessed.get(row ^ bit)) == ("1", "0")]
        if not ons:
            return False
        towards = {"1": ons[0] & bit, "0": ~ons[0] & bit}
        implied |= {(row & ~bit | towards[value], value) for row, value in implied}
    return implied == set(enumerate(claim.table))


def _as_step(seen: Observation) -> tuple[str, str, str]:
    """A held gene starts at its held value, and its read-out says nothing."""
    if not seen.held:
        return seen.id, seen.before, seen.after
    before = (b if h == "?" else h for b, h in zip(seen.before, seen.held, strict=True))
    after = (a if h == "?" else "?" for a, h in zip(seen.after, seen.held, strict=True))
    return seen.id, "".join(before), "".join(after)


def _sets(genes: Sequence[str], states: str) -> dict[tuple[str, str], int]:
    return {
        (gene, value): int("0" + states[at :: len(genes)][::-1].translate(_IS[value]), 2)
        for at, gene in enumerate(genes)
        for value in "01"
    }
