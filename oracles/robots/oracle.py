"""An oracle that pipettes each plate through PyLabRobot, lets it incubate, and reads it."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from threading import Thread, main_thread

from filelock import FileLock

from ableloop.logic.errors import InputError, needs_extra
from ableloop.logic.formats.files import read_toml
from ableloop.logic.records.queries import Query
from ableloop.logic.records.reagents import Shelf
from ableloop.oracles.interface import Abilities, Delivery
from ableloop.oracles.robots.progress import Progress
from ableloop.oracles.robots.transfers import transfers, unpadded
from ableloop.oracles.robots.workcell import Workcell


class PyLabRobot:
    """`workcell` names, as `module:function`, something that returns a `Workcell`.

    The robot works in a thread, so the agent never waits for it. The workcell is built anew for
    each spell of work, so that going on after a fault is the same as going on after a crash.
    """

    def __init__(
        self, genes: Sequence[str], folder: Path, workcell: str, incubation_seconds: float
    ) -> None:
        with needs_extra("robots"):
            import_module("pylabrobot")
        if not isinstance(incubation_seconds, int | float) or not incubation_seconds >= 0:
            raise InputError("Give incubation_seconds as a number, 0 or more.")
        try:
            self._build = resolve_name(str(workcell))
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"The workcell {workcell!r} cannot be loaded: {error}.") from None
        self._genes, self._incubation = genes, incubation_seconds
        self._settings, self._home = Path(folder, "campaign.toml"), Path(folder, "robot")
        self._home.mkdir(exist_ok=True)
        self._progress = Progress(self._home / "wells.db")
        self._pending: Sequence[Query] = ()
        self._worker: Thread | None = None
        self._fault: Exception | None = None

    def abilities(self) -> Abilities:
        return Abilities(self._genes)

    def submit(self, queries: Sequence[Query]) -> None:
        self._progress.queue(query.id for query in queries)
        self._resume(list({query.id: query for query in (*self._pending, *queries)}.values()))

    def collect(self, pending: Sequence[Query]) -> Iterator[Delivery]:
        """A fault is raised until the robot gets past it, but holds back no results."""
        fault, wells = self._fault, self._progress.wells()
        self._resume(pending)
        readings = {query.id: wells[query.id].reading for query in pending if query.id in wells}
        if ready := {name: reading for name, reading in readings.items() if reading is not None}:
            yield Delivery(ready)
        elif fault and any(self._due()):
            raise fault.with_traceback(None)

    def wait(self) -> None:
        """Return once the robot has done all that is due now."""
        if self._worker:
            self._worker.join()

    def _resume(self, pending: Sequence[Query]) -> None:
        self._pending = pending
        if not (self._worker and self._worker.is_alive()) and any(self._due()):
            self._worker = Thread(target=self._work, name="robot", daemon=False)
            self._worker.start()

    def _due(self) -> tuple[list[Query], list[Query]]:
        """The wells of the next plate to read, and those of the next plate to dose."""
        wells, plates = self._progress.wells(), dict[str, list[Query]]()
        for query in self._pending:
            if query.id in wells and wells[query.id].stage != "finished":
                plates.setdefault(query.plate, []).append(query)
        to_dose: list[Query] = []
        for plate in plates.values():
            if undosed := [query for query in plate if wells[query.id].stage != "dosed"]:
                to_dose = to_dose or undosed
            elif max(wells[query.id].since for query in plate) + self._incubation <= time.time():
                return plate, to_dose
        return [], to_dose

    def _work(self) -> None:
        """The lock keeps out a second robot, and lapses with a process that dies."""
        try:
            with FileLock(self._home / "lock"):
                self._progress.fail_interrupted()
                if any(self._due()):
                    asyncio.run(self._spell(self._build()))
            self._fault = None
        except Exception as error:  # the agent hears of it from `collect`
            self._fault = error

    async def _spell(self, cell: Workcell) -> None:
        if not isinstance(cell, Workcell):
            raise InputError("The option `workcell` must name a function that returns a Workcell.")
        for stranger in sorted(cell.reads.keys() - set(self._genes)):
            raise InputError(f"The workcell reads {stranger!r}, which is not one of the genes.")
        async with AsyncExitStack() as devices:
            await devices.enter_async_context(cell.handler)
            await devices.enter_async_context(cell.reader)
            while main_thread().is_alive() and any(due := self._due()):
                await (self._read(cell, due[0]) if due[0] else self._dose(cell, due[1]))

    async def _dose(self, cell: Workcell, queries: Sequence[Query]) -> None:
        shelf = Shelf.of(read_toml(self._settings), str(self._settings))
        plate = await cell.plate(queries[0].plate)
        brimful = 1000 * plate.get_item(unpadded(queries[0].well)).max_volume
        moves = {query.id: transfers([query], shelf, brimful) for query in queries}
        for well in moves.values():
            await cell.check(well)
        for name, well in moves.items():
            if not main_thread().is_alive():  # the program is ending: spoil no well
                return
            touched = partial(self._progress.reach, name, "dosing")
            await cell.dose(well, self._home / "used-tips.txt", touched)
            self._progress.reach(name, "dosed")
            self._fault = None

    async def _read(self, cell: Workcell, queries: Sequence[Query]) -> None:
        levels = await cell.read(queries[0].plate, [query.well for query in queries])
        self._progress.finish({query.id: levels[query.well] for query in queries})
