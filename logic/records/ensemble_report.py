"""What an ensemble of models says. It is consistent with the data, and never certified."""

from pydantic import Field

from ableloop.logic.records.base import Record
from ableloop.logic.records.scores import Edge, Scorecard

CLAIM = "Consistent with the data as far as the similarity says. Not certified."
SEVERAL_MEMBERS = 5
"""Fewer than this agree on an even bet more than one time in ten."""
MANY_MEMBERS = 20
"""Among fewer, a percentage would look more exact than it is."""


def share_of(fraction: float, members: int) -> str:
    """A share of the members, as people are shown it. Among few, it is only a count."""
    if members >= MANY_MEMBERS:
        return f"{fraction:.0%}"
    return f"{round(fraction * members, 1):g} of {'only ' * (members < SEVERAL_MEMBERS)}{members}"


class ReadOut(Record):
    """`predicted` is the node's mean over the attractor."""

    experiment: str
    node: str
    observed: float
    predicted: float


class Mechanism(Record):
    """One pruned model. `clauses` are those beyond the base; `rules` has each node's formula."""

    similarity: float
    mean_squared_error: float
    clauses: list[str]
    rules: dict[str, str]
    missed: list[ReadOut]


class Interaction(Record):
    clause: str
    frequency: float
    """The share of members that have it."""
    effect: float
    """The mean similarity that those members lose without it."""


class Cluster(Record):
    share: float
    representative: Mechanism


class Forecast(Record):
    value: bool
    agreement: float
    """The share of members that end at this value. A cycle counts by the time spent there."""


class LevelForecast(Forecast):
    level: float
    """What a node with graded read-outs should read, in the user's units."""


class EnsembleReport(Record):
    """A member is the best model of an independent search, if that is about as good as any."""

    claim: str = CLAIM
    best: Mechanism
    ceiling: float
    """The highest similarity that Boolean values can have to these levels."""
    read_outs: int
    searches: int
    iterations: int
    members: int
    models: int
    pruned_models: int
    """The distinct models that were kept, as found and after pruning."""
    interactions: list[Interaction]
    clusters: list[Cluster]
    against_prior: list[str] = Field(default_factory=list)
    """Required interactions that the best model cannot have without a loss."""
    notes: list[str] = Field(default_factory=list)
    edges: list[Edge] = Field(default_factory=list)
    """The likeliest first."""
    scorecard: Scorecard | None = None

    def share(self, fraction: float) -> str:
        return share_of(fraction, self.members)
