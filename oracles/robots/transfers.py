"""Wells as movements of liquid, which is all that a robot knows."""

from collections.abc import Sequence
from dataclasses import dataclass

from ableloop.logic.records.queries import Query
from ableloop.logic.records.reagents import Reagent, Shelf, SupplyError

STANDARD_NANOLITRES = {96: 360_000, 384: 112_000}
"""What an empty well of a flat-bottomed plate holds."""


@dataclass(frozen=True)
class Transfer:
    reagent: Reagent
    source_plate: str
    source_well: str
    nanolitres: float
    plate: str
    well: str

    @property
    def microlitres(self) -> float:
        return self.nanolitres / 1000

    def check_range(self, least: float, most: float, device: str) -> None:
        """The limits are in microlitres."""
        if not least <= self.microlitres <= most:
            raise SupplyError(
                f"{self.reagent} is given as {self.nanolitres:,.10g} nL, but {device} moves "
                f"{least * 1000:,.10g} to {most * 1000:,.10g} nL. Change its strength and its "
                "`nanolitres`."
            )


def transfers(queries: Sequence[Query], shelf: Shelf, brimful: float | None) -> list[Transfer]:
    """Well by well. `brimful` is what an empty well holds, in nanolitres."""
    shelf.check_listed(queries)
    shelf.check_room(queries, brimful)
    return [_transfer(dose.reagent, query) for query in queries for dose in shelf.contents(query)]


def unpadded(well: str) -> str:
    """Opentrons and PyLabRobot call A01 `A1`."""
    return f"{well[0]}{int(well[1:])}"


def _transfer(reagent: Reagent, query: Query) -> Transfer:
    if not (reagent.plate and reagent.well and reagent.nanolitres):
        raise SupplyError(f"A robot cannot find {reagent}. Give its plate, well and nanolitres.")
    source = reagent.plate, reagent.well, reagent.nanolitres
    return Transfer(reagent, *source, query.plate, query.well)
