"""The command that estimates a campaign's cost and accuracy."""

import tomllib
from pathlib import Path
from typing import Any

import click

from ableloop import agent, logic
from ableloop.agent.cli import options

_ASSUMED_NOISE = 0.05


@click.command()
@click.argument("model", type=options.PATH, required=False)
@click.option("--config", type=options.PATH, help="The settings to try, such as a campaign.toml.")
@options.noise
@options.budget
@click.option("--true-noise", type=float, help="The simulator's flip rate, if not as stated.")
@click.option("--missing", type=float, help="The share of read-outs that the simulator drops.")
@click.option("--spread", type=float, help="Simulate levels of 0 and 1 with this deviation.")
@click.option("--sigma", type=float, help="Simulate log-normal levels with this deviation.")
@click.option("--fold", type=float, help="With --sigma, on over off. By default 10.")
@click.option("--plate-offsets", type=float, help="With --sigma, the deviation between plates.")
@click.option(
    "--fault",
    "faults",
    metavar="NAME=VALUE",
    multiple=True,
    help="Any option of the simulator, as in TOML: drop_outs=0.1, dead_plates=[2].",
)
@click.option("--regulators", default=4, help="With no MODEL, the most regulators of a gene.")
@click.option("--runs", default=10, help="How many campaigns to simulate.")
@options.as_json
def rehearse(
    model: Path | None,
    config: Path | None,
    noise: str | None,
    budget: int | None,
    true_noise: float | None,
    faults: tuple[str, ...],
    regulators: int,
    runs: int,
    as_json: bool,
    **flaws: float | None,
) -> None:
    """Learn a campaign's likely cost and accuracy, on MODEL or on random networks."""
    from ableloop.agent.cli import display
    from ableloop.agent.cli.compiling import compile_notice
    from ableloop.logic.records.observations import checked_noise

    settings = options.settings_of(config, noise=noise, budget=budget)
    given = _faults(faults)
    if (
        true_noise is None
        and not (given or flaws["sigma"])
        and isinstance(checked_noise(settings.get("noise", 0)), str)
    ):
        true_noise = _ASSUMED_NOISE
        click.echo(f"Assuming {true_noise:.0%} of flipped read-outs: see --true-noise.", err=True)
    with compile_notice():
        outcome = agent.rehearse(
            logic.read_model(model) if model else None,
            settings=settings,
            flaws={name: x for name, x in (flaws | {"noise": true_noise}).items() if x is not None}
            | given,
            runs=runs,
            regulators=regulators,
            progress=lambda done: click.echo(f"{done} of {runs} runs", err=True),
        )
    (display.print_json if as_json else display.print_rehearsal)(outcome)


def _faults(options: tuple[str, ...]) -> dict[str, Any]:
    try:
        return tomllib.loads("\n".join(options))
    except tomllib.TOMLDecodeError as error:
        raise click.UsageError(
            f"Cannot read --fault ({error}). Write it as drop_outs=0.1."
        ) from None


COMMANDS = (rehearse,)
