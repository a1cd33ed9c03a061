"""Wells as people name them: by id (`Q0007`), by plate (`P1`) or by place (`P1:A07`)."""

import re
from collections.abc import Collection, Iterable, Mapping

from ableloop.logic.errors import InputError
from ableloop.logic.records.queries import Request
from ableloop.store.state import State


def named(state: State, names: Iterable[str]) -> dict[str, bool]:
    """The ids that the names stand for, each with whether it was named singly."""
    known: dict[str, list[str]] = {}
    for request in state.requests.values():
        for key in request.id, request.plate, f"{request.plate}:{request.well}":
            known.setdefault(key, []).append(request.id)
    ids: dict[str, bool] = {}
    for name in names:
        plate, colon, well = name.upper().partition(":")
        key = f"{plate}:{_well(well)}" if colon else plate
        if name in state.unrequested:
            ids[name] = True
        elif key in known:
            ids |= {one: ids.get(one) or bool(colon) or one == key for one in known[key]}
        else:
            raise InputError(f"{name!r} is not an id, plate or well here. Use Q0007, P1 or P1:A07.")
    return ids


def alike(state: State, ids: Collection[str], among: Iterable[str]) -> dict[str, str]:
    """The other wells that ask for the same experiment as one of `ids`, each with that one."""

    def experiment(name: str) -> tuple[str, str, str | None]:
        request = state.requests[name]
        return request.before, request.held, request.record

    firsts, given = {experiment(name): name for name in ids}, set(ids)
    others = (name for name in among if firsts and name not in given)
    return {name: first for name in others if (first := firsts.get(experiment(name)))}


def check_place(request: Request, notes: Mapping[str, str]) -> None:
    """A row whose id and well disagree may hold another well's read-outs."""
    for column, text in notes.items():
        spelled = {"plate": _plate, "well": _well}.get(column.lower())
        if spelled and spelled(text) not in _places(request)[column.lower()]:
            raise InputError(
                f"{request.id} is in plate {request.plate}, well {request.well}, but its {column} "
                f"is {text[:40]!r} here. Check which well was read. If you moved the sample, leave "
                f"`{column}` as it was issued, and note the move in a column of your own."
            )


def _places(request: Request) -> dict[str, tuple[str, ...]]:
    return {"plate": (request.plate,), "well": (request.well, f"{request.plate}:{request.well}")}


def _plate(text: str) -> str:
    return re.sub(r"^(?:PLATE)?[ _-]*P?0*(\d+)(?:\.0)?$", r"P\1", text.strip().upper())


def _well(text: str) -> str:
    found = re.fullmatch(r"(P\d+:)?([A-P])[ -]?0*(\d\d?)", text.strip().upper())
    return f"{found[1] or ''}{found[2]}{int(found[3]):02}" if found else text
