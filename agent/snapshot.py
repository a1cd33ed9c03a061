"""Turning a campaign's state into the arrays that protocols work on."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from ableloop.agent.settings import Settings
from ableloop.inference.diagnoses.wells import Layout
from ableloop.inference.evidence.prior_knowledge import beliefs_of
from ableloop.inference.evidence.resting import confirmed, needs_confirming
from ableloop.inference.evidence.weighted import Evidence
from ableloop.logic.records.observations import UNKNOWN, Observations, values_of
from ableloop.logic.records.plates import on_edge
from ableloop.logic.records.queries import Request
from ableloop.protocols.situation import Outstanding, Situation
from ableloop.store.state import State

_UNASKED = Request("", "", "")


def evidence_of(state: State, settings: Settings) -> Evidence:
    """The observations that count, under the error rates that were last recorded."""
    seen = Observations.of(state.counted(), len(state.genes), settings.input_positions)
    beliefs, at_rest = beliefs_of(settings.prior, settings.genes), settings.kind == "endpoint"
    doubted = needs_confirming(seen, settings.noise, at_rest)
    model = state.error_model().model_copy(update={"confirmed": doubted})
    seen = confirmed(seen) if doubted and seen.rest else seen
    monotone, hypotheses = settings.claim == "monotone", settings.hypotheses()
    return Evidence(seen, model, beliefs, monotone, at_rest, hypotheses, state.highs)


def situation_of(
    state: State,
    settings: Settings,
    now: datetime,
    recorded: Observations | None,
    assessed: Situation | None = None,
) -> Situation:
    """`recorded` is the oracle's table, if it is one. `assessed` is the situation in which this
    very state was assessed, whose evidence and audits then need not be worked out again.
    """
    if recorded is not None:
        used = state.used_records()
        recorded = recorded.subset(np.array([name not in used for name in recorded.ids], bool))
    outstanding = _outstanding(state, settings, now)
    if assessed:
        return replace(assessed, outstanding=outstanding, recorded=recorded)
    drawn = state.drawn()
    return Situation(
        design=settings.model_copy(update={"skip_edge": True}) if state.edge_is_bad else settings,
        evidence=evidence_of(state, settings),
        layout=_layout(state, settings.plate_wells),
        drawn=np.array([name in drawn for name in state.observations], bool),
        findings=list(state.findings),
        certificates=dict(state.certificates),
        rounds=state.rounds,
        spent=state.spent,
        outstanding=outstanding,
        silent=frozenset(state.silent),
        recorded=recorded,
        assumptions=state.declared(),
    )


def closed_as(state: State, closure: str) -> list[Request]:
    return [state.requests[name] for name, why in state.closed.items() if why == closure]


def _layout(state: State, plate_wells: int) -> Layout:
    requests = [state.requests.get(name, _UNASKED) for name in state.observations]
    return Layout(
        rounds=np.array([state.asked_in.get(request.id, 0) for request in requests], np.int64),
        plates=np.array([request.plate for request in requests], str),
        wells=np.array([request.well for request in requests], str),
        on_edge=np.array([on_edge(request.well, plate_wells) for request in requests], bool),
        vouched=np.array([name in state.restored for name in state.observations], bool),
    )


def _outstanding(state: State, settings: Settings, now: datetime) -> Outstanding:
    genes, fruitless = len(state.genes), _fruitless(state)
    late = {name for name in state.pending if settings.is_overdue(state, name, now)}
    return Outstanding(
        pending=values_of([r.before for r in state.pending.values() if r.id not in late], genes),
        overdue=values_of([r.before for r in state.pending.values() if r.id in late], genes),
        infeasible=values_of([request.before for request in closed_as(state, "infeasible")], genes),
        waiting=list(state.pending.values()),
        refused=closed_as(state, "infeasible"),
        fruitless=fruitless,
        fruitless_in=np.array([state.asked_in[str(name)] for name in fruitless.ids], np.int64),
    )


def _fruitless(state: State) -> Observations:
    """The requests that were closed, were carried out differently, or came back with blanks."""
    genes = len(state.genes)
    nothing = "?" * genes
    outcomes = dict.fromkeys(state.closed, nothing)
    for name, seen in state.observations.items():
        if (request := state.requests.get(name)) and request.kind == "step":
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
