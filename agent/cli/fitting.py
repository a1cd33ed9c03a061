"""The command that finds rules in a table."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ableloop import agent, logic
from ableloop.agent.cli import options


@click.command()
@click.argument("table", type=options.PATH)
@options.noise
@options.prior
@options.proposer
@options.inputs
@click.option("--rescue", is_flag=True, help="Run D4, a heuristic, on unresolved genes.")
@click.option("--config", type=options.PATH, help="A TOML file of settings, such as thresholds.")
@options.table_options
@click.option("--out", type=options.PATH, help="Also write the model to a file, as `export` does.")
@click.option(
    "--predict", metavar="A=0,B=0.3", multiple=True, help="Holds or doses to predict levels for."
)
@options.workers
@options.as_json
def fit(
    table: Path,
    noise: str | None,
    prior: Path | None,
    proposer: str | None,
    inputs: list[str] | None,
    rescue: bool,
    config: Path | None,
    out: Path | None,
    predict: tuple[str, ...],
    workers: int | None,
    cluster: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Find rules in a table of experiments, with no campaign."""
    from ableloop.agent.cli import display
    from ableloop.agent.cli.compiling import compile_notice

    settings = options.settings_of(
        config,
        noise=noise,
        prior=prior,
        proposer=proposer,
        inputs=inputs,
        workers=workers,
        cluster=cluster,
    )
    holds = {text: options.holds_in(text, _dose_or_hold) for text in predict}
    results = options.read_results(
        table, settings.get("genes"), progress=display.reading(), **reading
    )
    progress = display.ticker("{:,} of {:,} genes searched".format)
    with compile_notice():
        report = agent.fit_table(results, rescue=rescue, progress=progress, **settings)
    levels = {}
    if holds:
        for unused in "workers", "cluster":
            settings.pop(unused, None)
        model = agent.fit_levels(results, **settings)
        levels = {text: model.predict(hold) for text, hold in holds.items()}
    display.print_skipped(_as_used(results, report))
    for remark in results.remarks:
        click.echo(remark, err=True)
    if out:
        logic.export_model(report, out, guesses=True)
    if as_json:
        display.print_json(report, **({"predictions": levels} if holds else {}))
    else:
        display.print_fit(report, levels)


def _dose_or_hold(word: str) -> float | bool | None:
    """A number may be a dose, so only a word, such as `off`, is taken for off or on here."""
    from ableloop.logic.formats.tables.cells import truth_of

    try:
        return float(word)
    except ValueError:
        return truth_of(word)


def _as_used(table: "logic.Results", report: "logic.Report") -> "logic.Results":
    """A fit that has dose-response curves has not skipped the endpoints at low doses."""
    from ableloop.logic.records.results import LOW_DOSE

    used = [row for row in table.low_doses if report.doses and row.kind == "endpoint"]
    places = {(row.place, LOW_DOSE) for row in used}
    skipped = [entry for entry in table.skipped if entry not in places]
    return replace(table, rows=[*table.rows, *used], skipped=skipped)


COMMANDS = (fit,)
