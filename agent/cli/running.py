"""Commands that run whole campaigns: `demo`, `example` and `run`."""

import signal
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ableloop import agent, logic, oracles
from ableloop.agent.cli import options

if TYPE_CHECKING:
    from ableloop.agent.campaign import Campaign


@click.command()
@options.seed
@options.as_json
def demo(seed: int | None, as_json: bool) -> None:
    """Watch a whole simulated campaign, on a model of the cell cycle."""
    from ableloop.agent.jobs.examples import example_model

    click.echo(
        "Learning the cell cycle of Faure et al. (2006) from simulated experiments.", err=True
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        agent.simulated(folder, example_model("cell-cycle"), seed=seed or 0) as campaign,
    ):
        _be_agent(campaign, as_json)


@click.command()
@click.argument("name")
@options.folder
def example(name: str, folder: Path) -> None:
    """Write an example's files to DIR.

    NAME is signalling, cell-cycle or segment-polarity.
    """
    from ableloop.agent.jobs.examples import write_example

    for path in write_example(name, folder):
        click.echo(path)


@click.command()
@options.folder
@click.option(
    "--simulate", metavar="MODEL", type=options.PATH, help="Let this model stand in for the lab."
)
@click.option(
    "--replay",
    metavar="TABLE",
    type=options.PATH,
    help="Let this table of past results stand in for the lab.",
)
@options.time_series
@options.seed
@options.budget
@options.noise
@options.prior
@options.proposer
@options.kind
@options.inputs
@options.model
@click.option(
    "--protocol", type=click.Choice(["default", "paper"]), help="How to choose experiments."
)
@options.config
@options.as_json
def run(
    folder: Path,
    simulate: Path | None,
    replay: Path | None,
    time_series: bool,
    config: Path | None,
    as_json: bool,
    **given: object,
) -> None:
    """Collect results and plan rounds until the campaign finishes."""
    from ableloop.agent.starts import check_unchanged

    if (simulate and replay) or (time_series and not replay):
        raise click.UsageError("Give --simulate or --replay, and --time-series only with --replay.")
    settings = options.settings_of(config, **given)
    if simulate:
        campaign = agent.simulated(folder, simulate, **settings)
    elif replay:
        campaign = agent.replayed(folder, replay, time_series=time_series, **settings)
    else:
        campaign = agent.Campaign.open(folder)
    with campaign:
        check_unchanged(campaign, {} if simulate or replay else settings)
        _be_agent(campaign, as_json)


def _be_agent(campaign: "Campaign", as_json: bool) -> None:
    from ableloop.agent.cli import display
    from ableloop.agent.cli.compiling import compile_notice

    lines = [""]

    def progress(report: logic.Report) -> None:
        if (line := display.progress_line(report)) != lines[0] and not report.finished:
            click.echo(line, err=True)
        lines[0] = line

    if isinstance(campaign.oracle, oracles.Replay):
        display.print_skipped(campaign.oracle.table, campaign.settings.kind)
    worker = agent.Agent(campaign, progress)
    signals = signal.SIGINT, signal.SIGTERM
    handlers = [signal.signal(number, lambda *_: worker.stop()) for number in signals]
    try:
        with compile_notice():
            worker.run()
    finally:
        for number, handler in zip(signals, handlers, strict=True):
            signal.signal(number, handler)
    report, oracle = campaign.status(), campaign.oracle
    truth = logic.compare(report, oracle.network) if isinstance(oracle, oracles.Simulator) else None
    if as_json:
        display.print_json(report, **({"comparison": truth.model_dump()} if truth else {}))
    else:
        display.print_report(report)
        if truth:
            display.print_comparison(truth)
    if not report.finished:
        click.echo("Stopped. Run the same command to carry on.", err=True)


COMMANDS = (demo, example, run)
