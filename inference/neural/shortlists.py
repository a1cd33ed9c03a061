"""The network as a source of candidates."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.neural.beam import candidates
from ableloop.inference.neural.checkpoints import SHIPPED, trained
from ableloop.inference.neural.rows import Rows
from ableloop.inference.search.pool import Pool
from ableloop.logic.rule import Rule

_BLOCK_CELLS, _LARGEST_BLOCK = 500_000, 64
_DECODED: WeakKeyDictionary[Evidence, dict[object, list[list[Rule]]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class NeuralSource:
    """With `flat`, the truth-table head gives whole rules, with no bias to canalizing ones."""

    checkpoint: str | None = None
    flat: bool = False

    def __post_init__(self) -> None:
        trained(self.checkpoint or SHIPPED)

    def __call__(self, pool: Pool) -> None:
        earlier = [pool.hint] if pool.hint else []  # so that a rule is not lost while it fits
        for rule in *self.shortlist(pool.evidence, pool.gene, pool.limit), *earlier:
            pool.offer(rule)

    def shortlist(self, evidence: Evidence, gene: int, max_width: int) -> list[Rule]:
        """The gene's candidates, whether or not they fit. Its neighbours' are decoded with them."""
        size = max(1, min(_LARGEST_BLOCK, _BLOCK_CELLS // sum(evidence.observations.before.shape)))
        block = range(gene - gene % size, min(gene - gene % size + size, evidence.genes))
        decoded = _DECODED.setdefault(evidence, {})
        if (key := (self, block, max_width)) not in decoded:
            seen, network = evidence.observations, trained(self.checkpoint or SHIPPED)
            rows = Rows.of(seen.before, seen.after, list(block), evidence.model.usual.noise)
            decoded[key] = candidates(network, rows, self.flat, max_width)
        return decoded[key][gene % size]
