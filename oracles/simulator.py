"""An oracle that answers from a known model, as well or as badly as a real bench would."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ableloop.logic.dynamics.settling import settle_asynchronously
from ableloop.logic.errors import InputError
from ableloop.logic.formats.models.by_extension import read_model
from ableloop.logic.network import Network
from ableloop.logic.records.observations import UNKNOWN, Values, texts_of
from ableloop.logic.records.queries import Query
from ableloop.logic.records.results import Result, Results
from ableloop.logic.records.scales import Floats
from ableloop.logic.three_levels import HIGH, high_bits, measured
from ableloop.logic.validation import validated
from ableloop.oracles.flaws import Flaws
from ableloop.oracles.interface import Abilities, Delivery
from ableloop.oracles.responses import activities

MODEL_FILE = "oracle/model.bnet"


class Simulator:
    def __init__(self, network: Network, order: Sequence[str] = (), /, **flaws: Any) -> None:
        """`order` is that of the genes that can be seen, if it is not the model's."""
        self.network, self.flaws = network, validated(Flaws, flaws, "The simulator's options")
        for stranger in sorted(self.flaws.named_genes() - set(network.genes)):
            raise InputError(
                f"The simulator's options name {stranger!r}, which is not in the model."
            )
        highs, seen = high_bits(network.genes), {*measured(network.genes)} - {*self.flaws.hidden}
        self._three_level, self._highs = list(highs), list(highs.values())
        visible = {gene: at for at, gene in enumerate(network.genes) if gene in seen}
        self.genes = tuple(order or visible)
        self._visible = np.array([visible[gene] for gene in self.genes], np.int64)

    @classmethod
    def open(
        cls, genes: Sequence[str], folder: Path, model: str = MODEL_FILE, **flaws: Any
    ) -> "Simulator":
        """A hidden gene that the campaign has added is hidden no more."""
        network, hidden = read_model(folder / model), flaws.get("hidden", ())
        if {*genes} & {*hidden} and {*genes} <= {*network.genes}:
            return cls(network, genes, **flaws | {"hidden": sorted({*hidden} - {*genes})})
        return cls(network, **flaws)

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
        before = np.array(list(map(self._start, pending, rngs)))
        if any(query.kind == "endpoint" for query in pending):
            after = self._endpoints(pending, before, rngs)
        else:
            lags = (
                np.array([rng.random(before.shape[1]) for rng in rngs]) >= self.flaws.update_chance
            )
            after = np.where(lags, before, self.network.step(before))
        graded = self._graded(pending, before, after)
        # The high level is as many times the middle one as that is the low one.
        graded[:, self._three_level] *= 1 + self.flaws.fold * graded[:, self._highs].clip(0)
        sources = sorted(self.flaws.sources(pending))
        rows = [
            self._read(
                pending[at], after[well, self._visible], graded[well, self._visible], rngs[at]
            )
            for at, well in sources
        ]
        yield Delivery(Results(self.genes, rows, "simulator"))

    def _start(self, query: Query, rng: np.random.Generator) -> NDArray[np.bool_]:
        """In a lab with conditions, only the genes that are forced off are knocked down."""
        chances = rng.random((2, len(self.network.genes)))
        state, fails = chances[0] < self.flaws.hidden_on, chances[1] < self.flaws.failed_knockdowns
        state[self._visible] = [
            query.before.get(gene, drawn)
            or (failed and (not query.condition or gene in query.forced))
            for gene, failed, drawn in zip(
                self.genes, fails[self._visible], state[self._visible], strict=True
            )
        ]
        state[self._highs] = state[self._three_level]
        return np.asarray(state)

    def _among(self, names: Iterable[str]) -> NDArray[np.bool_]:
        """The model's genes that are set when these are."""
        return np.isin(self.network.genes, [name + end for name in names for end in ("", HIGH)])

    def _endpoints(
        self, pending: Sequence[Query], before: NDArray[np.bool_], rngs: list[np.random.Generator]
    ) -> Values:
        """A gene that oscillates has no value to read, unless the lab takes snapshots."""
        fixed = [self._among([*query.held, *query.inputs]) for query in pending]
        found = settle_asynchronously(self.network, before, np.where(fixed, before, UNKNOWN), rngs)
        return np.where(found.oscillating & (not self.flaws.snapshots), UNKNOWN, found.states)

    def _graded(self, pending: Sequence[Query], before: NDArray[np.bool_], after: Values) -> Floats:
        """The genes' activities, which are just 0 and 1 unless `hill` is given."""
        if not self.flaws.hill or pending[0].kind == "step":
            return after.astype(float)
        held = np.array([self._among(query.held) for query in pending])
        given = np.array([self._among(query.inputs) for query in pending])
        fixed = np.where(given | (held & before), before, np.nan)
        left = 1 - self.flaws.efficacies(self.network.genes) * (held & np.isnan(fixed))
        made = activities(self.network, (after == 1).astype(float), fixed, left, self.flaws.hill)
        return np.where(np.isin(self.network.genes, self.flaws.inhibited), made, made * left)

    def _read(self, query: Query, true: Values, graded: Floats, rng: np.random.Generator) -> Result:
        flaws, as_asked = self.flaws, "=" * len(true)
        values = flaws.misread(true, query, self.genes, rng)
        if not flaws.gives_levels:
            return Result(query.id, as_asked, texts_of(values[None])[0])
        activity = np.where(values == true, graded, values).clip(0)
        levels = flaws.levels(activity, query, self.genes, rng).tolist()
        raw = {gene: levels[gene] for gene in np.flatnonzero(values != UNKNOWN).tolist()}
        return Result(query.id, as_asked, "?" * len(true), raw_after=raw)
