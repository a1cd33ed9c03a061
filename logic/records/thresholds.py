"""Continuous read-outs: the band that divides off from on, and fitting it."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ableloop.logic.errors import InputError
from ableloop.logic.genes import GeneFinder
from ableloop.logic.records.base import Record
from ableloop.logic.records.observations import Observation

ThresholdChoice = float | tuple[float, float] | Literal["fit"]
"""What a user may ask for: a threshold, an undecided band, or to have one fitted."""
ThresholdChoices = dict[str, ThresholdChoice] | ThresholdChoice | None
"""By gene name, or one for all genes."""

_LEAST_VALUES = 10
_MOST_VALUES = 2000
_SURE = 19.0  # the odds that make a value decided


class Threshold(Record):
    """A value is off below `band` and on above it. With no band, `origin` says why."""

    band: tuple[float, float] | None
    origin: Literal["given", "controls", "mixture", "too few values", "not bimodal"]
    values: int = 0
    """How many values it was fitted to."""
    fixed: bool = False
    """Whether it came with the data, and so is not fitted again."""

    def symbol(self, value: float) -> str:
        if self.band is None or self.band[0] <= value <= self.band[1]:
            return "?"
        return "0" if value < self.band[0] else "1"

    def note(self) -> str:
        if self.band:
            return ""
        problem = "are not bimodal" if self.origin == "not bimodal" else "are too few to fit"
        return f"Its values {problem}, so they count as unknown. Give a threshold, or controls."


def choices_by_gene(choices: ThresholdChoices, genes: Sequence[str]) -> dict[int, ThresholdChoice]:
    """The genes that are declared continuous, by position."""
    if choices is None:
        return {}
    named = choices if isinstance(choices, dict) else dict.fromkeys(genes, choices)
    find, found = GeneFinder(genes), dict[int, ThresholdChoice]()
    for name, choice in named.items():
        if not isinstance(choice, str):
            low, high = (choice, choice) if isinstance(choice, int | float) else choice
            if not -np.inf < low <= high < np.inf:
                raise InputError(
                    f"The threshold of {name} must be a number, or [low, high] in order."
                )
            choice = (low, high)
        found[find(name)] = choice
    return found


def decided(seen: Observation, thresholds: Mapping[int, Threshold]) -> Observation:
    """The observation with each raw value turned into 0, 1 or unknown."""

    def state(text: str, raw: Mapping[int, float] | None) -> str:
        symbols = list(text)
        for gene, value in (raw or {}).items():
            symbols[gene] = thresholds[gene].symbol(value) if gene in thresholds else "?"
        return "".join(symbols)

    if not (seen.raw_before or seen.raw_after):
        return seen
    return replace(
        seen, before=state(seen.before, seen.raw_before), after=state(seen.after, seen.raw_after)
    )


def thresholds_for(
    observations: Iterable[Observation],
    choices: Mapping[int, ThresholdChoice],
    earlier: Mapping[int, Threshold],
) -> dict[int, Threshold]:
    """A threshold for each gene with raw values. A fitted one stays until the values have changed
    by half, so that certificates are not unsettled by every new result.
    """
    values: dict[int, dict[str, list[float]]] = {}
    for seen in observations:
        for gene, value in (seen.raw_after or {}).items():
            values.setdefault(gene, {}).setdefault(seen.held[gene : gene + 1], []).append(value)
        for gene, value in (seen.raw_before or {}).items():
            values.setdefault(gene, {}).setdefault("before", []).append(value)
    found = {}
    for gene, by_hold in sorted(values.items()):
        choice, old = choices.get(gene, "fit"), earlier.get(gene)
        # A time series gives most values twice: as one step's end, and as the next one's start.
        starts = set(by_hold.pop("before", ())).difference(*by_hold.values())
        pooled = [*sorted(starts), *(value for group in by_hold.values() for value in group)]
        off, on = by_hold.get("0", []), by_hold.get("1", [])
        controlled = min(len(off), len(on)) >= 2
        if isinstance(choice, tuple):
            found[gene] = Threshold(band=choice, origin="given")
        elif old and _is_current(
            old, len(off) + len(on) if controlled else len(pooled), controlled
        ):
            found[gene] = old
        else:
            found[gene] = _from_controls(off, on) if controlled else _from_mixture(pooled)
    return found


def _is_current(old: Threshold, values: int, controlled: bool) -> bool:
    if old.fixed or old.origin == "given" or old.band is None:
        return old.fixed or (old.band is None and old.values == values)
    return controlled == (old.origin == "controls") and old.values <= values < 1.5 * old.values


def _from_controls(off: Sequence[float], on: Sequence[float]) -> Threshold:
    """Controls are wells in which the gene was held off, and on."""
    means = np.array([np.mean(off), np.mean(on)])
    deviations = np.array([np.std(off, ddof=1), np.std(on, ddof=1)])
    if means[1] - means[0] <= deviations.sum():
        return Threshold(band=None, origin="not bimodal", values=len(off) + len(on))
    return Threshold(band=_band(means, deviations), origin="controls", values=len(off) + len(on))


def _from_mixture(values: Sequence[float]) -> Threshold:
    """Two Gaussians must beat one, and leave a valley: a flat or skewed spread has no threshold."""
    from sklearn.mixture import GaussianMixture  # it takes a second to load

    refusal = Threshold(band=None, origin="not bimodal", values=len(values))
    if len(values) < _LEAST_VALUES:
        return refusal.model_copy(update={"origin": "too few values"})
    sample = np.sort(values)[:: 1 + len(values) // _MOST_VALUES]
    if not (scale := sample.std()):
        return refusal
    scaled = (sample[:, None] - sample.mean()) / scale
    with warnings.catch_warnings(action="ignore"):  # about convergence, on unimodal values
        one, two = (GaussianMixture(n, reg_covar=1e-4, random_state=0).fit(scaled) for n in (1, 2))
    order = two.means_.ravel().argsort()
    means = two.means_.ravel()[order] * scale + sample.mean()
    deviations = np.sqrt(two.covariances_.ravel()[order]) * scale
    gap = means[1] - means[0]
    middle = means[0] + gap * np.clip(deviations[0] / deviations.sum(), 1 / 3, 2 / 3)
    low, valley, high = (
        int((abs(sample - x) <= gap / 6).sum()) for x in (means[0], middle, means[1])
    )
    peak = min(low, high)
    apart = gap > (1.5 if peak >= 10 else 2.5) * deviations.sum()  # a few values may be just a tail
    if not (apart and peak >= max(3, 2 * valley) and two.bic(scaled) < one.bic(scaled) - 6):
        return refusal
    return Threshold(band=_band(means, deviations), origin="mixture", values=len(values))


def _band(means: NDArray[np.float64], deviations: NDArray[np.float64]) -> tuple[float, float]:
    """Where, between the means, neither Gaussian is much likelier than the other."""
    deviations = np.maximum(deviations, (means[1] - means[0]) / 12)
    grid = np.linspace(means[0], means[1], 401)
    off, on = (
        -0.5 * ((grid - means[:, None]) / deviations[:, None]) ** 2 - np.log(deviations)[:, None]
    )
    low, high = np.interp([-np.log(_SURE), np.log(_SURE)], on - off, grid)
    return float(low), float(high)
