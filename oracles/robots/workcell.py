"""A lab's liquid handler and plate reader, as PyLabRobot drives them."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import islice
from math import isfinite
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import read_text, write_atomically
from ableloop.oracles.robots.transfers import Transfer, unpadded

if TYPE_CHECKING:
    from pylabrobot.liquid_handling import LiquidHandler
    from pylabrobot.plate_reading import PlateReader
    from pylabrobot.resources import Plate, TipSpot

Levels = dict[str, float | None]


class Workcell:
    """Plates are found on the handler's deck by name. Subclass it to fetch or read them otherwise.

    `reads` gives each gene's arguments for the reader's `read_fluorescence`, `read_absorbance` or
    `read_luminescence`. Their wavelengths say which is meant.
    """

    def __init__(
        self,
        handler: "LiquidHandler",
        reader: "PlateReader",
        reads: Mapping[str, Mapping[str, Any]],
        least_microlitres: float = 0.5,
    ) -> None:
        self.handler, self.reader, self.reads = handler, reader, reads
        self.least_microlitres = least_microlitres

    async def plate(self, name: str) -> "Plate":
        """A source plate or a campaign's plate, where the pipette can reach it."""
        if not self.handler.deck.has_resource(name):
            raise InputError(f"The deck has no plate named {name!r}. Add it to the workcell.")
        return self.handler.deck.get_resource(name)

    async def read(self, name: str, wells: Sequence[str]) -> dict[str, Levels]:
        """Each well's level of each gene. The plate goes to the reader, and back."""
        plate = await self.plate(name)
        home, items = plate.parent, [plate.get_item(unpadded(well)) for well in wells]
        await self.reader.open()
        await self.handler.move_plate(plate, self.reader)
        await self.reader.close()
        grids = {gene: await self._grid(items, how) for gene, how in self.reads.items()}
        await self.reader.open()
        await self.handler.move_plate(plate, home)
        return {
            well: {g: _level(grid[item.get_row()][item.get_column()]) for g, grid in grids.items()}
            for well, item in zip(wells, items, strict=True)
        }

    async def replace_tips(self, used: Path) -> None:
        """Return once the racks are full again."""
        raise InputError(f"The tips have run out. Fill every rack, and then delete {used}.")

    async def check(self, well: Sequence[Transfer]) -> None:
        """Refuse a well that could not be finished, before any of it is done."""
        for move in well if self._tips else ():
            move.check_range(self.least_microlitres, self._tips[-1][0], "this liquid handler")
            await self._ends(move)
        if len(self._tips_for(well, set())) < len(well):
            raise InputError("The deck has too few tips for one well. Add a rack to the workcell.")

    async def dose(self, well: Sequence[Transfer], used: Path, touched: Callable[[], None]) -> None:
        """One well's transfers, each with a fresh tip. `touched` is called before each dispense."""
        for move, tip in zip(well, await self._take_tips(well, used), strict=True):
            source, target = await self._ends(move)
            await self.handler.pick_up_tips([tip])
            await self.handler.aspirate([source], [move.microlitres])
            touched()
            await self.handler.dispense([target], [move.microlitres])
            await self.handler.discard_tips()

    async def _ends(self, move: Transfer) -> tuple[Any, Any]:
        source, target = await self.plate(move.source_plate), await self.plate(move.plate)
        return source.get_item(unpadded(move.source_well)), target.get_item(unpadded(move.well))

    async def _take_tips(self, well: Sequence[Transfer], used: Path) -> list["TipSpot"]:
        """All at once, so that they never run out within a well.

        The file `used` names the empty spots, which a deck that is built anew shows as full.
        """
        taken = set(read_text(used).splitlines() if used.exists() else ())
        if len(tips := self._tips_for(well, taken)) < len(well):
            await self.replace_tips(used)
            tips, taken = self._tips_for(well, set()), set()
        write_atomically(used, "\n".join(sorted(taken | {tip.name for tip in tips})).encode())
        return tips

    def _tips_for(self, well: Sequence[Transfer], taken: set[str]) -> list["TipSpot"]:
        """The smallest that fit, as far as they go."""
        tips: list[TipSpot] = []
        for move in well:
            fitting = (spot for most, spot in self._tips if most >= move.microlitres)
            fresh = (spot for spot in fitting if spot.name not in taken and spot not in tips)
            tips += islice(fresh, 1)
        return tips

    @cached_property
    def _tips(self) -> list[tuple[float, "TipSpot"]]:
        """Every spot with the microlitres that its tip holds, the smallest first."""
        spots = (one for one in self.handler.deck.get_all_children() if one.category == "tip_spot")
        return sorted(((spot.make_tip().maximal_volume, spot) for spot in spots), key=itemgetter(0))

    async def _grid(self, wells: Sequence[Any], how: Mapping[str, Any]) -> Any:
        read = self.reader.read_luminescence
        if "excitation_wavelength" in how:
            read = self.reader.read_fluorescence
        elif "wavelength" in how:
            read = self.reader.read_absorbance
        return (await read(wells=wells, use_new_return_type=True, **how))[0]["data"]


def _level(value: float | None) -> float | None:
    return float(value) if value is not None and isfinite(value) else None
