"""PyLabRobot's simulated devices, around cells that follow a model. All is kept in files."""

import os
import signal
from pathlib import Path

from pylabrobot import resources
from pylabrobot.liquid_handling import LiquidHandler
from pylabrobot.liquid_handling.backends import LiquidHandlerChatterboxBackend
from pylabrobot.plate_reading import PlateReader, PlateReaderChatterboxBackend

from ableloop.logic import parse_bnet
from ableloop.oracles import Workcell
from tests.agent.test_reagents import reagents_for

NETWORK = parse_bnet("A, !B\nB, A")
REAGENTS = reagents_for(NETWORK.genes, nanolitres=2000)
OPTIONS = {"workcell": f"{__name__}:build", "incubation_seconds": 0}


def actions(kind):
    """What the devices have done, across processes."""
    path = Path(os.environ["WORKCELL_ACTIONS"])
    lines = map(str.split, path.read_text().splitlines() if path.exists() else [])
    return [tuple(words) for first, *words in lines if first == kind]


def act(kind, *words):
    """`WORKCELL_KILL=dispense 3` kills the process just after the third dispense of all."""
    with Path(os.environ["WORKCELL_ACTIONS"]).open("a") as file:
        print(kind, *words, file=file)
    if os.environ.get("WORKCELL_KILL") == f"{kind} {len(actions(kind))}":
        os.kill(os.getpid(), signal.SIGKILL)


class Handler(LiquidHandlerChatterboxBackend):
    async def pick_up_tips(self, ops, use_channels):
        act("tip", ops[0].resource.name)

    async def aspirate(self, ops, use_channels):
        self.source = ops[0].resource.get_identifier()

    async def dispense(self, ops, use_channels):
        well = ops[0].resource
        act("dispense", well.parent.name, well.get_identifier(), self.source, ops[0].volume)


class Reader(PlateReaderChatterboxBackend):
    async def read_absorbance(self, plate, wells, wavelength):
        """A gene's wavelength is 500 plus its position."""
        act("read", plate.name)
        grid, dispensed = [[None] * 12 for _ in range(8)], actions("dispense")
        for well in wells:
            got = {x[2] for x in dispensed if x[:2] == (plate.name, well.get_identifier())}
            (after,) = NETWORK.step([["B1" in got, "B2" in got]])
            grid[well.get_row()][well.get_column()] = 0.1 + 2 * int(after[wavelength - 500])
        return [{"data": grid}]


class Stacked(Workcell):
    """The campaign's plates take turns in one place on the deck."""

    async def plate(self, name):
        deck = self.handler.deck
        if name.startswith("P") and not deck.has_resource(name):
            carrier = deck.get_resource("plates")
            if carrier[1].resource:
                carrier[1].resource.unassign()
            carrier[1] = resources.cor_96_wellplate_360uL_Fb(name)
        return await super().plate(name)


def build():
    deck, tips = resources.STARLetDeck(), resources.TIP_CAR_480_A00("tips")
    tips[0] = resources.hamilton_96_tiprack_10uL("rack")
    deck.assign_child_resource(tips, rails=1)
    carrier = resources.PLT_CAR_L5AC_A00("plates")
    carrier[0] = resources.cor_96_wellplate_360uL_Fb("S1")
    deck.assign_child_resource(carrier, rails=7)
    reader = PlateReader("reader", 130, 90, 20, Reader())
    deck.assign_child_resource(reader, location=resources.Coordinate(600, 100, 100))
    reads = {gene: {"wavelength": 500 + at} for at, gene in enumerate(NETWORK.genes)}
    return Stacked(LiquidHandler(Handler(), deck), reader, reads)
