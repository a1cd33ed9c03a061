"""Verifying a whole log: its chain, and each certificate against the observations of its time."""

from collections.abc import Iterator, Mapping, Sequence
from math import isclose

from pydantic import Field

from ableloop.logic.records.base import Record
from ableloop.logic.records.claims import Certificate
from ableloop.store import events
from ableloop.store.chain import BrokenLogError, Head, Link, unlinked
from ableloop.store.checker.certificates import Checker
from ableloop.store.checker.sets import Sets
from ableloop.store.checker.terms import Terms, reading_of
from ableloop.store.state import State


class Verification(Record):
    """`events` and `head` describe the part of the log that is intact."""

    ok: bool
    events: int
    head: str
    certificates: int
    problems: list[str]
    first_bad_event: int | None = None
    terms: list[str] = Field(default_factory=list)
    """For a lone certificate, the terms on which it was checked."""


def verify_links(links: Sequence[Link], noted_head: str | None = None) -> Verification:
    """With a head hash that was noted earlier, also check that the log still passes through it."""
    state, head, checked, proposed_in = State(), Head(), 0, dict[int, int]()
    problems: list[tuple[int | None, str]] = []
    moment = None
    try:
        for head, entry in unlinked(Head(), links):
            event = entry.event
            if isinstance(event, events.CampaignCreated) != (head.position == 1):
                raise BrokenLogError(head.position, "does not belong there")
            try:
                flaws = []
                if isinstance(event, events.GenesAssessed):
                    new = (g for g, f in event.findings.items() if f.rule != state.findings[g].rule)
                    proposed_in |= dict.fromkeys(new, state.rounds)
                state.apply(event, entry.at)
                if isinstance(event, events.CertificatesIssued):
                    moment = _Moment(state)
                    flaws = list(moment.issuing(event.certificates, proposed_in))
                    checked += len(event.certificates)
                elif not isinstance(event, events.CampaignStopped):  # which changes no evidence
                    moment = None
            except (LookupError, TypeError, ValueError):
                raise BrokenLogError(head.position, "does not follow from those before") from None
            problems += [(head.position, f"Event {head.position}, {flaw}.") for flaw in flaws]
        if not problems and links:
            problems += [(None, problem) for problem in (moment or _Moment(state)).standing()]
    except BrokenLogError as error:
        problems.append((error.position, str(error)))
    if not links:
        problems.append((1, "The log has no events."))
    if noted_head and all(link.hash != noted_head for link in links[: head.position]):
        problems.append((None, "The noted head is not in the log: it was cut short or rewritten."))
    return Verification(
        ok=not problems,
        events=head.position,
        head=head.hash,
        certificates=checked,
        problems=[text for _, text in problems],
        first_bad_event=problems[0][0] if problems else None,
    )


class _Moment:
    """The observations and the terms at one point of the log."""

    def __init__(self, state: State) -> None:
        self._state, self._position = state, {name: at for at, name in enumerate(state.genes)}
        self._checker = Checker(
            Sets(state.genes, state.counted(), state.asked_in, state.drawn(), reading_of(state))
        )
        self._common = state.declared(), bool(state.used_records() - state.unrequested)

    def issuing(
        self, claims: Sequence[Certificate], proposed_in: Mapping[int, int]
    ) -> Iterator[str]:
        """`proposed_in` has the round in which each gene's rule first stood in the log."""
        for claim in claims:
            flaws = ["it is malformed"]
            if (gene := self._position.get(claim.gene)) is not None:
                flaws = list(self._checker.as_issued(claim, self._terms(gene)))
                flaws += ["it is not what the log found"] * (not self._matches(gene, claim))
                early = claim.fixed_after_round < proposed_in.get(gene, 0)
                flaws += ["its rule is dated earlier than it was proposed"] * early
            yield from (f"certificate of {claim.gene}: {flaw}" for flaw in flaws)

    def standing(self) -> Iterator[str]:
        """What is shown as certified now must have a certificate that still holds."""
        for gene, name in enumerate(self._state.genes):
            claim, shown = self._state.certificates.get(name), self._state.findings[gene].status
            if (shown == "certified") != bool(claim) or (claim and not self._matches(gene, claim)):
                yield f"The status of {name} does not match its certificate."
            elif claim:
                for problem in self._checker.as_it_stands(claim, self._terms(gene)):
                    yield f"The standing certificate of {name}: {problem}."

    def _terms(self, gene: int) -> Terms:
        return Terms.of(self._state, gene, *self._common)

    def _matches(self, gene: int, claim: Certificate) -> bool:
        found = self._state.findings[gene]
        regulators = tuple(self._state.genes[at] for at in found.regulators)
        return (
            (regulators, found.table) == (claim.regulators, claim.table)
            and found.monotone == (claim.monotone_rows is not None)
            and isclose(found.risk, claim.risk or 0, rel_tol=0.06)
        )
