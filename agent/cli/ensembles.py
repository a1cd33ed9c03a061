"""The command for endpoint data."""

from pathlib import Path
from typing import Any

import click

from ableloop import agent, logic
from ableloop.agent.cli import options


@click.command()
@click.argument("source", metavar="INPUT", type=options.PATH)
@options.prior
@click.option(
    "--time", "at", type=float, help="In a MIDAS file, the time point to use. By default the last."
)
@click.option("--seconds", type=float, help="Search for this long.")
@click.option(
    "--searches",
    type=int,
    help="How many searches to run. By default, until they agree (at most 32).",
)
@click.option("--iterations", type=int, help="How many models each search tries.")
@click.option("--strategy", type=click.Choice(["annealing", "mcts"]), help="How to search.")
@click.option("--threshold", type=float, help="Also keep models of this similarity (0 to 1).")
@options.readout
@options.seed
@click.option("--config", type=options.PATH, help="A TOML file of further search settings.")
@click.option(
    "--predict",
    metavar="A=0,B=1",
    multiple=True,
    help="Predict where each node settles under these holds.",
)
@click.option(
    "--out",
    metavar="DIR",
    type=options.PATH,
    help="Save the models here. Run it again to carry on.",
)
@options.screen_options
@options.workers
@options.as_json
def ensemble(
    source: Path,
    prior: Path | None,
    at: float | None,
    config: Path | None,
    predict: tuple[str, ...],
    as_json: bool,
    column: str,
    control: str,
    forced_on: bool,
    **given: Any,
) -> None:
    """Find models that explain endpoints, and where they agree.

    INPUT is a table, an .h5ad screen, a MIDAS file or a problem.toml.
    """
    from ableloop.agent.cli import display
    from ableloop.agent.cli.compiling import compile_notice
    from ableloop.logic.formats.tables.cells import truth_of
    from ableloop.logic.formats.tables.screen_problems import screen_problem
    from ableloop.logic.records.calls import Assay

    settings = options.settings_of(config, **given)
    levels = {name: settings.pop(name) for name in Assay.model_fields if name in settings}
    if source.suffix.lower() != ".h5ad":
        problem = logic.read_problem(source, prior, at, **levels)
    elif at is not None or levels:
        raise click.UsageError("For a screen, leave out --time, --readout and thresholds.")
    else:
        screen = logic.read_screen(
            source, column=column, control=control, forced_on=forced_on, progress=display.reading()
        )
        problem = screen_problem(screen, prior)
    holds = {text: options.holds_in(text, truth_of) for text in predict}
    for name in (name for hold in holds.values() for name in hold):
        problem.tissue.nodes_named(name)  # refuse a typo before the search
    progress = display.ticker("{} searches; best similarity {:.4f}".format)
    with compile_notice():
        found = agent.ensemble(problem, progress=progress, **settings)
        report, forecasts = (
            found.report,
            {text: found.predict(hold) for text, hold in holds.items()},
        )
    if as_json:
        dumped = {
            t: {n: f.model_dump() for n, f in nodes.items()} for t, nodes in forecasts.items()
        }
        display.print_json(report, predictions=dumped)
    else:
        display.print_ensemble(report, forecasts)


COMMANDS = (ensemble,)
