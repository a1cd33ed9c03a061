"""Results for people to read. Users' text is always passed as text, never as markup."""

import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click
from pydantic import BaseModel

from ableloop.agent.views.levels import read_out_lines
from ableloop.logic.records.ensemble_report import EnsembleReport, Forecast, LevelForecast
from ableloop.logic.records.faults import NEEDS_ATTENTION
from ableloop.logic.records.report import GeneReport, Report, some
from ableloop.logic.records.results import Results
from ableloop.logic.records.scores import Edge, Scorecard

if TYPE_CHECKING:
    from ableloop.agent.jobs.rehearsal import Rehearsal
    from ableloop.agent.views.changes import Change
    from ableloop.logic.comparison import Comparison

_STYLES = {
    "certified": "green",
    "unique": "cyan",
    "open": "yellow",
    "conflicting": "red",
    "input": "dim",
}
_ROWS_SHOWN = 25
_FAINT = 0.05
"""Edges with less than this share of the best score are mostly noise, and are not printed."""
_UNIQUE = (
    "Unique means that no other rule on the same regulators fits. Only a campaign can rule out "
    "further regulators, and certify."
)


def ticker(line: Callable[..., str]) -> Callable[..., None]:
    """A progress callback that writes at most one line a second."""
    shown = time.monotonic()

    def progress(*figures: object) -> None:
        nonlocal shown
        if time.monotonic() > shown + 1:
            click.echo(line(*figures), err=True)
            shown = time.monotonic()

    return progress


def reading() -> Callable[..., None]:
    return ticker("{:,} of {:,} cells read".format)


def print_json(document: BaseModel, **extra: Any) -> None:
    click.echo(json.dumps(document.model_dump(mode="json") | extra, indent=2))


def print_report(report: Report, wells: int = 96) -> None:
    if report.ensemble and report.counts().keys() - {"certified", "input"}:
        print_ensemble(report.ensemble, {})
        click.echo()
    needs = report.needs()
    rows = [(name, gene.label, gene.rule or "", needs[name]) for name, gene in report.genes.items()]
    print_table(("Gene", "Status", "Rule", "Still needs"), rows)
    click.echo()
    print_diagnoses(report)
    print_read_outs(report)
    if report.rounds and report.scorecard:
        click.echo(report.scorecard.foresight())
    if report.outlook:
        click.echo(printable(report.outlook.sentence(wells)))
    click.echo(progress_line(report))


def print_fit(report: Report, predictions: dict[str, dict[str, float]]) -> None:
    _print_warning(report.scorecard)
    for holds, levels in predictions.items():
        print_table((f"With {holds}", "Level"), [(n, f"{x:.4g}") for n, x in levels.items()])
        click.echo()
    if report.doses or any(gene.levels for gene in report.genes.values()):
        _print_graded(report)
    else:
        print_report(report)
    if report.counts()["unique"]:
        click.echo(_UNIQUE)
    click.echo(_score_line(report.scorecard))


def _print_graded(report: Report) -> None:
    rows = [
        (name, gene.label, gene.rule or "", *_off_and_on(gene), gene.lacking)
        for name, gene in report.genes.items()
    ]
    print_table(("Gene", "Status", "Rule", "Off", "On", "Note"), rows)
    click.echo()
    _print_edges(report.edges)
    _print_doses(report)
    print_diagnoses(report)
    click.echo(progress_line(report))


def _print_doses(report: Report) -> None:
    rows = [
        (
            name,
            f"{x.lowest:g} to {x.highest:g}",
            f"{x.half_effect:g}" if x.half_effect else "",
            x.note,
        )
        for name, x in report.doses.items()
    ]
    if rows:
        print_table(("Reagent", "Doses", "Half effect at", "Note"), rows)
        click.echo("Wells below a reagent's highest dose count in fitted levels only.\n")


def _off_and_on(gene: GeneReport) -> tuple[str, str]:
    return (f"{gene.levels.off:.3g}", f"{gene.levels.on:.3g}") if gene.levels else ("", "")


def _print_edges(edges: Sequence[Edge]) -> None:
    shown = [edge for edge in edges[:_ROWS_SHOWN] if edge.score > _FAINT * edges[0].score]
    rows = [(edge.source, edge.target, edge.sign, f"{edge.score:.2f}") for edge in shown]
    if rows:
        print_table(("Source", "Target", "Sign", "Score"), rows)
        click.echo(f"--json lists all {len(edges):,} edges.\n" * (len(edges) > len(rows)))


def _print_warning(scorecard: Scorecard | None) -> None:
    if scorecard and (warning := scorecard.warning()):
        click.echo(f"{warning}\n")


def _score_line(scorecard: Scorecard | None) -> str:
    return (
        scorecard.sentence()
        if scorecard
        else "There are too few conditions to test the predictions on."
    )


def print_read_outs(report: Report) -> None:
    for line in read_out_lines(report):
        click.echo(printable(line))


def print_diagnoses(report: Report) -> None:
    for fault in report.diagnoses:
        wells = f" Wells: {some(fault.wells)}." * bool(fault.wells)
        click.echo(printable(f"{fault.kind}: {fault.message}{wells}"))


def progress_line(report: Report) -> str:
    counts = Counter[str](gene.status for gene in report.genes.values())
    statuses = ", ".join(f"{counts[status]} {status}" for status in _STYLES if counts[status])
    line = f"{statuses}; {report.observations} observations"
    line += f" in {report.rounds} round{'s' * (report.rounds > 1)}" * bool(report.rounds)
    line += f", noise {report.noise:g}" if report.noise else ""
    if report.stop_reason:
        verb = "Stopped" if report.stop_reason == NEEDS_ATTENTION else "Finished"
        return f"{line}. {verb}: {report.stop_reason}."
    return line + f", {report.pending} pending" * bool(report.pending) + "."


def print_skipped(table: Results, only: str | None = None) -> None:
    """Account, on standard error, for the rows of a table that say nothing about any rule."""
    unused = [*table.skipped]
    for row in table.rows:
        if row.closure or not row.is_read:
            unused.append((row.place, row.closure or "no read-out"))
        elif only not in (None, row.kind):
            unused.append((row.place, f"only {only}s are asked for"))
    reasons: dict[str, list[str]] = {}
    for place, reason in unused:
        reasons.setdefault(reason, []).append(place)
    for reason, places in reasons.items():
        click.echo(f"Skipped {some(places)}: {reason}.", err=True)


def print_comparison(comparison: "Comparison") -> None:
    click.echo(f"Against the true model: {comparison.exact} of {comparison.genes} rules are exact.")
    if comparison.inexact:
        click.echo(f"Not exact: {', '.join(comparison.inexact)}.")
        click.echo(f"Wrong certificates: {', '.join(comparison.wrong_certificates) or 'none'}.")


def print_ensemble(report: EnsembleReport, forecasts: dict[str, dict[str, Forecast]]) -> None:
    best = report.best
    _print_warning(report.scorecard)
    tables: dict[tuple[str, ...], Sequence[Sequence[str]]] = {
        ("Node", "Rule in the best model"): list(best.rules.items()),
        ("Interaction", "Members with it", "Similarity lost without it"): [
            (one.clause, report.share(one.frequency), f"{one.effect:.4f}")
            for one in report.interactions
        ][:_ROWS_SHOWN],
        ("Cluster", "Members", "Clauses that the best model lacks"): [
            (
                str(n),
                report.share(one.share),
                some(sorted({*one.representative.clauses} - {*best.clauses})),
            )
            for n, one in enumerate(report.clusters, 1)
        ],
        ("Missed in", "Node", "Observed", "Predicted"): [
            (one.experiment, one.node, f"{one.observed:.3g}", f"{one.predicted:.3g}")
            for one in best.missed
        ][:_ROWS_SHOWN],
    }
    for holds, nodes in forecasts.items():
        tables[f"With {holds}", "Settles", "Agreement", "Level"] = [
            (node, "on" if one.value else "off", report.share(one.agreement), _level(one))
            for node, one in nodes.items()
        ]
    for header, rows in tables.items():
        if rows:
            print_table(header, rows)
            click.echo()
    lines = [*report.notes, *(f"Against the prior: no {text}." for text in report.against_prior)]
    lines += [
        f"Best similarity {best.similarity:.4f} of a possible {report.ceiling:.4f}; mean squared "
        f"error {best.mean_squared_error:.4f}.",
        f"It misses {len(best.missed)} of {report.read_outs} read-outs.",
        *([report.scorecard.sentence()] if report.scorecard else []),
        f"{report.members} of {report.searches} searches fit well enough to be members of the "
        f"ensemble. The searches kept {report.models:,} models, of which "
        f"{report.pruned_models:,} still differ once idle clauses are removed.",
        "--json lists every interaction, and every read-out that was missed.",
        report.claim,
    ]
    click.echo("\n".join(map(printable, lines)))


def _level(forecast: Forecast) -> str:
    return f"{forecast.level:.3g}" if isinstance(forecast, LevelForecast) else ""


def print_rehearsal(outcome: "Rehearsal") -> None:
    spreads = {"Wells": outcome.wells, "Plates": outcome.plates, "Rounds": outcome.rounds}
    spreads |= {"Certified genes": outcome.certified_genes, "Exact rules": outcome.exact_genes}
    spreads |= {"True edges": outcome.true_edges, "False edges": outcome.false_edges}
    spreads["Missed edges"] = outcome.missed_edges
    rows = [(name, str(s.least), str(s.median), str(s.most)) for name, s in spreads.items()]
    print_table(("", "Least", "Median", "Most"), rows)
    endings = ", ".join(f"{count} {reason}" for reason, count in outcome.stop_reasons.items())
    click.echo(
        f"\nOf {outcome.runs} runs ({endings}), {outcome.exact_runs} found the whole model. "
        f"Wrong certificates: {outcome.wrong_certificates}."
    )
    if outcome.values_right is not None:
        click.echo(f"Values right in experiments that were not run: {outcome.values_right:.1%}.")
    for kind, runs in outcome.diagnoses.items():
        click.echo(f"Diagnosed {kind} in {runs} of them.")


def print_history(changes: Sequence["Change"]) -> None:
    rows = [
        (
            str(change.event),
            f"{change.at:%Y-%m-%d %H:%M}",
            change.kind,
            change.gene or "",
            change.text + f" [{some(change.evidence)}]" * bool(change.evidence),
        )
        for change in changes
    ]
    print_table(("Event", "Time (UTC)", "What", "Gene", "Detail and evidence"), rows)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """On a terminal, wrapped and in colour. Elsewhere one line to a row, for `grep`."""
    from rich.console import Console  # `tell` and `ask` print no table
    from rich.table import Table
    from rich.text import Text

    shown = [i for i in range(len(header)) if any(row[i] for row in rows)]
    cells = [[printable(row[i]) for i in shown] for row in (header, *rows)]
    console = Console()
    if console.is_terminal:
        table = Table(box=None, pad_edge=False)
        for name in cells[0]:
            table.add_column(name, overflow="fold")
        for row in cells[1:]:
            table.add_row(*(Text(cell, _STYLES.get(cell.partition(",")[0], "")) for cell in row))
        console.print(table)
        return
    widths = [min(max(map(len, column)), 60) for column in zip(*cells, strict=True)]
    click.echo("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))


def printable(text: str) -> str:
    """Text from a file must not be able to move the cursor or forge a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
