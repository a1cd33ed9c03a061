"""The command that trains the neural proposer."""

import time
from pathlib import Path

import click

from ableloop import agent
from ableloop.agent.cli import options


@click.command()
@click.option("--out", metavar="FILE", type=options.PATH, default="proposer.safetensors")
@options.seed
@click.option(
    "--steps",
    type=int,
    help="Steps of training. By default, as for the network that comes with ableloop.",
)
@click.option("--threads", default=1, help="CPU threads. A GPU is used if there is one.")
def train(out: Path, seed: int | None, steps: int | None, threads: int) -> None:
    """Train the neural proposer on synthetic networks. Run it again to resume."""
    from ableloop.agent.jobs.training import STEPS

    started, steps = time.monotonic(), STEPS if steps is None else steps

    def progress(done: int, loss: float) -> None:
        minutes = (time.monotonic() - started) / 60
        click.echo(f"Step {done:,} of {steps:,}: loss {loss:.2f}, {minutes:.1f} min", err=True)

    agent.train(out, seed=seed or 0, steps=steps, threads=threads, progress=progress)
    click.echo(f"Wrote {out}.")


COMMANDS = (train,)
