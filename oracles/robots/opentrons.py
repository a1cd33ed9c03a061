"""A protocol for an Opentrons OT-2 or Flex, which doses one plate after another."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from string import Template
from typing import Annotated, Literal

from pydantic import Field

from ableloop.logic.errors import InputError
from ableloop.logic.records.base import Record
from ableloop.logic.records.queries import Query
from ableloop.logic.records.reagents import Shelf, SupplyError
from ableloop.oracles.robots.transfers import Transfer, transfers, unpadded

LoadName = Annotated[str, Field(pattern=r"^[a-z0-9._]+$")]
FIRST_LINE = "# An Opentrons protocol, written by ableloop. Load it in the Opentrons App."


class Opentrons(Record):
    robot: Literal["OT-2", "Flex"] = "OT-2"
    plate: LoadName | None = None
    sources: dict[str, LoadName] = Field(default_factory=dict)


@dataclass(frozen=True)
class _Pipette:
    name: str
    mount: str
    rack: str
    least: float
    most: float


_PIPETTES = {
    "OT-2": (
        _Pipette("p20_single_gen2", "left", "opentrons_96_tiprack_20ul", 1, 20),
        _Pipette("p300_single_gen2", "right", "opentrons_96_tiprack_300ul", 20, 300),
    ),
    "Flex": (
        _Pipette("flex_1channel_50", "left", "opentrons_flex_96_tiprack_50ul", 1, 50),
        _Pipette("flex_1channel_1000", "right", "opentrons_flex_96_tiprack_1000ul", 5, 1000),
    ),
}
_SLOTS = {
    "OT-2": [str(slot) for slot in range(1, 12)],
    "Flex": [row + column for row in "DCBA" for column in "123" if row + column != "A3"],
}
_PLATES = {96: "corning_96_wellplate_360ul_flat", 384: "corning_384_wellplate_112ul_flat"}
_DEEP_WELLS = "nest_96_wellplate_2ml_deep"
_RACK_TIPS = 96

_PROTOCOL = Template("""\
$first_line
from opentrons import protocol_api

metadata = {"protocolName": $title}
requirements = {"robotType": $robot, "apiLevel": "2.20"}

PLATE, PLATE_SLOT = $plate, $slot
# Name, labware, slot
SOURCES = $sources
# Pipette, mount, tip rack, the racks' slots
PIPETTES = $pipettes
# Plate, well, source plate, source well, microlitres, mount, reagent
TRANSFERS = $transfers


def run(protocol):
    if requirements["robotType"] == "Flex":
        protocol.load_trash_bin("A3")
    sources = {name: protocol.load_labware(kind, slot, name) for name, kind, slot in SOURCES}
    pipettes, tips_used = {}, {}
    for model, mount, rack, slots in PIPETTES:
        racks = [protocol.load_labware(rack, slot) for slot in slots]
        pipettes[mount] = protocol.load_instrument(model, mount, tip_racks=racks)
        tips_used[mount] = 0
    names = dict.fromkeys(transfer[0] for transfer in TRANSFERS)
    plates = {
        name: protocol.load_labware(PLATE, protocol_api.OFF_DECK if at else PLATE_SLOT, name)
        for at, name in enumerate(names)
    }
    on_deck = next(iter(names), None)
    for plate, well, source, source_well, microlitres, mount, _ in TRANSFERS:
        if plate != on_deck:  # the robot waits while you change plates
            protocol.move_labware(plates[on_deck], protocol_api.OFF_DECK)
            protocol.move_labware(plates[plate], PLATE_SLOT)
            on_deck = plate
        pipette = pipettes[mount]
        if tips_used[mount] == $rack_tips * len(pipette.tip_racks):
            protocol.pause(f"Replace the tip racks of the {mount} pipette, and empty the trash.")
            pipette.reset_tipracks()
            tips_used[mount] = 0
        tips_used[mount] += 1
        if requirements["robotType"] == "Flex":
            pipette.configure_for_volume(microlitres)
        pipette.pick_up_tip()
        pipette.aspirate(microlitres, sources[source][source_well])
        pipette.dispense(microlitres, plates[plate][well])
        pipette.drop_tip()
""")


def protocol(queries: Sequence[Query], shelf: Shelf, plate_wells: int, setup: Opentrons) -> str:
    """Users' text stands only in string literals. Each transfer takes a fresh tip."""
    plate = setup.plate or _PLATES[plate_wells]
    if _wells(plate) not in (None, plate_wells):
        raise InputError(f"opentrons.plate is {plate}, but plate_wells is {plate_wells}.")
    moves = transfers(queries, shelf, _nanolitres(plate))
    pipettes = [_pipette(move, setup.robot) for move in moves]
    sources = _sources(moves, shelf, setup)
    slot, *free = _SLOTS[setup.robot]
    racks = _racks(Counter(pipettes), free, len(sources))
    plates = ", ".join(dict.fromkeys(query.plate for query in queries))
    return _PROTOCOL.substitute(
        first_line=FIRST_LINE,
        title=ascii(f"{queries[0].campaign} {plates}" if queries else "No wells"),
        robot=ascii(setup.robot),
        plate=ascii(plate),
        slot=ascii(slot),
        sources=_listed([(*source, at) for source, at in zip(sources.items(), free, strict=False)]),
        pipettes=_listed([(one.name, one.mount, one.rack, at) for one, at in racks.items()]),
        transfers=_listed(list(map(_row, moves, pipettes))),
        rack_tips=_RACK_TIPS,
    )


def _row(move: Transfer, pipette: _Pipette) -> tuple[object, ...]:
    target, source = unpadded(move.well), (move.source_plate, unpadded(move.source_well))
    return move.plate, target, *source, move.microlitres, pipette.mount, move.reagent.name


def _listed(rows: Sequence[tuple[object, ...]]) -> str:
    return "[\n" + "".join(f"    {row!a},\n" for row in rows) + "]"


def _pipette(move: Transfer, robot: str) -> _Pipette:
    small, large = _PIPETTES[robot]
    move.check_range(small.least, large.most, f"the {robot}")
    return small if move.microlitres <= small.most else large


def _racks(tips: Counter[_Pipette], slots: list[str], sources: int) -> dict[_Pipette, list[str]]:
    """The slots after the source plates', each for the pipette that is shortest of tips."""
    if sources > (room := len(slots) - len(tips)):
        raise SupplyError(
            f"The reagents are on {sources} source plates, but the deck has room for {room} beside "
            "the plate and the tips. Gather them on fewer."
        )
    racks: dict[_Pipette, list[str]] = {pipette: [] for pipette in tips}
    needed = {pipette: ceil(count / _RACK_TIPS) for pipette, count in tips.items()}
    for slot in slots[sources:][: sum(needed.values())]:
        racks[min(racks, key=lambda pipette: len(racks[pipette]) / needed[pipette])].append(slot)
    return racks


def _sources(moves: Sequence[Transfer], shelf: Shelf, setup: Opentrons) -> dict[str, str]:
    """Each source plate's labware, which must have the wells and hold what is drawn from them."""
    wide = {one.plate for one in shelf.listed_reagents() if one.well and _beyond_96(one.well)}
    labware, drawn = dict[str, str](), Counter[str]()
    for move in moves:
        name, reagent = move.source_plate, str(move.reagent)
        kind = setup.sources.get(name, _PLATES[384] if name in wide else _DEEP_WELLS)
        labware[name], held = kind, _nanolitres(kind)
        drawn[reagent] += round(move.nanolitres)
        if _wells(kind) == 96 and _beyond_96(move.source_well):
            raise SupplyError(f"{reagent}: {kind} has no such well. Check `opentrons.sources`.")
        if held and drawn[reagent] > held:
            raise SupplyError(
                f"These wells take more {reagent} than the {held:,.10g} nL that a well of {kind} "
                "holds. Name deeper labware in `opentrons.sources`, or list fewer plates."
            )
    return labware


def _beyond_96(well: str) -> bool:
    return well[0] > "H" or int(well[1:]) > 12


def _wells(load_name: str) -> int | None:
    """Opentrons names labware as `maker_WELLS_kind_VOLUME`."""
    found = re.search(r"_(\d+)_", load_name)
    return int(found[1]) if found else None


def _nanolitres(load_name: str) -> float | None:
    found = re.search(r"_(\d+(?:\.\d+)?)(ul|ml)", load_name)
    return float(found[1]) * (1e3 if found[2] == "ul" else 1e6) if found else None
