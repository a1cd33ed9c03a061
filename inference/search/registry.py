"""The proposers that can be chosen by name. Nothing heavy loads until one is made."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ableloop.logic.errors import InputError, needs_extra
from ableloop.logic.rule import DEFAULT_MAX_REGULATORS, MAX_REGULATORS

if TYPE_CHECKING:
    from ableloop.inference.neural.shortlists import NeuralSource
    from ableloop.inference.search.pool import Source
    from ableloop.inference.search.proposer import Proposer


def _search() -> "Source":
    from ableloop.inference.search.default import search

    return search


def neural_source(checkpoint: str | None, flat: bool = False) -> "NeuralSource":
    with needs_extra("neural"):
        from ableloop.inference.neural.shortlists import NeuralSource
    return NeuralSource(checkpoint, flat)


PROPOSERS: dict[str, Callable[[str | None], Sequence["Source"]]] = {
    "search": lambda _: [_search()],
    "neural": lambda checkpoint: [neural_source(checkpoint)],
    "neural-table": lambda checkpoint: [neural_source(checkpoint, flat=True)],
    "hybrid": lambda checkpoint: [neural_source(checkpoint), _search()],
}
"""From a name to the sources of its candidates, given a checkpoint. A program may add its own."""


def proposer_named(
    name: str = "search",
    max_regulators: int = DEFAULT_MAX_REGULATORS,
    checkpoint: str | None = None,
) -> "Proposer":
    from ableloop.inference.search.pool import PooledProposer

    if name not in PROPOSERS:
        raise InputError(f"There is no proposer {name!r}. Choose from: {', '.join(PROPOSERS)}.")
    if not 1 <= max_regulators <= MAX_REGULATORS:
        raise InputError(f"max_regulators is {max_regulators}. Give 1 to {MAX_REGULATORS}.")
    return PooledProposer(PROPOSERS[name](checkpoint), max_regulators)
