"""Rules straight from a table, under the same settings as a campaign."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ableloop.agent.calling import called
from ableloop.agent.settings import Settings
from ableloop.logic.errors import InputError
from ableloop.logic.formats.tables.frames import read_frame
from ableloop.logic.records.observations import UNKNOWN, Observations
from ableloop.logic.records.report import Report
from ableloop.logic.records.results import Results
from ableloop.logic.records.wording import TIME_SERIES

if TYPE_CHECKING:
    from pandas import DataFrame


def fit_table(
    table: "Results | DataFrame",
    *,
    rescue: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> Report:
    """Rules from a table, with no campaign. Of the settings, it uses those on noise, prior
    knowledge, thresholds and the proposer. Reports of a clash name the file's lines.
    """
    from ableloop.inference.fitting import fit_steps  # it loads numba

    table = table if isinstance(table, Results) else read_frame(table)
    chosen = Settings.of({**settings, "genes": table.genes})
    records, thresholds = called(table, chosen)
    steps = Observations.of(records, len(table.genes))
    if not thresholds and not (steps.after != UNKNOWN).any():
        raise InputError(
            f"{table.source} has no steps with a read-out. Only steps determine rules."
        )
    steps = steps.subset((steps.after != UNKNOWN).any(axis=1))
    return fit_steps(
        steps,
        table.genes,
        chosen.proposer,
        chosen.noise,
        chosen.prior,
        chosen.max_regulators,
        rescue,
        chosen.checkpoint,
        series=TIME_SERIES in table.assumptions,
        workers=workers,
        cluster=cluster,
        progress=progress,
    ).with_thresholds(thresholds)
