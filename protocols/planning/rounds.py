"""A round as it goes to the oracle: retries and new experiments, within the budget, with ids."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, islice

import numpy as np

from ableloop.logic.records.observations import texts_of, values_of
from ableloop.logic.records.queries import Request
from ableloop.protocols.benches.base import Choice, Planned
from ableloop.protocols.benches.forcing import Limits
from ableloop.protocols.design import MAX_ROUND_SIZE, Design
from ableloop.protocols.planning.plates import laid_out, room_for, whole_plates
from ableloop.protocols.situation import Situation

Planner = Callable[[Situation], Iterator[Planned]]

_TRIES = 3  # times the draws that should give enough experiments of one condition
MAX_ATTEMPTS = 3  # a well that fails three times is not failing by chance


def next_round(
    situation: Situation,
    issued: Collection[Request],
    failed: Sequence[Request],
    planner: Planner,
    spare: Iterator[Choice],
) -> list[Request]:
    """`issued` are all earlier requests, and `failed` those of them that failed.

    `spare` are random experiments, for a lab that wants its plates full.
    """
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
        requests += _replicated(design, planned)
    if not requests:
        return []
    plates, left = len({request.plate for request in issued}), _wells_left(situation)
    controls = [request for request in issued if request.role == "control" and feasible(request)]
    rng, wells = situation.rng("plates", plates), list[Request]()
    for group in _by_condition(design, requests):
        most = room_for(design, left - len(wells))
        if design.full_plates:
            group += _filling(design, group, spare, min(most, whole_plates(design, len(group))))
        if group := group[:most]:
            used = plates + len({request.plate for request in wells})
            wells += laid_out(design, group, _control(design, group, controls), used, rng)
    numbers = count(1 + sum("-" not in request.id for request in issued))
    return [replace(request, id=request.id or f"Q{next(numbers):04}") for request in wells]


def room(situation: Situation) -> int:
    """The most wells that the next round may have, apart from its controls."""
    return room_for(situation.design, _wells_left(situation))


def _wells_left(situation: Situation) -> int:
    design = situation.design
    left = MAX_ROUND_SIZE if design.budget is None else max(0, design.budget - situation.spent)
    return min(left, design.round_size or MAX_ROUND_SIZE)


def _by_condition(design: Design, requests: list[Request]) -> Iterable[list[Request]]:
    """The groups that may share plates."""
    groups = defaultdict[str | None, list[Request]](list)
    for request in requests:
        groups[request.condition if design.one_condition_per_plate else None].append(request)
    return groups.values()


def _filling(
    design: Design, group: list[Request], spare: Iterator[Choice], size: int
) -> list[Request]:
    """Random experiments that bring the group to that size."""
    mixed, short = not design.one_condition_per_plate, max(0, size - len(group))
    tried = islice(spare, short * (1 if mixed else _TRIES * max(1, len(design.conditions))))
    fitting = (choice for choice in tried if mixed or choice.condition == group[0].condition)
    planned = (
        Planned(choice, "A random experiment, to fill the plate", mixed) for choice in fitting
    )
    return list(islice((r for one in planned for r in _replicated(design, one)), short))


def _control(design: Design, group: list[Request], earlier: list[Request]) -> Request:
    """The first control that suits these plates; or else their least perturbed experiment."""
    mixed = not design.one_condition_per_plate
    alike = (control for control in earlier if mixed or control.condition == group[0].condition)
    model = next(alike, min(reversed(group), key=lambda request: len(request.forced)))
    why = "Control: the same state on every plate"
    return replace(model, id="", why=why, role="control", random=False)


def _replicated(design: Design, planned: Planned) -> list[Request]:
    request = _request(design, planned)
    return [request, *[replace(request, role="replicate", random=False)] * (design.replicates - 1)]


def _request(design: Design, planned: Planned) -> Request:
    (state, record, condition, forced), why, random, _ = planned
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
