"""Which wells a retraction withdraws, and which a restoration brings back."""

from collections.abc import Iterable

from ableloop.agent.intake.receipts import RowAccount, account
from ableloop.agent.intake.wells import alike, named
from ableloop.logic.errors import InputError
from ableloop.store.state import State


def retractions(state: State, names: Iterable[str]) -> list[RowAccount]:
    return [
        account(state, name, "skipped", "already retracted")
        if name in state.retracted
        else account(state, name, "retracted", "it has no result yet" * (name in state.pending))
        for name in named(state, names)
    ]


def restorations(state: State, names: Iterable[str]) -> list[RowAccount]:
    """Naming a plate restores its retracted wells. A failed well must be named by itself."""
    wells = named(state, names)
    if not wells.keys() & state.retracted.union(state.closed, *state.unread.values()):
        raise InputError(
            "None of these is retracted, set aside, failed or infeasible: nothing to restore."
        )
    rows = {name: _restoration(state, name, singly) for name, singly in wells.items()}
    barred = [n for n, why in state.closed.items() if why == "infeasible"]
    barred = [name for name in barred if name not in state.retracted]
    # One infeasible well bars its state, so a state comes back with all its wells.
    for name, first in alike(state, [name for name in barred if wells.get(name)], barred).items():
        rows[name] = account(state, name, "restored", f"the same state as {first}")
    return list(rows.values())


def _restoration(state: State, name: str, singly: bool) -> RowAccount:
    closure = state.closed.get(name)
    if name in state.retracted:
        remark = f"it is still marked {closure}" if closure else "it awaits a result"
        return account(state, name, "restored", "" if name in state.withdrawn else remark)
    if closure and singly:
        return account(state, name, "restored", f"it was marked {closure}, and awaits a result")
    if unread := [state.genes[gene] for gene, names in state.unread.items() if name in names]:
        return account(state, name, "restored", f"it counts for {', '.join(unread)} again")
    remark = f"it is marked {closure}: name it to restore it" if closure else "it is not withdrawn"
    return account(state, name, "skipped", remark)
