"""Which plate a file is of, when it does not say."""

from collections.abc import Sequence

from ableloop.logic.errors import InputError
from ableloop.logic.records.observations import Observation
from ableloop.logic.records.report import some
from ableloop.logic.records.results import BOUNDS, Result
from ableloop.store.state import State

_ALIKE = 0.8
_Values = dict[tuple[str, int], str | float]
"""By well and gene."""


def only_plate(state: State, rows: Sequence[tuple[str, Result]]) -> str:
    """The plate that awaits these results. Refused if the file could also be an earlier plate."""
    told = {(well, gene): x for well, row in rows for gene, x in _values(row).items()}
    recorded: dict[str, _Values] = {request.plate: {} for request in state.requests.values()}
    for name, seen in (state.observations | state.withdrawn).items():
        if request := state.requests.get(name):
            recorded[request.plate] |= {(request.well, g): x for g, x in _values(seen).items()}
    pending, genes = {r.plate for r in state.pending.values()}, {gene for _, gene in told}
    plates = [
        plate
        for plate, values in recorded.items()
        if plate in pending
        or (values and genes - {gene for _, gene in values})
        or _resembles(told, values)
    ] or list(recorded)
    if not plates:
        raise InputError("no plate has been issued yet. Run `ask` first.")
    if len(plates) > 1:
        raise InputError(
            f"it names no plate, and could be any of {some(plates)}. Give --plate, or put the "
            f"plate in the file's name, as in {plates[-1]}.csv."
        )
    return plates[0]


def _values(row: Result | Observation) -> dict[int, str | float]:
    symbols: dict[str, str | float] = {"0": 0.0, "F": 0.0, "1": 1.0, "T": 1.0, **BOUNDS}
    plain = {at: symbols[symbol] for at, symbol in enumerate(row.after) if symbol in symbols}
    return {**plain, **(row.raw_after or {}), **(row.bounds_after or {})}


def _resembles(told: _Values, recorded: _Values) -> bool:
    """Whether most values match, in the wells that both have: a reader also reads empty ones."""
    same = [told[key] == recorded[key] for key in told.keys() & recorded.keys()]
    covered = 2 * len(same) >= min(len(told), len(recorded))
    return bool(same) and covered and sum(same) >= _ALIKE * len(same)
