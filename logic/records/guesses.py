"""What was expected of a well before it was read, and how that turned out."""

from collections.abc import Iterable
from typing import NamedTuple

from ableloop.logic.records.observations import UNKNOWN, values_of
from ableloop.logic.records.scores import Baselines, Scorecard


class Guesses(NamedTuple):
    """Read-outs as in an observation: by the rules, and by two plain predictors."""

    rules: str
    mean: str
    additive: str


def scored(wells: Iterable[tuple[Guesses, str]], genes: int) -> Scorecard | None:
    """From each well's guesses and read-outs, over the values that the rules foretold."""
    texts = [text.ljust(genes, "?") for guesses, read in wells for text in (*guesses, read)]
    *guesses, read = values_of(texts, genes).reshape(-1, 4, genes).swapaxes(0, 1)
    if not (counted := (guesses[0] != UNKNOWN) & (read != UNKNOWN)).any():
        return None
    error, mean, additive = (round(float((x != read)[counted].mean()), 4) for x in guesses)
    baselines = Baselines(mean=mean, additive=additive)
    return Scorecard(values=int(counted.sum()), error=error, baselines=baselines)
