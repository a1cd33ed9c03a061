"""The ways in which the simulator can be as bad as a real bench."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from ableloop.logic.records.base import Record
from ableloop.logic.records.observations import UNKNOWN, Values
from ableloop.logic.records.plates import on_edge
from ableloop.logic.records.queries import Query

Chance = Annotated[float, Field(ge=0, le=1)]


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
    update_chance: Chance = 1.0
    failed_knockdowns: Chance = 0.0
    """The chance that a gene which is set or held off is not."""
    hidden: tuple[str, ...] = ()
    """Genes that can be neither set nor read."""
    hidden_on: Chance = 0.5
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

    def named_genes(self) -> set[str]:
        return {*self.hidden, *self.noisy_genes, *self.dead_reporters}

    def misread(
        self, true: Values, query: Query, genes: Sequence[str], rng: np.random.Generator
    ) -> Values:
        flips, lost, dropped, dried = rng.random((4, len(true)))
        values = true ^ (flips < [self.noisy_genes.get(gene, self.noise) for gene in genes])
        values[(true == 1) & (dropped < self.drop_outs)] = 0
        values[[self.dead_reporters.get(gene, np.inf) <= query.round for gene in genes]] = 0
        values[dried < self.edge_effect * on_edge(query.well, self.plate_wells)] = 0
        values[:] *= _number(query.plate) not in self.dead_plates
        values[(lost < self.missing) | (true == UNKNOWN)] = UNKNOWN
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
