"""Commands that find rules: `demo`, `example`, `run`, `fit` and `rehearse`."""

import logging
import signal
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ableloop import agent, logic, oracles
from ableloop.agent.cli import options

if TYPE_CHECKING:
    from ableloop.agent.campaign import Campaign

_ASSUMED_NOISE = 0.05


@click.command()
@options.seed
@options.as_json
def demo(seed: int | None, as_json: bool) -> None:
    """Run a whole campaign on a published model of the cell cycle."""
    from ableloop.agent.bundled import example_model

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
    """Write a bundled example's files, to copy from. NAME: cell-cycle or segment-polarity."""
    from ableloop.agent.bundled import write_example

    for path in write_example(name, folder):
        click.echo(path)


@click.command()
@options.folder
@click.option("--simulate", metavar="MODEL", type=options.PATH, help="Create it on a known model.")
@click.option("--replay", metavar="TABLE", type=options.PATH, help="Create it on a recorded table.")
@options.time_series
@options.seed
@options.budget
@options.noise
@options.prior
@options.proposer
@options.kind
@click.option("--protocol", type=click.Choice(["default", "paper"]), help="How to choose queries.")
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
    """Be the agent: collect results and plan rounds until the campaign finishes."""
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


@click.command()
@click.argument("table", type=options.PATH)
@options.noise
@options.prior
@options.proposer
@click.option("--rescue", is_flag=True, help="Run D4, a heuristic, on unresolved genes.")
@click.option("--config", type=options.PATH, help="A TOML file of settings, such as thresholds.")
@options.table_options
@click.option("--out", type=options.PATH, help="Also write the model to a file, as `export` does.")
@options.workers
@options.as_json
def fit(
    table: Path,
    noise: str | None,
    prior: Path | None,
    proposer: str | None,
    rescue: bool,
    config: Path | None,
    out: Path | None,
    workers: int | None,
    cluster: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Find rules in a table of experiments, with no campaign."""
    from ableloop.agent.cli import display
    from ableloop.agent.cli.compiling import compile_notice

    settings = options.settings_of(
        config, noise=noise, prior=prior, proposer=proposer, workers=workers, cluster=cluster
    )
    results = options.read_results(table, settings.get("genes"), **reading)
    progress = display.ticker("{:,} of {:,} genes searched".format)
    with compile_notice():
        report = agent.fit_table(results, rescue=rescue, progress=progress, **settings)
    display.print_skipped(results)
    if out:
        logic.export_model(report, out, guesses=True)
    (display.print_json if as_json else display.print_report)(report)


@click.command()
@click.argument("model", type=options.PATH, required=False)
@click.option("--config", type=options.PATH, help="The settings to try, such as a campaign.toml.")
@options.noise
@options.budget
@click.option("--true-noise", type=float, help="The simulator's flip rate, if not as stated.")
@click.option("--missing", type=float, help="The share of read-outs that the simulator drops.")
@click.option("--spread", type=float, help="Simulate levels of 0 and 1 with this deviation.")
@click.option("--regulators", default=4, help="With no MODEL, the most regulators of a gene.")
@click.option("--runs", default=10, help="How many campaigns to simulate.")
@options.as_json
def rehearse(
    model: Path | None,
    config: Path | None,
    noise: str | None,
    budget: int | None,
    true_noise: float | None,
    regulators: int,
    runs: int,
    as_json: bool,
    **flaws: float | None,
) -> None:
    """Learn a campaign's likely wells, plates and rounds, on MODEL or on random networks."""
    from ableloop.agent.cli import display
    from ableloop.agent.cli.compiling import compile_notice
    from ableloop.logic.observations import checked_noise

    settings = options.settings_of(config, noise=noise, budget=budget)
    if true_noise is None and isinstance(checked_noise(settings.get("noise", 0)), str):
        true_noise = _ASSUMED_NOISE
        click.echo(f"Assuming {true_noise:.0%} of flipped read-outs: see --true-noise.", err=True)
    with compile_notice():
        outcome = agent.rehearse(
            logic.read_model(model) if model else None,
            settings=settings,
            flaws={name: x for name, x in (flaws | {"noise": true_noise}).items() if x is not None},
            runs=runs,
            regulators=regulators,
            progress=lambda done: click.echo(f"{done} of {runs} runs", err=True),
        )
    (display.print_json if as_json else display.print_rehearsal)(outcome)


def _be_agent(campaign: "Campaign", as_json: bool) -> None:
    from ableloop.agent.cli import display
    from ableloop.agent.cli.compiling import compile_notice

    logging.basicConfig(format="%(message)s")
    lines = [""]

    def progress(report: logic.Report) -> None:
        if (line := display.progress_line(report)) != lines[0] and not report.finished:
            click.echo(line, err=True)
        lines[0] = line

    if isinstance(campaign.oracle, oracles.Replay):
        display.print_skipped(campaign.oracle.table)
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


COMMANDS = (demo, example, run, fit, rehearse)
