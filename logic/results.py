"""What comes back from an oracle, before it is matched against what was asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from ableloop.logic.errors import InputError, RefusedError
from ableloop.logic.observations import Kind, Observation

Closure = Literal["failed", "infeasible"]
Reading = Mapping[str, bool | None] | Closure
"""One query's answer: each gene's value (None for unknown), or why there is none."""

_SYMBOLS = {True: "1", False: "0", None: "?"}


@dataclass(frozen=True, slots=True)
class Result:
    """One experiment as reported. States have a character for each gene, as in `Observation`.

    `before` has `=` for each gene that the report leaves as it was asked.
    """

    id: str
    before: str
    after: str
    held: str = ""
    kind: Kind = "step"
    closure: Closure | None = None
    correction: str = ""
    notes: Mapping[str, str] = field(default_factory=dict)
    place: str = ""
    """Where it stands in its file, such as `line 7`."""


@dataclass(frozen=True)
class Results:
    """A batch of results, with an account of everything else that its source held."""

    genes: Sequence[str]
    rows: Sequence[Result]
    source: str = ""
    skipped: Sequence[tuple[str, str]] = ()
    """(place, reason) for each row that is not an experiment."""
    problems: Sequence[str] = ()
    assumptions: tuple[str, ...] = ()
    campaign_tags: frozenset[str] = frozenset()

    @classmethod
    def of(
        cls, readings: Mapping[str, Reading], genes: Sequence[str], source: str = ""
    ) -> "Results":
        """From query ids to readings. A gene that is left out is unknown."""
        if not isinstance(readings, Mapping):
            raise InputError("Give the results as a mapping from query id to {gene: value}.")
        known = set(genes)
        return cls(genes, [_result(*item, genes, known) for item in readings.items()], source)

    def observations(self) -> list[Observation]:
        """The rows as they stand, for a table that answers no campaign's questions."""
        if self.problems:
            raise RefusedError(self.source, self.problems)
        return [
            Observation(row.place, row.before.replace("=", "?"), row.after, row.held, row.kind)
            for row in self.rows
            if row.closure is None
        ]


def _result(query_id: str, reading: Reading, genes: Sequence[str], known: set[str]) -> Result:
    if not isinstance(query_id, str) or not query_id:
        raise InputError(f"{query_id!r} is not a query id. Use `query.id`.")
    as_asked = "=" * len(genes)
    if isinstance(reading, str) and reading in get_args(Closure):
        return Result(query_id, as_asked, "?" * len(genes), closure=reading)
    if not isinstance(reading, Mapping):
        raise InputError(
            f'{query_id}: give {{gene: value}}, "failed" or "infeasible", not {reading!r}.'
        )
    for stranger in reading.keys() - known:
        raise InputError(f"{query_id}: {stranger!r} is not a gene of this campaign.")
    after = []
    for gene in genes:
        try:
            after.append(_SYMBOLS[reading.get(gene)])
        except (KeyError, TypeError):
            raise InputError(
                f"{query_id}: {gene} is {reading[gene]!r}. Use True, False, or None for unknown."
            ) from None
    return Result(query_id, as_asked, "".join(after))
