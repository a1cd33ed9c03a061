"""The ways in which the simulator can be as bad as a real bench."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Self
from zlib import crc32

import numpy as np
from pydantic import Field, model_validator

from ableloop.logic.records.base import Record
from ableloop.logic.records.observations import UNKNOWN, Values
from ableloop.logic.records.plates import on_edge
from ableloop.logic.records.queries import Query
from ableloop.logic.records.scales import FALLING, LOGARITHMS, Floats, Readouts, readouts_by_gene

Chance = Annotated[float, Field(ge=0, le=1)]
Deviation = Annotated[float, Field(ge=0, le=5)]

_OFF = 100.0  # a usual background, in a reader's units
_SINGLE_COPY = 37.0  # about the cycle at which one molecule crosses


class Flaws(Record):
    """Chances are for each gene in each well alone. Plates are counted from 1."""

    noise: float = Field(0.0, ge=0, le=0.5)
    noisy_genes: dict[str, Chance] = Field(default_factory=dict)
    """Genes with a rate of their own."""
    drop_outs: Chance = 0.0
    """The chance that a gene which is on is read as off."""
    missing: Chance = 0.0
    spread: float | None = Field(None, gt=0)
    """If given, read-outs are continuous: 0 or 1 plus a normal error with this deviation."""
    sigma: float | None = Field(None, gt=0, le=5)
    """If given, read-outs are log-normal levels, whose natural logarithms have this deviation."""
    fold: float = Field(10.0, gt=1, le=1e6)
    """With `sigma`, the on level over the off level."""
    hill: float | None = Field(None, ge=1, le=20)
    """If given, genes at rest respond gradually, with this Hill coefficient."""
    efficacy: dict[str, Chance] | Chance = 1.0
    """With `hill`, the share of a gene that holding it off removes, for all genes or by name."""
    inhibited: tuple[str, ...] = ()
    """With `hill`, genes that are held off by an inhibitor, and so still read as if free."""
    baselines: Deviation = 0.0
    """How far the genes' off levels differ from each other."""
    plate_offsets: Deviation = 0.0
    """How far a plate shifts all genes together."""
    gene_offsets: Deviation = 0.0
    """How far it shifts each gene besides."""
    drift: float = Field(0.0, ge=-1, le=1)
    """The shift from each plate to the next."""
    readout: Readouts = None
    """What the levels are reported as."""
    update_chance: Chance = 1.0
    failed_knockdowns: Chance = 0.0
    """The chance that a gene which is set or held off is on."""
    hidden: tuple[str, ...] = ()
    """Genes that can be neither set nor read."""
    hidden_on: Chance = 0.5
    """Also the chance that a gene starts on, where the condition leaves it out."""
    unread: tuple[str, ...] = ()
    """Genes that can be set, but not read."""
    snapshots: bool = False
    """Whether a gene that oscillates is read at a random moment, and not as unknown."""
    dead_reporters: dict[str, Annotated[int, Field(ge=1)]] = Field(default_factory=dict)
    """Genes that read off from this round on."""
    dead_plates: tuple[int, ...] = ()
    rotated_plates: tuple[int, ...] = ()
    shuffled_plates: tuple[int, ...] = ()
    swapped_wells: tuple[int, ...] = ()
    """Plates on which two wells change places."""
    edge_effect: Chance = 0.0
    """The chance that a gene is read as off in a well at the edge."""
    plate_wells: int = 96
    seed: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _levels_make_sense(self) -> Self:
        if self.spread and self.sigma:
            raise ValueError("give `spread` or `sigma`, not both")
        shifts = self.baselines or self.plate_offsets or self.gene_offsets or self.drift
        if shifts and not self.gives_levels:
            raise ValueError("baselines, offsets and drift shift levels: give `sigma` too")
        if (self.efficacy != 1 or self.inhibited) and not self.hill:
            raise ValueError("`efficacy` and `inhibited` need `hill`, and `hill` needs `sigma`")
        if self.hill and not self.sigma:
            raise ValueError("`hill` needs `sigma`")
        return self

    @property
    def gives_levels(self) -> bool:
        return bool(self.spread or self.sigma)

    def levels(
        self, values: Values | Floats, query: Query, genes: Sequence[str], rng: np.random.Generator
    ) -> Floats:
        """With `sigma`, shifts are in natural logarithms too."""
        readouts = readouts_by_gene(self.readout, genes)
        kinds = np.array([readouts.get(gene, "level") for gene in range(len(genes))])
        shifts = self._shifts(_number(query.plate), len(genes))
        if not self.sigma:
            values = np.where(np.isin(kinds, FALLING), 1 - values, values)
            return np.asarray(rng.normal(values, self.spread or 0) + shifts).round(4)
        values = np.where(kinds == "inverse", 1 - values, values)
        levels = _OFF * np.exp(rng.normal(np.log1p(values * (self.fold - 1)), self.sigma) + shifts)
        logs = np.where(kinds == "ct", _SINGLE_COPY - np.log2(levels), np.log2(levels))
        return np.asarray(np.where(np.isin(kinds, LOGARITHMS), logs, levels), float).round(4)

    def _shifts(self, plate: int, genes: int) -> Floats:
        own = np.random.default_rng([self.seed, crc32(b"baselines")]).normal(size=genes)
        draws = np.random.default_rng([self.seed, crc32(b"offsets"), plate]).normal(size=genes + 1)
        shared = self.plate_offsets * draws[0] + self.drift * (plate - 1)
        return np.asarray(self.baselines * own + self.gene_offsets * draws[1:] + shared)

    def named_genes(self) -> set[str]:
        weak = self.efficacy if isinstance(self.efficacy, dict) else ()
        faulty = {*self.noisy_genes, *self.dead_reporters}
        return {*self.hidden, *self.unread, *self.inhibited, *weak, *faulty}

    def efficacies(self, genes: Sequence[str]) -> Floats:
        given = self.efficacy
        return np.array([given.get(g, 1.0) if isinstance(given, dict) else given for g in genes])

    def misread(
        self, true: Values, query: Query, genes: Sequence[str], rng: np.random.Generator
    ) -> Values:
        flips, lost, dropped, dried = rng.random((4, len(true)))
        values = true ^ (flips < [self.noisy_genes.get(gene, self.noise) for gene in genes])
        values[(true == 1) & (dropped < self.drop_outs)] = 0
        values[[self.dead_reporters.get(gene, np.inf) <= query.round for gene in genes]] = 0
        values[dried < self.edge_effect * on_edge(query.well, self.plate_wells)] = 0
        values[:] *= _number(query.plate) not in self.dead_plates
        values[(lost < self.missing) | (true == UNKNOWN) | np.isin(genes, self.unread)] = UNKNOWN
        return np.asarray(values)

    def sources(self, queries: Sequence[Query]) -> Iterator[tuple[int, int]]:
        """Pairs of a query and the one whose well is read in its place."""
        for plate in dict.fromkeys(query.plate for query in queries):
            wells = [at for at, query in enumerate(queries) if query.plate == plate]
            read, number = list(wells), _number(plate)
            rng = np.random.default_rng([self.seed, number])
            if number in self.rotated_plates:
                read.reverse()
            if number in self.shuffled_plates:
                rng.shuffle(read)
            if number in self.swapped_wells and len(read) > 1:
                a, b = rng.choice(len(read), 2, replace=False)
                read[a], read[b] = read[b], read[a]
            yield from zip(wells, read, strict=True)


def _number(plate: str) -> int:
    return int(plate[1:] or 0)
