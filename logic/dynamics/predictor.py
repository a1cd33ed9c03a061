"""Predictions by gene name, from rules of which some may be certified and some unknown."""

from collections.abc import Callable, Collection, Mapping, Sequence

from ableloop.logic.dynamics.fates import Fate, fates
from ableloop.logic.dynamics.goals import GoalSearch
from ableloop.logic.dynamics.percolation import Percolation
from ableloop.logic.dynamics.spaces import OFF, ON, OSCILLATES
from ableloop.logic.dynamics.system import Cube, System, mask_of
from ableloop.logic.errors import InputError
from ableloop.logic.expression import Expression
from ableloop.logic.genes import GeneFinder
from ableloop.logic.network import Network
from ableloop.logic.records.predictions import Ending, Intervention, Interventions, Prediction
from ableloop.logic.rule import set_bits
from ableloop.logic.three_levels import high_bits

Holds = Mapping[str, bool]
Start = Mapping[str, bool | None]
"""None lets a gene start either way."""

DEFAULT_MAX_HOLDS = 2
_ENDINGS: dict[int, Ending] = {OFF: "off", ON: "on", OSCILLATES: "oscillates"}


class Predictor:
    """Genes start as in `condition`, and either way if it leaves them out. With none, all off."""

    def __init__(
        self,
        genes: Sequence[str],
        rules: Sequence[Expression | None],
        certified: Collection[str] = (),
        condition: Holds | None = None,
    ) -> None:
        self._genes, self._find, self._system = genes, GeneFinder(genes), System(rules)
        self._highs, pairs = high_bits(genes), zip(genes, rules, strict=True)
        self._certified = System([rule if gene in certified else None for gene, rule in pairs])
        everything = self._system.everything
        self._condition = Cube(everything) if condition is None else self._cube(condition)

    @classmethod
    def of(cls, model: Network) -> "Predictor":
        return cls(model.genes, model.expressions)

    def predict(self, hold: Holds, start: Start | None = None) -> dict[str, Prediction]:
        """Where each gene settles under the holds."""
        holds = self._tied(self._cube(hold))
        found, certified = self._fates(self._system.everything, self._start(start), holds)
        return {
            name: self._prediction(found[gene], bool(holds.known >> gene & 1), gene in certified)
            for gene, name in enumerate(self._genes)
        }

    def interventions(
        self,
        goal: Holds,
        max_holds: int | None = None,
        hold: Holds | None = None,
        start: Start | None = None,
        allowed: Callable[[Holds], bool] = lambda holds: True,
    ) -> Interventions:
        """The smallest sets of holds, on top of `hold`, that always reach the goal.

        `allowed` says whether the lab can make a set together with `hold`.
        """
        max_holds = DEFAULT_MAX_HOLDS if max_holds is None else max_holds
        wanted, first = self._cube(goal), self._start(start)
        holds = self._tied(self._cube(hold or {}))
        if not wanted.known:
            raise InputError("Name a gene for the goal, and whether it should end on or off.")
        for name in self._names(wanted.known & holds.known):
            raise InputError(f"{name} is the goal, so it cannot also be held.")
        if not isinstance(max_holds, int) or max_holds < 0:
            raise InputError(f"The most holds must be a whole number from 0, not {max_holds!r}.")
        if not allowed(self._reagents(holds)):
            raise InputError("These holds are already beyond the lab's limits. Leave some out.")

        def is_feasible(more: Cube) -> bool:
            return allowed(self._reagents(more.over(holds)))

        search = GoalSearch(self._system, first, holds, wanted, is_feasible)
        search.run(most := min(max_holds, len(self._genes)))
        found = search.found
        if self._highs:  # one reagent holds both halves of a gene, which may spoil a set
            whole = dict.fromkeys(self._tied(self._cube(self._reagents(one))) for one in found)
            found = [extra for extra in whole if search.reaches_goal(extra)]
        return Interventions(
            goal=self._named(wanted),
            max_holds=most,
            sets=[self._intervention(extra, holds, first, wanted) for extra in found],
            searched_holds=search.searched,
            exact=search.exact,
        )

    def _fates(self, genes: int, start: Cube, holds: Cube) -> tuple[dict[int, Fate], set[int]]:
        """Also the genes whose fate follows from certified rules alone."""
        alone = fates(Percolation(self._certified, start, holds), genes)
        sure = {gene: fate for gene, fate in alone.items() if fate.endings}
        rest = fates(Percolation(self._system, start, holds), genes & ~mask_of(sure))
        return sure | rest, set(sure)

    def _prediction(self, fate: Fate, held: bool, certified: bool) -> Prediction:
        endings = tuple(word for ending, word in _ENDINGS.items() if fate.endings & ending)
        return Prediction(
            outcome=_ENDINGS.get(fate.endings) or ("either" if endings else "unknown"),
            endings=endings,
            value=fate.share_on > 0.5 if endings else None,
            agreement=round(max(fate.share_on, 1 - fate.share_on), 4) if endings else 0.0,
            held=held,
            exact=fate.exact,
            certified=certified,
            rests_on=self._names(fate.grounds),
        )

    def _intervention(self, extra: Cube, holds: Cube, start: Cube, goal: Cube) -> Intervention:
        found, certified = self._fates(goal.known, start, extra.over(holds))
        grounds = mask_of(gene for fate in found.values() for gene in set_bits(fate.grounds))
        return Intervention(
            hold=self._reagents(extra),
            exact=all(fate.exact for fate in found.values()),
            certified=len(certified) == len(found),
            rests_on=self._names(grounds),
        )

    def _tied(self, holds: Cube) -> Cube:
        """A gene with three levels is held low or high, unless both its halves are given."""
        for pair in map(mask_of, self._highs.items()):
            if holds.known & pair not in (0, pair):
                holds = Cube(pair, pair * bool(holds.on & pair)).over(holds)
        return holds

    def _reagents(self, holds: Cube) -> dict[str, bool]:
        whole = {self._genes[high]: self._genes[gene] for gene, high in self._highs.items()}
        return {whole.get(name, name): on for name, on in self._named(holds).items()}

    def _start(self, start: Start | None) -> Cube:
        given = self._cube({} if start is None else start, may_be_open=True)
        return given.over(self._condition.only(~mask_of(map(self._find, start or {}))))

    def _cube(self, values: Start, may_be_open: bool = False) -> Cube:
        if not isinstance(values, Mapping):
            raise InputError(f'Give genes with their values, as {{"A": False}}, not {values!r}.')
        for name, value in values.items():
            if value not in (0, 1) and not (may_be_open and value is None):
                raise InputError(f"{name} is {value!r}. Use True or False.")
        placed = {self._find(str(name)): value for name, value in values.items()}
        if len(placed) < len(values):
            raise InputError(f"A gene is named twice among {', '.join(values)}. Keep one.")
        return Cube.of({gene: value for gene, value in placed.items() if value is not None})

    def _names(self, genes: int) -> tuple[str, ...]:
        return tuple(self._genes[gene] for gene in set_bits(genes))

    def _named(self, cube: Cube) -> dict[str, bool]:
        return {self._genes[gene]: bool(cube.on >> gene & 1) for gene in set_bits(cube.known)}
