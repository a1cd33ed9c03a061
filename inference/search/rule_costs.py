"""What published rules look like, as description lengths in bits.

The constants are rounded frequencies over rules of the Biodivine Boolean Models (Pastva et al.
2023): those outside the core cohort, or for `Widths` those of half of each cohort. They order
guesses and weigh risks; no certificate's table depends on them.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ableloop.inference.kernels import Floats, helper
from ableloop.logic.rule import MAX_REGULATORS

CONSTANT = 0.0006
"""How common constant rules are, against rules with one regulator."""

NEW_LAYER = 0.33
"""The chance that the next literal of a decision list switches between AND and OR."""

SIGNS = np.array([[0.8, 1.1], [0.3, 1.7]])
"""Polya urns for a layer's signs: [AND, OR] by [inhibitor, activator]. Like follows like."""

NOT_NESTED = 4.0
"""The cost of a rule that is not nested canalizing."""

NOT_MONOTONE = 6.0
"""The further cost of a regulator that activates in one context and inhibits in another."""

USUAL_MEAN = 2.0
_BY_WIDTH, _BY_MEAN, _EACH, _EACH_BEYOND = -0.64, 1.95, -0.40, -0.35


def width_odds(widths: Floats) -> Floats:
    """How common rules with these numbers of regulators are, against those with one."""
    return np.where(widths == 0, CONSTANT, np.maximum(widths, 1) ** -1.1 * 0.85 ** (widths - 1))


class Widths(NamedTuple):
    """How many regulators the genes of one network have, as far as is known."""

    mean: float
    widest: int

    def odds(self, widths: Floats) -> Floats:
        """As `width_odds`, within this network. `benchmarks.priors` fits the four constants."""
        some = np.maximum(widths, 1)
        logs = (_BY_WIDTH + _BY_MEAN * np.log(self.mean / USUAL_MEAN)) * np.log(some)
        logs += _EACH * (some - 1) + _EACH_BEYOND * np.maximum(0, some - self.widest)
        return np.where(widths == 0, CONSTANT, np.exp(logs))


@lru_cache(maxsize=64)
def width_costs(genes: int) -> Floats:
    """The cost of each number of regulators, and of naming them in order."""
    widths = np.arange(MAX_REGULATORS + 2.0)
    choices = np.log2(np.maximum(genes - widths, 1))
    return np.asarray(np.cumsum(choices) - choices - np.log2(width_odds(widths)))


@helper
def activator_chance(output: int, inhibitors: int, activators: int) -> float:
    """The chance that the next literal activates, in an AND (0) or OR (1) layer that has these."""
    favour = SIGNS[output, 1] + activators
    return float(favour / (favour + SIGNS[output, 0] + inhibitors))
