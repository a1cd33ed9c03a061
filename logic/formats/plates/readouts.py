"""The values of a plate's file, one by one, and the genes that they belong to."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import NamedTuple

from ableloop.logic.errors import InputError
from ableloop.logic.formats.plates.names import gene_called, genes_in, is_id
from ableloop.logic.formats.tables.cells import UNREADABLE, Symbols, complaint
from ableloop.logic.formats.tables.numbers import Numbers
from ableloop.logic.genes import GeneFinder
from ableloop.logic.records.report import some
from ableloop.logic.records.results import Result, Skipped, Spot

_FAULTS = {"missed", "masked", "path?", "range?", "error", "invalid", "?????"}


class Readout(NamedTuple):
    place: str
    spot: Spot
    channel: str
    """What the file calls the thing that was measured: a target, a dye, a wavelength, or blank."""
    cell: str
    ct: bool = False


@dataclass
class PlateFile:
    readouts: list[Readout] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    targets: set[str] = field(default_factory=set)
    """The channels that are meant as genes' names, and so must match one whole."""
    separator: str = ""
    _reads: Counter[tuple[Spot, str]] = field(default_factory=Counter)

    def add_read(self, readout: Readout) -> None:
        """A well that is read again under the same name is in a new channel: `450`, `450 #2`."""
        self._reads[key := (readout.spot, readout.channel)] += 1
        again = f" #{self._reads[key]}" * (self._reads[key] > 1)
        self.readouts.append(readout._replace(channel=(readout.channel + again).strip()))

    def channels(self) -> list[str]:
        return list(dict.fromkeys(one.channel for one in self.readouts if one.cell.strip()))

    def rows(self, chosen: dict[str, int], genes: Sequence[str]) -> Iterator[Result]:
        """One for each value in the chosen channels. The others join `skipped`."""
        unused = (channel for channel in self.channels() if channel not in chosen)
        self.skipped += [(f"values of {name!r}", "not matched to a gene") for name in unused]
        used = [one for one in self.readouts if one.channel in chosen and one.cell.strip()]
        numbers = Numbers(self.separator)
        for one in used:
            numbers.survey(one.place, [one.cell])
        numbers.settle()
        symbols = Symbols(numbers)
        others = self._other_targets(chosen, numbers)
        for one in used:
            gene = chosen[one.channel]
            if one.cell.strip().lower() in _FAULTS:
                self.skipped.append((one.place, f"{genes[gene]} reads {one.cell.strip()}"))
            else:
                yield replace(_row(one, gene, genes, symbols), notes=others.get(_sample(one), {}))

    def _other_targets(self, chosen: dict[str, int], numbers: Numbers) -> dict[str, dict[str, str]]:
        """By sample, the median of each target that is no gene. It may be a reference gene."""
        levels: dict[str, dict[str, list[float]]] = {}
        for one in self.readouts:
            other = one.channel in self.targets and one.channel not in chosen
            if other and (level := numbers.value(one.cell)) is not None:
                levels.setdefault(_sample(one), {}).setdefault(one.channel, []).append(level)
        return {
            sample: {target: f"{median(values):.10g}" for target, values in targets.items()}
            for sample, targets in levels.items()
        }


def _sample(one: Readout) -> str:
    return one.spot.sample if is_id(one.spot.sample) else f"{one.spot.plate}:{one.spot.well}"


def _row(one: Readout, gene: int, genes: Sequence[str], symbols: Symbols) -> Result:
    (symbol, raw), spot = symbols.state([one.cell]), one.spot
    if symbol == UNREADABLE:
        problem = complaint(genes[gene], one.cell, "Use a number, or a blank for unknown.")
        symbol, spot = "?", spot._replace(problems=(problem,))
    return Result(
        "",
        "=" * len(genes),
        ("?" * gene + symbol).ljust(len(genes), "?"),
        place=one.place,
        raw_after={gene: raw[0]} if raw else None,
        ct=(gene,) * one.ct,
        unknown=(("after", gene),) * (symbol == "?"),
        spot=spot,
    )


def genes_by_channel(
    file: PlateFile, genes: Sequence[str], given: Sequence[str], name: str
) -> dict[str, int]:
    """From what the user gave, else from the channels' own names, else from the file's `name`."""
    channels, find = file.channels(), GeneFinder(genes)
    mentioned = {
        channel: {gene_called(channel, find)}
        if channel in file.targets
        else genes_in(channel, genes)
        for channel in channels
    }
    own = {c: at for c, found in mentioned.items() for at in found if len(found) == 1}
    stated = {channel: at for channel, at in own.items() if at is not None}
    if given:
        return _as_given(given, channels, stated, genes)
    if len(channels) == 1 and channels[0] not in file.targets:
        named = genes_in(name, genes)
        if stated and named and not named & {*stated.values()}:
            raise InputError("its name says one gene, and its content another. Give --gene.")
        if not stated and len(named) == 1:
            return {channels[0]: named.pop()}
    if not stated:
        raise InputError(f"it does not say which gene was read. {_remedy(channels)}")
    return stated


def _as_given(
    given: Sequence[str], channels: list[str], stated: dict[str, int], genes: Sequence[str]
) -> dict[str, int]:
    """Each is `CHANNEL=GENE`; or else they are genes, one for each channel or a choice of them."""
    find = GeneFinder(genes)
    if all("=" in text and text not in genes for text in given):
        pairs = [[part.strip() for part in text.rsplit("=", 1)] for text in given]
        for channel in (channel for channel, _ in pairs if channel not in channels):
            raise InputError(f"it has nothing called {channel!r}. {_remedy(channels)}")
        return stated | {channel: find(gene) for channel, gene in pairs}
    wanted = [find(text.strip()) for text in given]
    if {*wanted} <= {*stated.values()}:
        return {channel: at for channel, at in stated.items() if at in wanted}
    if len(wanted) != len(channels):
        raise InputError(f"it is not clear which values --gene stands for. {_remedy(channels)}")
    chosen = dict(zip(channels, wanted, strict=True))
    for channel in (channel for channel, at in stated.items() if chosen[channel] != at):
        raise InputError(
            f"it says {channel!r}, but --gene says {genes[chosen[channel]]}. If the file is wrong, "
            f'give --gene "{channel}={genes[chosen[channel]]}".'
        )
    return chosen


def _remedy(channels: list[str]) -> str:
    if len(channels) == 1:
        called = f"Its values are called {channels[0]!r}. " * bool(channels[0])
        return f"{called}Give --gene, or put the gene's name in the file."
    return (
        f"It has {some([repr(channel) for channel in channels])}. "
        f'Name the gene of each that you want, as in --gene "{channels[0]}=GENE".'
    )
