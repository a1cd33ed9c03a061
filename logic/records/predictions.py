"""What a model says about holds: where each gene settles, and which holds reach a goal."""

from typing import Literal

from ableloop.logic.records.base import Record

Ending = Literal["off", "on", "oscillates"]


class Prediction(Record):
    """One gene, under asynchronous updating."""

    outcome: Ending | Literal["either", "unknown"]
    endings: tuple[Ending, ...]
    """Every way in which it can end. With several, the outcome is `either`."""
    value: bool | None
    """The value at which it is most often found in the end; None if that is unknown."""
    agreement: float
    """The share of runs, or of an ensemble's members, that end at this value."""
    held: bool
    exact: bool
    """False if the endings are those of sampled runs, which may miss some."""
    certified: bool
    """Whether the outcome stands whatever the rules that are not certified may be."""
    rests_on: tuple[str, ...]
    """The genes whose rules decide the outcome. All other rules could be anything."""
    members: int = 0
    """How many members of an ensemble `agreement` counts; 0 if it counts runs."""


class Intervention(Record):
    """Holds that always reach the goal, and of which none can be left out."""

    hold: dict[str, bool]
    exact: bool
    certified: bool
    rests_on: tuple[str, ...]


class Interventions(Record):
    goal: dict[str, bool]
    max_holds: int
    sets: list[Intervention]
    """The smallest first. One with no holds says that the goal is reached anyway."""
    searched_holds: int
    """Every set of up to this many holds was considered. A long search stops early."""
    exact: bool
    """False if sampled runs stood in for some set, so that the list may be wrong."""
