"""Verifying a whole log: its chain, and each certificate against the observations of its time."""

from collections.abc import Iterator, Sequence

from ableloop.logic.records.claims import Record
from ableloop.store import events
from ableloop.store.chain import BrokenLogError, Head, Link, unlinked
from ableloop.store.checker import Checker
from ableloop.store.state import State


class Verification(Record):
    """`events` and `head` describe the part of the log that is intact."""

    ok: bool
    events: int
    head: str
    certificates: int
    problems: list[str]
    first_bad_event: int | None = None


def verify_links(links: Sequence[Link], noted_head: str | None = None) -> Verification:
    """With a head hash that was noted earlier, also check that the log still passes through it."""
    state, head, checked = State(), Head(), 0
    problems: list[tuple[int | None, str]] = []
    try:
        for head, entry in unlinked(Head(), links):
            event = entry.event
            if isinstance(event, events.CampaignCreated) != (head.position == 1):
                raise BrokenLogError(head.position, "does not belong there")
            try:
                state.apply(event, entry.at)
            except (LookupError, TypeError):
                raise BrokenLogError(head.position, "does not follow from those before") from None
            if isinstance(event, events.CertificatesIssued):
                checker, checked = _checker(state), checked + len(event.certificates)
                problems += [
                    (head.position, f"Event {head.position}, certificate of {claim.gene}: {flaw}.")
                    for claim in event.certificates
                    for flaw in checker.problems(claim)
                ]
        if not problems:
            problems += [(None, problem) for problem in _standing_problems(state)]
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


def _checker(state: State) -> Checker:
    return Checker(state.genes, state.observations.values(), state.asked_in)


def _standing_problems(state: State) -> Iterator[str]:
    """What is shown as certified now must have a certificate that still holds."""
    checker = _checker(state)
    for gene, found in zip(state.genes, state.findings, strict=True):
        claim = state.certificates.get(gene)
        shown = (tuple(state.genes[at] for at in found.regulators), found.table)
        if (found.status == "certified") != bool(claim) or (
            claim and shown != (claim.regulators, claim.table)
        ):
            yield f"The status of {gene} does not match its certificate."
        elif claim:
            for problem in checker.problems(claim, as_issued=False):
                yield f"The standing certificate of {gene}: {problem}."
