"""Which wells a retraction names."""

from collections.abc import Iterable

from ableloop.logic.errors import InputError
from ableloop.store.state import State


def retractable(state: State, names: Iterable[str]) -> list[str]:
    """The ids that ids, plates (`P3`) and wells (`P3:B07`) stand for, less those retracted."""
    known: dict[str, list[str]] = {}
    for request in state.requests.values():
        for key in request.id, request.plate, f"{request.plate}:{request.well}":
            known.setdefault(key, []).append(request.id)
    ids: list[str] = []
    for name in names:
        if name in state.unrequested:
            ids.append(name)
        elif name.upper() in known:
            ids += known[name.upper()]
        else:
            raise InputError(f"{name!r} is not an id, plate or well here. Use Q0007, P1 or P1:A07.")
    return [name for name in dict.fromkeys(ids) if name not in state.retracted]
