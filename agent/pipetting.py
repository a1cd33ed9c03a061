"""Which of the pending wells go on a pick list."""

import logging
from collections.abc import Collection

from ableloop.logic.errors import InputError
from ableloop.logic.records.queries import Query
from ableloop.store.state import State

logger = logging.getLogger("ableloop.agent")


def to_pipette(state: State, plates: Collection[str]) -> list[Query]:
    """Those of these plates, or else all that the sheet holds."""
    pending = [] if state.stop_reason else list(state.pending.values())
    wanted = {plate.upper() for plate in ([plates] if isinstance(plates, str) else plates)}
    for stranger in sorted(wanted - {request.plate for request in pending}):
        raise InputError(f"No well of plate {stranger!r} awaits a result. See the sheet.")
    queries = [
        Query.of(request, state.genes, state.asked_in[request.id], state.tag)
        for request in pending
        if not wanted or request.plate in wanted
    ]
    earlier = dict.fromkeys(query.plate for query in queries if query.round < state.rounds)
    if earlier and not wanted:
        logger.warning(
            "The list includes %s, from an earlier round. If that is pipetted already, name the "
            "plates that you want.",
            ", ".join(earlier),
        )
    return queries
