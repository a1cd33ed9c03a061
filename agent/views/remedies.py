"""Each diagnosis with its wells on their plates, and what a user can do about it."""

from typing import NamedTuple

from ableloop.agent.views.plates import Plate, plates_of
from ableloop.logic.records.faults import NEEDS_ATTENTION, Diagnosis
from ableloop.store.state import State


class Case(NamedTuple):
    diagnosis: Diagnosis
    plates: list[Plate]
    aside: list[str]
    """Its wells that were set aside, wholly or for its genes, and can be restored."""


def cases(state: State) -> list[Case]:
    """Those that hold the campaign up come first."""
    found = sorted(state.diagnoses(), key=lambda diagnosis: not diagnosis.halts)
    return [Case(one, plates_of(state, one.wells), _aside(state, one)) for one in found]


def can_resume(state: State) -> bool:
    return state.stop_reason == NEEDS_ATTENTION or bool(state.silent)


def _aside(state: State, diagnosis: Diagnosis) -> list[str]:
    unread = (state.unread.get(state.genes.index(gene), ()) for gene in diagnosis.genes)
    aside = state.retracted.union(*unread)
    return [name for name in diagnosis.wells if name in aside]
