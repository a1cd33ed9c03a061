"""The proposers that can be chosen by name."""

from ableloop.inference.proposer import Proposer
from ableloop.inference.search import SearchProposer
from ableloop.logic.errors import InputError
from ableloop.logic.rule import MAX_REGULATORS

PROPOSERS = {"search": SearchProposer}


def proposer_named(name: str, max_regulators: int) -> Proposer:
    if name not in PROPOSERS:
        raise InputError(f"There is no proposer {name!r}. Choose from: {', '.join(PROPOSERS)}.")
    if not 1 <= max_regulators <= MAX_REGULATORS:
        raise InputError(f"max_regulators is {max_regulators}. Give 1 to {MAX_REGULATORS}.")
    return PROPOSERS[name](max_regulators)
