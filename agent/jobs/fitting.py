"""Rules straight from a table, under the same settings as a campaign."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ableloop.agent.calling import called
from ableloop.agent.jobs.graded import LevelFit
from ableloop.agent.jobs.scoring import endpoint_scorecard, step_scorecard
from ableloop.agent.jobs.weak_reagents import ReagentCheck
from ableloop.agent.jobs.wells import Wells, usable_thresholds
from ableloop.agent.settings import Settings
from ableloop.inference.executors import each_gene
from ableloop.logic.errors import InputError
from ableloop.logic.formats.tables.frames import read_frame
from ableloop.logic.formats.tables.screen_groups import Screen
from ableloop.logic.records.calls import Called
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.observations import UNKNOWN, Observation, Observations, is_at_rest
from ableloop.logic.records.report import GeneReport, Report
from ableloop.logic.records.results import Results
from ableloop.logic.records.scores import Scorecard, edges_of, ranked
from ableloop.logic.records.thresholds import read_outs_of
from ableloop.logic.records.wording import TIME_SERIES

if TYPE_CHECKING:
    from pandas import DataFrame

_CLEANLY_CALLED = 0.9
"""Two clean peaks leave few levels between them. A gene with fewer calls than this is graded."""
_OVERLAP = 0.01  # a misread regulator puts a well in a row that it never was in
_READS_HIGH = (
    " It reads high when held off, as an inhibitor's target may. If low is on, give --readout."
)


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
    table, chosen = _checked(table, settings)
    threads = 1 if workers is None and not cluster else workers  # levels are fitted in Python
    each = partial(each_gene, workers=threads, cluster=cluster, progress=progress)
    if isinstance(table, Screen) and _is_uncalled(table, chosen):
        return LevelFit(Wells.in_screen(table), chosen, each).report
    low, table = {row.place for row in table.low_doses}, chosen.split(_with_low_doses(table))
    chosen = chosen.with_genes(tuple(table.genes))
    calls = called(table, chosen)
    wells, graded = Wells.of(table, calls, chosen), _graded_genes(calls)
    reagents = ReagentCheck(wells, calls, chosen)
    left_out = low | {name for one in reagents.diagnoses for name in one.wells}
    records = [seen for seen in calls.observations if seen.id not in left_out]
    steps = _evidence(records, chosen)
    if not (calls.thresholds or len(steps) or left_out):
        raise InputError(f"{table.source} has no read-out of a gene that was left free.")
    series, noise = TIME_SERIES in table.assumptions, calls.noise(chosen.noise) if len(steps) else 0
    fit = partial(_boolean_fit, chosen, noise=noise, series=series, rescue=rescue)
    report = fit(steps, workers=workers, cluster=cluster, progress=progress)
    counts = read_outs_of(calls.observations, len(table.genes), records)
    report = report.with_thresholds(calls.thresholds, counts)
    if not graded:
        scorecard = _scorecard(records, chosen, partial(fit, workers=workers))
        return reagents.noted_in(report.model_copy(update={"scorecard": scorecard}))
    fitted = LevelFit(wells, chosen, each).report
    if reagents.weak:
        graded = dict.fromkeys(graded, True)
        fitted = _by_levels(fitted, reagents.guesses()) if reagents.goes_by_levels else fitted
    return reagents.noted_in(_merged(report, fitted, _lacking(report, graded), calls.observations))


def fit_levels(table: "Results | DataFrame", **settings: Any) -> LevelFit:
    """The model of a table's endpoint levels, whose `predict` answers in the table's units."""
    table, chosen = _checked(table, settings)
    if isinstance(table, Screen) and _is_uncalled(table, chosen):
        return LevelFit(Wells.in_screen(table), chosen)
    table = _with_low_doses(table)
    calls = called(table, chosen)
    graded = _graded_genes(calls)
    for gene, threshold in calls.thresholds.items():
        if threshold.asks and gene not in graded:
            raise InputError(f"{table.source}: {table.genes[gene]}: {threshold.note()}")
    if not graded:
        raise InputError(
            f"{table.source} has no endpoints with levels, so there are none to predict. "
            "For on and off, write the model with --out and use `predict`."
        )
    return LevelFit(Wells.of(table, calls, chosen), chosen)


def _checked(table: "Results | DataFrame", settings: dict[str, Any]) -> tuple[Results, Settings]:
    results = table if isinstance(table, Results) else read_frame(table)
    return results, Settings.of({**settings, "genes": results.genes})


def _with_low_doses(table: Results) -> Results:
    return replace(table, rows=[*table.rows, *table.low_doses]) if table.low_doses else table


def _is_uncalled(screen: Screen, chosen: Settings) -> bool:
    """A screen's endpoints are fitted as levels, unless the user says how to call them."""
    return screen.rows[0].kind == "endpoint" and chosen.thresholds is None


def _evidence(records: Sequence[Observation], chosen: Settings) -> Observations:
    steps = Observations.of(records, len(chosen.genes), chosen.input_positions)
    return steps.subset((steps.after != UNKNOWN).any(axis=1))


def _boolean_fit(chosen: Settings, steps: Observations, **options: Any) -> Report:
    from ableloop.inference.fitting import fit_steps  # it loads numba

    return fit_steps(
        steps,
        chosen.genes,
        chosen.proposer,
        inputs=chosen.input_positions,
        prior=chosen.prior,
        max_regulators=chosen.max_regulators,
        checkpoint=chosen.checkpoint,
        **options,
    )


def _scorecard(
    records: Sequence[Observation], chosen: Settings, fit: Callable[[Observations], Report]
) -> Scorecard | None:
    """On the steps or on the endpoints, whichever are more."""
    steps = [seen for seen in records if seen.kind == "step"]
    if not is_at_rest(records):
        return step_scorecard(_evidence(steps, chosen), fit)
    ends = [seen for seen in records if seen.kind == "endpoint"]
    return endpoint_scorecard(ends, chosen.genes, partial(_evidence, chosen=chosen), fit)


def _graded_genes(calls: Called) -> dict[int, bool]:
    """For each gene with endpoint levels, whether too many of them lie between off and on."""
    levels, unknown, usable = Counter[int](), Counter[int](), usable_thresholds(calls)
    for seen in calls.observations:
        if seen.kind == "endpoint" and seen.raw_after:
            levels.update(seen.raw_after.keys())
            unknown.update(gene for gene in seen.raw_after if seen.after[gene] == "?")
    return {
        gene: 1 - unknown[gene] / count < _CLEANLY_CALLED
        or calls.thresholds[gene].overlap > _OVERLAP
        for gene, count in levels.items()
        if gene in usable
    }


def _lacking(report: Report, graded: dict[int, bool]) -> list[str]:
    """The genes whose endpoint levels say more than their calls did."""
    return [
        name
        for at, (name, gene) in enumerate(report.genes.items())
        if at in graded
        and gene.status != "input"
        and (graded[at] or not gene.regulators or gene.status == "conflicting")
    ]


def _by_levels(graded: Report, findings: Sequence[Finding]) -> Report:
    """The rules on measured levels, whose edges go before all the others."""
    genes = dict(graded.genes)
    for (name, gene), found in zip(graded.genes.items(), findings, strict=True):
        if found.rule:
            kept = {
                "levels": gene.levels,
                "read_outs": gene.read_outs,
                "heuristic": found.status == "open",
            }
            genes[name] = GeneReport.of(found, list(genes)).model_copy(update=kept)
    ruled = {(edge.source, edge.target): edge for edge in edges_of(genes)}
    scores = {(edge.source, edge.target): edge for edge in graded.edges} | ruled
    edges = ranked(
        (*pair, edge.sign, (edge.score + (pair in ruled)) / 2) for pair, edge in scores.items()
    )
    return graded.model_copy(update={"genes": genes, "edges": edges})


def _merged(
    boolean: Report, graded: Report, lacking: Sequence[str], records: Sequence[Observation]
) -> Report:
    """The other genes keep their Boolean rules, whose edges are added to those of the levels."""
    genes = {
        name: gene.model_copy(update={"levels": graded.genes[name].levels})
        for name, gene in boolean.genes.items()
    }
    for name in lacking:
        found, threshold = graded.genes[name], genes[name].threshold
        note = found.note + _READS_HIGH * bool(threshold and threshold.asks)
        genes[name] = found.model_copy(update={"threshold": threshold, "note": note})
    kept = edges_of({name: gene for name, gene in genes.items() if name not in lacking})
    listed = {(edge.source, edge.target) for edge in graded.edges}
    edges = [*graded.edges, *(edge for edge in kept if (edge.source, edge.target) not in listed)]
    return boolean.model_copy(
        update={
            "observations": sum(bool(x.raw_after or x.after.strip("?")) for x in records),
            "genes": genes,
            "edges": sorted(edges, key=lambda edge: -edge.score),
            "scorecard": graded.scorecard,
            "doses": graded.doses,
        }
    )
