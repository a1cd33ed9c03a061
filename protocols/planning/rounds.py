"""A round as it goes to the oracle: retries and new experiments, within the budget, with ids."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import count, islice

import numpy as np

from ableloop.logic.records.observations import texts_of, values_of
from ableloop.logic.records.queries import Request
from ableloop.protocols.benches.base import Planned
from ableloop.protocols.benches.forcing import Limits
from ableloop.protocols.design import MAX_ROUND_SIZE, Design
from ableloop.protocols.planning.plates import laid_out, room_for
from ableloop.protocols.situation import Situation

Planner = Callable[[Situation], Iterator[Planned]]

MAX_ATTEMPTS = 3  # a well that fails three times is not failing by chance


def next_round(
    situation: Situation,
    issued: Collection[Request],
    failed: Sequence[Request],
    planner: Planner,
) -> list[Request]:
    """`issued` are all earlier requests, and `failed` those of them that failed."""
    design = situation.design
    ids = {request.id for request in issued} if failed else set()
    barred = set(texts_of(situation.outstanding.infeasible)) if design.kind == "step" else set()

    def feasible(request: Request) -> bool:
        """The limits may have changed since it was first asked."""
        if request.before in barred or not design.conditions or request.record:
            return request.before not in barred
        return Limits.of(design).allows(request, list(design.conditions))

    retries = [r for r in map(_retry, failed) if r and r.id not in ids and feasible(r)]
    del retries[room(situation) :]
    if retries:
        again = values_of([retry.before for retry in retries], situation.genes)
        pending = np.r_[situation.outstanding.pending, again]
        situation = replace(situation, outstanding=situation.outstanding._replace(pending=pending))
    requests = list(retries)
    for planned in islice(
        planner(situation), (room(situation) - len(retries)) // design.replicates
    ):
        request = _request(design, planned)
        requests += [request] + [replace(request, role="replicate", random=False)] * (
            design.replicates - 1
        )
    if not requests:
        return []
    earlier = (request for request in issued if request.role == "control")
    untreated = min(reversed(requests), key=lambda request: len(request.forced))
    model = next(filter(feasible, earlier), untreated)
    control = replace(
        model, id="", why="Control: the same state on every plate", role="control", random=False
    )
    plates = len({request.plate for request in issued})
    numbers = count(1 + sum("-" not in request.id for request in issued))
    return [
        replace(request, id=request.id or f"Q{next(numbers):04}")
        for request in laid_out(design, requests, control, plates, situation.rng("plates", plates))
    ]


def room(situation: Situation) -> int:
    """The most wells that the next round may have, apart from its controls."""
    design = situation.design
    left = MAX_ROUND_SIZE if design.budget is None else max(0, design.budget - situation.spent)
    return room_for(design, min(left, design.round_size or MAX_ROUND_SIZE))


def _request(design: Design, planned: Planned) -> Request:
    (state, record, condition, forced), why, random = planned
    if forced is None and (start := design.conditions.get(condition or "")):
        forced = tuple(
            g
            for g, name in enumerate(design.genes)
            if name not in design.inputs and start[name] != state[g]
        )
    (before,) = texts_of(state[None])
    return Request(
        "",
        before,
        why,
        record=record,
        condition=condition,
        forced=forced or (),
        kind=design.kind,
        inputs=tuple(design.input_positions) if condition else (),
        random=random,
    )


def budget_spent(situation: Situation) -> bool:
    """Whether the budget has no room for one more experiment."""
    design = situation.design
    if design.budget is None:
        return False
    return room_for(design, max(0, design.budget - situation.spent)) < design.replicates


def _retry(request: Request) -> Request | None:
    """`Q0007` is tried again as `Q0007-2`."""
    first, _, attempt = request.id.partition("-")
    if int(attempt or 1) >= MAX_ATTEMPTS:
        return None
    return replace(
        request, id=f"{first}-{int(attempt or 1) + 1}", why=f"Repeats {request.id}, which failed"
    )
