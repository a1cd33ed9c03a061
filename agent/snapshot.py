"""From a campaign's folded state to the arrays that protocols work on."""

from datetime import datetime

import numpy as np

from ableloop.agent.settings import Settings
from ableloop.logic.records.observations import UNKNOWN, Observations, values_of
from ableloop.logic.records.queries import Request
from ableloop.protocols.situation import Situation, evidence_of
from ableloop.store.state import State


def situation_of(
    state: State, settings: Settings, now: datetime, recorded: Observations | None
) -> Situation:
    """`recorded` is the oracle's table, if it is one."""
    genes = len(state.genes)
    late = {name for name in state.pending if settings.is_overdue(state, name, now)}
    fruitless = _fruitless(state)
    if recorded is not None:
        used = {request.record for request in state.requests.values()} | state.unrequested
        recorded = recorded.subset(np.array([name not in used for name in recorded.ids], bool))
    steps = Observations.of(list(state.observations.values()), genes)
    evidence, comparisons = evidence_of(settings, steps)
    return Situation(
        design=settings,
        evidence=evidence,
        comparisons=comparisons,
        asked_in=np.array([state.asked_in.get(name, 0) for name in state.observations], np.int64),
        findings=state.findings,
        rounds=state.rounds,
        spent=state.spent,
        pending=values_of([r.before for r in state.pending.values() if r.id not in late], genes),
        overdue=values_of([r.before for r in state.pending.values() if r.id in late], genes),
        infeasible=values_of([request.before for request in closed_as(state, "infeasible")], genes),
        fruitless=fruitless,
        fruitless_in=np.array([state.asked_in[str(name)] for name in fruitless.ids], np.int64),
        recorded=recorded,
        assumptions=tuple(
            sorted({a for name in state.observations for a in state.assumptions.get(name, ())})
        ),
    )


def closed_as(state: State, closure: str) -> list[Request]:
    return [state.requests[name] for name, why in state.closed.items() if why == closure]


def _fruitless(state: State) -> Observations:
    """The requests that were closed, were carried out differently, or came back with blanks."""
    genes = len(state.genes)
    nothing = "?" * genes
    outcomes = dict.fromkeys(state.closed, nothing)
    for name, seen in state.observations.items():
        if request := state.requests.get(name):
            if seen.before != request.before or seen.kind != "step":
                outcomes[name] = nothing
            elif seen.held:
                pairs = zip(seen.after, seen.held, strict=True)
                outcomes[name] = "".join(value if hold == "?" else "?" for value, hold in pairs)
            elif "?" in seen.after:
                outcomes[name] = seen.after
    asked = values_of([state.requests[name].before for name in outcomes], genes)
    unread = values_of(list(outcomes.values()), genes) == UNKNOWN
    return Observations(list(outcomes), asked, unread.astype(np.int8))
