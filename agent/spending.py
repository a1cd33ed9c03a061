"""What a campaign has used of its reagents and its money, and keeping a new round within both."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ableloop.logic.records.queries import Query, Request
from ableloop.logic.records.reagents import Shelf, SupplyError
from ableloop.store import events
from ableloop.store.chain import Head
from ableloop.store.events import Entry
from ableloop.store.journal import Draft
from ableloop.store.state import State

Entries = Iterable[tuple[Head, Entry]]
_DIGITS = 9
"""Sums are rounded, so that three wells at 0.1 fit a budget of 0.3."""


@dataclass
class Spending:
    """Every well that was asked for counts, whatever came of it. Imported results are free."""

    cost: float = 0.0
    nanolitres: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """By reagent and source, as in `trametinib (S1:A01)`."""
    plates: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, state: State, entries: Entries) -> "Spending":
        """A finished well keeps the prices and volumes that stood when it finished."""
        spending, today, earlier = cls(), Shelf.of(state.settings), _earlier_shelves(entries)
        for query in _queries(state, state.requests.values()):
            spending.add(query, earlier.get(query.id, today))
        return spending

    def add(self, query: Query, shelf: Shelf) -> None:
        prices = [shelf.well_price, None if query.plate in self.plates else shelf.plate_price]
        for reagent in (dose.reagent for dose in shelf.contents(query)):
            prices.append(reagent.price)
            self.nanolitres[str(reagent)] += reagent.nanolitres or 0
        self.cost = round(self.cost + sum(filter(None, prices)), _DIGITS)
        self.plates.add(query.plate)

    def running(self, queries: Iterable[Query], shelf: Shelf) -> tuple["Spending", list[float]]:
        """The spending with these wells too, and the total cost after each of them."""
        after = Spending(self.cost, defaultdict(float, self.nanolitres), set(self.plates))
        totals = []
        for query in queries:
            after.add(query, shelf)
            totals.append(after.cost)
        return after, totals

    def check_stock(self, shelf: Shelf) -> None:
        stocks = {str(one): one.stock for one in shelf.listed_reagents() if one.stock is not None}
        short = [
            f"{name}: {needed:,.10g} nL is needed, with all earlier wells, of a stock of "
            f"{stock:,.10g}"
            for name, stock in stocks.items()
            if (needed := round(self.nanolitres.get(name, 0), _DIGITS)) > stock
        ]
        if short:
            raise SupplyError(
                f"There is too little {'; '.join(short)}. Refill, and add that to `stock`."
            )


def advance_within_means(
    draft: Draft, advance: Callable[[Draft], None], entries: Callable[[], Entries]
) -> None:
    """Add what `advance` would, but no round that the lab cannot pay for or supply.

    A round that costs too much is planned again under a budget of the wells that can be paid for,
    so it keeps its controls, its replicates and its most useful experiments.
    """
    state, shelf = draft.state, Shelf.of(draft.state.settings)
    if not shelf.reagents and shelf.max_cost is None:
        return advance(draft)
    spent, wells = Spending.of(state, entries()), None
    while True:
        trial = Draft(state if wells is None else _with_budget(state, wells), draft.now)
        advance(trial)
        queries = _queries(state, _planned(trial))
        after, totals = spent.running(queries, shelf)
        affordable = sum(shelf.max_cost is None or total <= shelf.max_cost for total in totals)
        if affordable == len(queries) and (queries or not wells):
            break
        wells = affordable
    if queries and shelf.reagents:
        shelf.check_listed(queries)
        shelf.check_room(queries)
        after.check_stock(shelf)
    for event in trial.events:
        draft.add(event)


def _with_budget(state: State, more_wells: int) -> State:
    return replace(state, settings=state.settings | {"budget": state.spent + more_wells})


def _planned(draft: Draft) -> Sequence[Request]:
    rounds = (event for event in draft.events if isinstance(event, events.RoundPlanned))
    return [request for planned in rounds for request in planned.requests]


def _queries(state: State, requests: Iterable[Request]) -> list[Query]:
    return [Query.of(request, state.genes) for request in requests]


def _earlier_shelves(entries: Entries) -> Mapping[str, Shelf]:
    """By id, the prices and volumes of wells that finished before the settings changed."""
    state, shelves = State(), dict[str, Shelf]()
    for _, entry in entries:
        if isinstance(entry.event, events.SettingsChanged):
            finished = state.requests.keys() - state.pending.keys()
            shelves = dict.fromkeys(finished, Shelf.of(state.settings)) | shelves
        state.apply(entry.event, entry.at)
    return shelves
