"""An oracle that answers from a known model, as well or as badly as a real bench would."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ableloop.logic.errors import InputError
from ableloop.logic.formats.models.by_extension import read_model
from ableloop.logic.network import Network
from ableloop.logic.records.claims import Record
from ableloop.logic.records.observations import UNKNOWN, Values, texts_of
from ableloop.logic.records.queries import Query
from ableloop.logic.records.results import Result, Results
from ableloop.logic.validation import validated
from ableloop.oracles.interface import Abilities, Delivery

MODEL_FILE = "oracle/model.bnet"


class Flaws(Record):
    """Chances are for each read-out alone."""

    noise: float = Field(0.0, ge=0, le=0.5)
    missing: float = Field(0.0, ge=0, le=1)
    spread: float | None = Field(None, gt=0)
    """If given, read-outs are continuous: 0 or 1 plus a normal error with this deviation."""
    hidden: tuple[str, ...] = ()
    """Genes that can be neither set nor read, and start at random."""
    seed: int = Field(0, ge=0)


class Simulator:
    def __init__(self, network: Network, **flaws: Any) -> None:
        self.network, self.flaws = network, validated(Flaws, flaws, "The simulator's options")
        for stranger in sorted(set(self.flaws.hidden) - set(network.genes)):
            raise InputError(f"The hidden gene {stranger!r} is not in the model.")
        self._visible = np.array([gene not in self.flaws.hidden for gene in network.genes])
        self.genes = tuple(gene for gene in network.genes if gene not in self.flaws.hidden)

    @classmethod
    def open(
        cls, genes: Sequence[str], folder: Path, model: str = MODEL_FILE, **flaws: Any
    ) -> "Simulator":
        return cls(read_model(folder / model), **flaws)

    def abilities(self) -> Abilities:
        return Abilities(self.genes)

    def submit(self, queries: Sequence[Query]) -> None:
        """There is nothing to start: an answer depends only on its query and the seed."""

    def collect(self, pending: Sequence[Query]) -> Iterator[Delivery]:
        if not pending:
            return
        rngs = [
            np.random.default_rng([self.flaws.seed, crc32(query.id.encode())]) for query in pending
        ]
        before = np.array([rng.random(len(self._visible)) < 0.5 for rng in rngs])
        before[:, self._visible] = [
            [query.before[gene] for gene in self.genes] for query in pending
        ]
        settling = any(query.kind == "endpoint" for query in pending)
        after = self._endpoints(pending, before) if settling else self.network.step(before)
        rows = list(map(self._read, pending, after[:, self._visible], rngs))
        yield Delivery(Results(self.genes, rows, "simulator"))

    def _endpoints(self, pending: Sequence[Query], before: NDArray[np.bool_]) -> Values:
        """A gene that oscillates has no value to read."""
        held = [[query.held.get(gene, UNKNOWN) for gene in self.network.genes] for query in pending]
        means = self.network.settle(before, held)
        return np.where((means > 0) & (means < 1), UNKNOWN, means).astype(np.int8)

    def _read(self, query: Query, true: Values, rng: np.random.Generator) -> Result:
        flaws, as_asked = self.flaws, "=" * len(true)
        values = true ^ (rng.random(len(true)) < flaws.noise)
        values[(rng.random(len(true)) < flaws.missing) | (true == UNKNOWN)] = UNKNOWN
        if flaws.spread is None:
            return Result(query.id, as_asked, texts_of(values[None])[0])
        levels = rng.normal(values, flaws.spread).round(4).tolist()
        raw = {gene: levels[gene] for gene in np.flatnonzero(values != UNKNOWN).tolist()}
        return Result(query.id, as_asked, "?" * len(true), raw_after=raw)
