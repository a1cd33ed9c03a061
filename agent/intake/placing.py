"""Finding the ids of results that a file names only by well or by sample."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ableloop.agent.intake.plate_choice import only_plate
from ableloop.agent.intake.pooling import pooled
from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import naming
from ableloop.logic.formats.plates.names import ISSUED_PLATE, is_id
from ableloop.logic.records.report import some
from ableloop.logic.records.results import Result, Results, Spot
from ableloop.store.state import State

_WELL = re.compile(r"[A-P]\d\d")
_SMALL_PLATE = re.compile(r"[A-H](0\d|1[0-2])")
_Spotted = Sequence[tuple[Spot, Result]]


def placed(state: State, results: Results) -> Results:
    """With one row for each id. What cannot be joined is among the skipped, or the problems."""
    spotted = [(row.spot, row) for row in results.rows if row.spot]
    if not spotted:
        return results
    placing = _Placing(state, results)
    with naming(results.source):
        if any(is_id(spot.sample) for spot, _ in spotted):
            placing.by_sample(spotted)
        else:
            placing.by_well(spotted)
    return placing.outcome()


class _Placing:
    def __init__(self, state: State, results: Results) -> None:
        self._state, self._results = state, results
        self._skipped, self._problems = list(results.skipped), list(results.problems)
        self._remarks, self._assumed = list(results.remarks), ""
        self._found: dict[str, list[Result]] = {}

    def by_sample(self, spotted: _Spotted) -> None:
        """If samples fill several wells each, they are on another plate: ignore their wells."""
        wells = {(spot.sample, spot.well) for spot, _ in spotted if is_id(spot.sample)}
        if shared_out := len(wells) > len(dict(wells)):
            self._remarks.append("Samples fill several wells each, so they were matched by name.")
        for spot, row in spotted:
            request = self._state.requests.get(spot.sample)
            if not is_id(spot.sample):
                self._skipped.append((row.place, f"sample {spot.sample!r} is not an id"))
            elif not request:
                self._complain(row, f"{spot.sample} was never issued by this campaign. Check it.")
            elif shared_out or _agrees(spot, request.plate, request.well, self._results.plate):
                self._take(request.id, spot, row)
            else:
                self._complain(
                    row,
                    f"{request.id} belongs in {request.plate}:{request.well}, but the file has it "
                    "elsewhere. If the samples were moved to another plate, give --plate other.",
                )

    def by_well(self, spotted: _Spotted) -> None:
        wells = [(spot, row) for spot, row in spotted if _WELL.fullmatch(spot.well)]
        if not wells:
            raise InputError("it has no wells such as A07, and no sample names such as Q0007.")
        for spot, row in spotted:
            if not _WELL.fullmatch(spot.well) and (row.is_read or row.closure):
                self._complain(row, f"{spot.well!r} is not a well such as A07. Mend or remove it.")
        plate = self._plate(wells)
        ids = {(r.plate, r.well): r.id for r in self._state.requests.values()}
        read, others = set[tuple[str, str]](), set[str]()
        for spot, row in wells:
            place = plate or spot.plate, spot.well
            read |= {place} if row.is_read or row.closure or spot.problems else set()
            if place in ids:
                self._take(ids[place], spot, row)
            else:
                others.add(":".join(place) if spot.plate else spot.well)
        if others:
            self._skipped.append((", ".join(sorted(others)), "nothing was asked for there"))
        for name in sorted({plate for plate, _ in read}):
            asked = {well for at, well in ids if at == name}
            self._check_layout(name, {well for at, well in read if at == name}, asked)

    def outcome(self) -> Results:
        rows = [row for row in self._results.rows if not row.spot]
        for name, group in self._found.items():
            try:
                rows.append(pooled(name, group, self._state.genes, self._skipped))
            except InputError as error:
                self._complain(group[-1], str(error))
        if any(key.startswith("replicates") for row in rows for key in row.notes):
            self._remarks.append("Of a sample's replicate wells, the median was taken.")
        return replace(
            self._results,
            rows=rows,
            skipped=list(dict.fromkeys(self._skipped)),
            problems=list(dict.fromkeys(self._problems)),
            remarks=self._remarks,
            assumed_plate=self._assumed,
        )

    def _plate(self, spotted: _Spotted) -> str:
        """The plate of all rows, or a blank if each names its own."""
        given, stated = self._results.plate, {spot.plate for spot, _ in spotted}
        ours = sorted(filter(ISSUED_PLATE.fullmatch, stated))
        if len(ours) == len(stated) and (not given or ours == [given]):
            return ""
        if len(stated) > 1 and not (given and stated == {given, ""}):
            raise InputError(
                f"its rows are on plates {some(sorted(map(repr, stated)))}. Give each row a plate "
                "such as P1, and no other in --plate or the file's name."
            )
        if ours and ours != [given]:
            raise InputError(f"it says plate {ours[0]}, but its name or --plate says {given}.")
        if given:
            return given
        if name := stated.pop():
            raise InputError(
                f"its plate is called {name!r}, but the campaign's plates are P1, P2 and so on. "
                "Say which it is, with --plate."
            )
        plate = only_plate(self._state, [(spot.well, row) for spot, row in spotted])
        if any(request.plate != plate for request in self._state.requests.values()):
            self._assumed = plate
        self._remarks.append(f"The file names no plate, and was taken for {plate}.")
        return plate

    def _check_layout(self, plate: str, read: set[str], asked: set[str]) -> None:
        """Refuse a plate with another layout, whose values would go to the wrong experiments."""
        if not asked:
            raise InputError(f"plate {plate} was never issued. Say which it is, with --plate.")
        if self._state.settings["plate_wells"] == 96 and not all(map(_SMALL_PLATE.fullmatch, read)):
            raise InputError(
                f"it is of a 384-well plate, but {plate} has 96 wells. Check the file."
            )
        if 2 * len(read & asked) < min(len(read), len(asked)):
            raise InputError(
                f"its wells are not those of plate {plate}: it has values in "
                f"{some(sorted(read - asked))}, and none in {some(sorted(asked - read))}. Check "
                "the plate. If it was laid out differently, name each sample by its id."
            )

    def _take(self, name: str, spot: Spot, row: Result) -> None:
        for problem in spot.problems:
            self._complain(row, problem)
        self._found.setdefault(name, []).append(row)

    def _complain(self, row: Result, problem: str) -> None:
        self._problems.append(f"{row.place}: {problem}")


def _agrees(spot: Spot, plate: str, well: str, given: str) -> bool:
    """Whether a sample is where the sheet put it. A bare well number or a barcode is ignored."""
    plates = filter(ISSUED_PLATE.fullmatch, (spot.plate, given))
    return {*plates} <= {plate} and (spot.well == well or not _WELL.fullmatch(spot.well))
