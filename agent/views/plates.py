"""Plates as the bench needs them: what goes into each well, and the wells of each reagent."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple, TypeVar

from ableloop.logic.records.plates import SHAPES
from ableloop.logic.records.queries import Query, Request
from ableloop.logic.records.reagents import Reagent, Shelf
from ableloop.store.state import State

_Key = TypeVar("_Key")


class Plate(NamedTuple):
    name: str
    rows: int
    columns: int
    wells: dict[str, Request]
    """By position, such as `A07`."""


class Addition(NamedTuple):
    """Something to pipette, and the positions that get it."""

    name: str
    remark: str
    wells: list[str]


def plates_of(state: State, ids: Iterable[str]) -> list[Plate]:
    """The plates of these ids, with only their wells. Imported results are on no plate."""
    chosen, large = dict[str, dict[str, Request]](), set[str]()
    for request in filter(None, map(state.requests.get, ids)):
        chosen.setdefault(request.plate, {})[request.well] = request
    for request in state.requests.values():  # the setting may have changed since it was issued
        if request.well[0] > "H" or int(request.well[1:]) > SHAPES[96][1]:
            large.add(request.plate)
    usual = state.settings["plate_wells"]
    return [
        Plate(name, *SHAPES[384 if name in large else usual], dict(sorted(wells.items())))
        for name, wells in chosen.items()
    ]


def contents(request: Request, genes: Sequence[str]) -> str:
    """What to set in a well, in words."""
    if request.condition:
        return Query.of(request, genes).do
    on, off = (list(compress(genes, map(value.__eq__, request.before))) for value in "10")
    if len(on) + len(off) < len(genes):
        return f"On: {', '.join(on) or 'none'}. Off: {', '.join(off) or 'none'}."
    if not (on and off):
        return "All on" if on else "All off"
    return f"On: {', '.join(on)}. The rest off."


def reagents_in(request: Request, genes: Sequence[str], shelf: Shelf) -> list[Reagent]:
    doses = shelf.contents(Query.of(request, genes)) if shelf.reagents else []
    return [dose.reagent for dose in doses]


def additions(plate: Plate, genes: Sequence[str], shelf: Shelf) -> list[Addition]:
    """The conditions that wells start from, and then each reagent or, with none listed, gene."""
    conditions = _grouped(plate, lambda request: filter(None, [request.condition]))
    found = [Addition(f"Condition {name}", "", wells) for name, wells in conditions.items()]
    if not shelf.reagents:
        return [*found, *(_forced(plate, genes, shelf.inputs) if found else _set(plate, genes))]
    reagents = _grouped(plate, lambda request: reagents_in(request, genes, shelf))
    return found + [
        Addition(reagent.name, _source(reagent), reagents[reagent])
        for reagent in dict.fromkeys(shelf.listed_reagents())
        if reagent in reagents
    ]


def _grouped(plate: Plate, keys: Callable[[Request], Iterable[_Key]]) -> dict[_Key, list[str]]:
    groups: dict[_Key, list[str]] = {}
    for well, request in plate.wells.items():
        for key in keys(request):
            groups.setdefault(key, []).append(well)
    return groups


def _source(reagent: Reagent) -> str:
    if reagent.nanolitres is None:
        return ""
    return f"{reagent.nanolitres:,.10g} nL each, from {reagent.plate}:{reagent.well}"


def _forced(plate: Plate, genes: Sequence[str], inputs: Sequence[str]) -> Iterator[Addition]:
    """A limited lab forces a few genes in each well, and adds the inputs that are on."""
    free = [genes.index(gene) for gene in inputs]

    def values(request: Request) -> set[tuple[int, str]]:
        added = (at for at in free if request.before[at] == "1")
        return {(at, request.before[at]) for at in (*request.forced, *added)}

    verb = "Hold" if any(one.kind == "endpoint" for one in plate.wells.values()) else "Force"
    for (at, value), wells in sorted(_grouped(plate, values).items()):
        forced = f"{verb} {genes[at]} {'on' if value == '1' else 'off'}"
        yield Addition(f"Add {genes[at]}" if at in free else forced, "", wells)


def _set(plate: Plate, genes: Sequence[str]) -> Iterator[Addition]:
    """Any other lab sets every gene in every well."""
    columns = zip(*(request.before for request in plate.wells.values()), strict=True)
    for gene, column in zip(genes, columns, strict=True):
        on, off = (list(compress(plate.wells, map(value.__eq__, column))) for value in "10")
        if on:
            yield Addition(f"{gene} on", "Off in the other wells" * bool(off), on)
        elif off:
            yield Addition(f"{gene} off", "", off)
