"""One well: where it is, what was set and read, how that changed, and what rests on it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ableloop.agent.views.changes import Change
from ableloop.agent.views.moments import Entries
from ableloop.agent.views.past import Past
from ableloop.logic.records.observations import Observation
from ableloop.logic.records.queries import Request
from ableloop.store.events import QueriesClosed, ResultsCorrected, ResultsRecorded
from ableloop.store.state import State

_OF_CLAIMS = {"proposed", "open", "unique", "blocked"}
"""These changes cite the whole batch that led to them, so they say nothing of one well."""
_MOST_IMPORTED = 1000


class Value(NamedTuple):
    """One gene in one well. States are `0`, `1` or `?`."""

    gene: str
    asked: str
    before: str
    held: str
    after: str
    raw_before: float | None
    raw_after: float | str | None
    """A level, or words for one that lay beyond the instrument's range."""
    set_aside: bool
    earlier: list[str | float]
    """The read-outs that were reported before this one."""


class Support(NamedTuple):
    gene: str
    part: str


class WellStory(NamedTuple):
    id: str
    request: Request | None
    round: int | None
    outcome: str
    at_rest: bool
    """Whether it is read once settled, so that a gene which is not held only starts as set."""
    values: list[Value]
    sources: list[str]
    notes: dict[str, str]
    supports: list[Support]
    changes: list[Change]


class Index(NamedTuple):
    listed: list[tuple[str, Request | None, str]]
    """Each well's id, its request and the file that its result came from."""
    others: Counter[str]
    """By file, the imported results that are not listed."""


def outcome(state: State, name: str) -> str:
    """`pending`, `recorded`, `imported`, `retracted`, `set aside`, `failed` or `infeasible`."""
    if name in state.retracted:
        by_itself = any(name in one.wells for one in state.set_aside if not one.genes)
        return "set aside" if by_itself and name not in state.restored else "retracted"
    if name in state.observations:
        return "recorded" if name in state.requests else "imported"
    return state.closed.get(name, "pending")


def files(entries: Entries) -> dict[str, list[str]]:
    """The ids whose results came from each file."""
    found: dict[str, dict[str, None]] = {}
    for _, entry in entries:
        if isinstance(event := entry.event, ResultsRecorded | ResultsCorrected) and event.source:
            found.setdefault(event.source, {}).update((one.id, None) for one in event.observations)
    return {source: list(ids) for source, ids in found.items()}


def index(state: State, entries: Entries, cited: set[str]) -> Index:
    """A screen may bring 100,000 rows, so those of a large import are listed only if notable."""
    sources = {name: file for file, ids in files(entries).items() for name in ids}
    imported = state.unrequested
    if len(imported) > _MOST_IMPORTED:
        imported = imported & (cited | state.retracted)
    ids = [*state.requests, *sorted(imported)]
    return Index(
        [(name, state.requests.get(name), sources.get(name, "")) for name in ids],
        Counter(sources.get(name, "") for name in state.unrequested - imported),
    )


def story(state: State, past: Past, name: str) -> WellStory:
    versions, sources, notes = list[Observation](), list[str](), dict[str, str]()
    for _, entry in past.entries:
        event = entry.event
        if isinstance(event, ResultsRecorded | ResultsCorrected | QueriesClosed):
            notes |= event.notes.get(name, {})
        if isinstance(event, ResultsRecorded | ResultsCorrected):
            told = [seen for seen in event.observations if seen.id == name]
            versions += told
            sources += [event.source] * bool(told and event.source and event.source not in sources)
    request = state.requests.get(name)
    latest = versions[-1] if versions else request
    return WellStory(
        name,
        request,
        state.asked_in.get(name),
        outcome(state, name),
        latest is not None and latest.kind == "endpoint",
        list(_values(state, name, versions)),
        sources,
        notes,
        list(_supports(state, name)),
        [c for c in past.changes if c.kind not in _OF_CLAIMS and name in c.evidence],
    )


def _values(state: State, name: str, versions: Sequence[Observation]) -> Iterator[Value]:
    request, blank = state.requests.get(name), "?" * len(state.genes)
    asked, held = (request.before, request.held) if request else (blank, "")
    unread = Observation(name, asked, blank, held)
    seen = state.observations.get(name) or state.withdrawn.get(name) or unread
    for at, gene in enumerate(state.genes):
        reported = [(one.raw_after or {}).get(at, one.after[at]) for one in versions]
        yield Value(
            gene,
            asked[at],
            seen.before[at],
            (seen.held or blank)[at],
            seen.after[at],
            (seen.raw_before or {}).get(at),
            _level(seen, at),
            name in state.unread.get(at, ()),
            [value for value in dict.fromkeys(reported) if value not in ("?", reported[-1])],
        )


def _level(seen: Observation, gene: int) -> float | str | None:
    side = (seen.bounds_after or {}).get(gene)
    return f"{side} the range" if side else (seen.raw_after or {}).get(gene)


def _supports(state: State, name: str) -> Iterator[Support]:
    for gene, certificate in state.certificates.items():
        if name in certificate.witnesses:
            yield Support(gene, "witness")
        elif name in certificate.confirmations:
            yield Support(gene, "confirmation")
