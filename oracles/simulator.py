"""An oracle that answers from a known model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ableloop.logic.bnet import read_bnet
from ableloop.logic.network import Network
from ableloop.logic.observations import texts_of
from ableloop.logic.queries import Query
from ableloop.logic.results import Result, Results
from ableloop.oracles.interface import Abilities, Delivery

MODEL_FILE = "oracle/model.bnet"


class Simulator:
    def __init__(self, network: Network) -> None:
        self.network = network

    @classmethod
    def open(cls, genes: Sequence[str], folder: Path, model: str = MODEL_FILE) -> "Simulator":
        return cls(read_bnet(folder / model))

    def abilities(self) -> Abilities:
        return Abilities(self.network.genes)

    def submit(self, queries: Sequence[Query]) -> None:
        """There is nothing to start: an answer depends only on its query."""

    def collect(self, pending: Sequence[Query]) -> Iterator[Delivery]:
        if not pending:
            return
        genes = self.network.genes
        after = self.network.step([[query.before[gene] for gene in genes] for query in pending])
        rows = [
            Result(query.id, "=" * len(genes), state)
            for query, state in zip(pending, texts_of(after), strict=True)
        ]
        yield Delivery(Results(genes, rows, "simulator"))
