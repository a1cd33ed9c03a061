"""Which treatments move a read-out, and how far: stepwise least squares against its noise."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtr

from ableloop.inference.graded.conditions import Conditions, Floats
from ableloop.inference.graded.treatments import Strengths, Treatments

_FALSE_EFFECTS = 2.0
"""How many effects may be chance in a whole table, among the singles and again among the pairs."""
_LOOSEST = 0.01
"""In a small table that allowance would let in anything, so no test is looser than this."""
_MOST_EFFECTS = 12
"""As many regulators as a Boolean rule has by default."""
_PATIENCE = 3
"""Effects of like size hide each other, so the search goes on for some steps that seem idle."""
_ENOUGH_SPARE = 10
"""With this many conditions to spare, their spread is trusted even above that of replicates."""
TINY = 1e-9
"""Far above rounding error, and far below any real share of a sum of squares."""


class Effects(NamedTuple):
    """A level is `base` plus the `sizes` of the `chosen` treatments that a well was given."""

    base: float
    chosen: list[int]
    sizes: Floats
    variance: float
    freedom: float
    """The noise of one well, and its degrees of freedom."""
    squares: float
    """The weighted sum of squares that is left among the conditions."""
    estimates: Floats
    precisions: Floats
    """For every treatment: its effect beside the chosen ones, and how many wells that is worth."""


class EffectSearch:
    def __init__(self, data: Conditions, treatments: Treatments, strengths: Strengths) -> None:
        self.data, self.given = data, treatments.given(data.held, strengths)
        self.squared = self.given.power(2)
        families = [len(treatments.singles), len(treatments.pairs)]
        tests = np.repeat(families, families) * data.weights.any(axis=0).sum()
        self._limits = np.minimum(_FALSE_EFFECTS / np.maximum(tests, 1), _LOOSEST)
        # Of two treatments that explain as much, the one from the smaller family is the likelier.
        self._preference = 1 + TINY**0.5 * (np.arange(len(treatments)) < families[0])

    def effects(self, gene: int) -> Effects:
        """The gene must have been read in some well that left it free."""
        fit = _Stepwise(self, gene)
        kept = 0
        while len(fit.chosen) < min(kept + _PATIENCE, fit.most):
            gains = fit.gains()
            if gains[best := int((gains * self._preference).argmax())] <= fit.floor:
                break
            fit.add(best)
            if self._is_clear(best, gains[best], *fit.noise()):
                kept = len(fit.chosen)
        found = _Stepwise(self, gene, *fit.chosen[:kept]).effects()
        # A treatment that was chosen early may have stood in for those that came after it.
        gains = found.estimates**2 * found.precisions
        clear = [t for t in found.chosen if self._is_clear(t, gains[t], *found[3:5])]
        return found if clear == found.chosen else _Stepwise(self, gene, *clear).effects()

    def row(self, treatment: int) -> Floats:
        given, row = self.given, np.zeros(len(self.data.held))
        span = slice(*given.indptr[treatment : treatment + 2])
        row[given.indices[span]] = given.data[span]
        return row

    def _is_clear(self, treatment: int, gain: float, variance: float, freedom: float) -> bool:
        return bool(2 * stdtr(freedom, -np.sqrt(gain / variance)) < self._limits[treatment])


class _Stepwise:
    """One read-out's regression, with each new column made orthogonal to those before it."""

    def __init__(self, search: EffectSearch, gene: int, *chosen: int) -> None:
        data, self._search = search.data, search
        self._given: csr_array = search.given
        self._weights, self._levels = data.free_weights(gene), data.means[:, gene]
        self._scatter, self._repeats = float(data.scatter[gene]), float(data.repeats[gene])
        self._conditions = int(np.count_nonzero(self._weights))
        # Half of the wells are left to show the noise.
        wells = self._conditions + self._repeats
        self.most = min(_MOST_EFFECTS, self._given.shape[0], wells // 2)
        self.chosen: list[int] = []
        self._basis: list[Floats] = []
        self._left, self._norms = self._levels, search.squared @ self._weights
        self._project(np.ones_like(self._weights))
        size = 1 + float(self._weights @ self._levels**2)
        self.floor = TINY * self._squares() + TINY**2 * size
        for treatment in chosen:
            self.add(treatment)

    def add(self, treatment: int) -> None:
        self.chosen.append(treatment)
        self._project(self._search.row(treatment))

    def gains(self) -> Floats:
        """How far each treatment would lower the sum of squares."""
        gains: Floats = self._estimates() ** 2 * self._norms
        return gains

    def noise(self) -> tuple[float, float]:
        spare = self._conditions - len(self._basis)
        freedom = max(spare + self._repeats, 1)
        pooled = max((self._squares() + self._scatter) / freedom, self.floor)
        if spare >= _ENOUGH_SPARE and self._squares() / spare > pooled:
            return self._squares() / spare, spare
        return pooled, freedom

    def effects(self) -> Effects:
        columns = np.array([np.ones_like(self._weights), *map(self._search.row, self.chosen)])
        inverse = np.linalg.inv(columns * self._weights @ columns.T)
        base, *sizes = inverse @ (columns @ (self._weights * self._levels))
        estimates, precisions = self._estimates(), self._norms.clip(0)
        estimates[self.chosen], precisions[self.chosen] = sizes, 1 / inverse.diagonal()[1:]
        fit = (*self.noise(), self._squares())
        return Effects(float(base), self.chosen, np.array(sizes), *fit, estimates, precisions)

    def _estimates(self) -> Floats:
        sums = self._given @ (self._weights * self._left)
        estimates: Floats = sums / np.where(self._norms > TINY**0.5, self._norms, np.inf)
        return estimates

    def _squares(self) -> float:
        return float(self._weights @ self._left**2)

    def _project(self, column: Floats) -> None:
        for earlier in self._basis:
            column = column - earlier * (earlier * self._weights @ column)
        column = column / np.sqrt(self._weights @ column**2)
        self._basis.append(column)
        self._left = self._left - column * (column * self._weights @ self._left)
        self._norms = self._norms - (self._given @ (self._weights * column)) ** 2
