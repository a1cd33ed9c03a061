"""Commands that use a model: `predict` and `check`."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import click

from ableloop import agent, logic
from ableloop.agent.cli import options


def _values(context: click.Context, option: click.Parameter, texts: Sequence[str]) -> Any:
    """From `A=0,B=1`, given once or several times. A start may also be `A=?`."""
    from ableloop.logic.formats.tables.cells import truth_of

    values: dict[str, bool | None] = {}
    for part in (part for text in texts for part in _parts(text)):
        name, _, word = map(str.strip, part.rpartition("="))
        value = truth_of(word)
        if not name or (value is None and (word, option.name) != ("?", "start")):
            raise click.BadParameter(f"cannot read {part!r}. Write it as A=0,B=1.")
        if values.setdefault(name, value) != value:
            raise click.BadParameter(f"{name} is given two values. Keep one.")
    return values


def _parts(text: str) -> list[str]:
    """A single gene's name may have a comma in it."""
    return [text] if text.count("=") == 1 and "," not in text.split("=")[1] else text.split(",")


_genes = partial(click.option, metavar="GENE=0", multiple=True, callback=_values)


@click.command()
@click.argument("source", metavar="DIR|MODEL", type=options.PATH)
@_genes("--hold", help="Keep a gene off (0) or on (1). Repeat it, or write A=0,B=1.")
@_genes("--start", help="Start a gene off (0), on (1) or either way (?).")
@_genes("--goal", help="Find the fewest further holds that make this gene end off or on.")
@click.option(
    "--max-holds", type=click.IntRange(0), help="With --goal, the most holds. By default 2."
)
@options.as_json
def predict(
    source: Path,
    hold: dict[str, bool],
    start: dict[str, bool | None],
    goal: dict[str, bool],
    max_holds: int | None,
    as_json: bool,
) -> None:
    """Predict what holds do, or find the holds that reach a goal."""
    from ableloop.agent.cli import display, verdicts

    if max_holds is not None and not goal:
        raise click.UsageError("--max-holds goes with --goal.")
    with ExitStack() as stack:
        subject = (
            stack.enter_context(agent.Campaign.open(source))
            if source.is_dir()
            else logic.Predictor.of(logic.read_model(source))
        )
        if goal:
            sets = subject.interventions(goal, max_holds, hold, start)
            (display.print_json if as_json else verdicts.print_interventions)(sets)
        elif as_json:
            genes = {name: one.model_dump() for name, one in subject.predict(hold, start).items()}
            click.echo(json.dumps({"hold": hold, "start": start, "genes": genes}, indent=2))
        else:
            verdicts.print_predictions(subject.predict(hold, start))


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("table", type=options.PATH)
@click.option("--noise", metavar="RATE", help="The chance that a read-out is wrong.")
@click.option("--config", type=options.PATH, help="A TOML file of settings, such as thresholds.")
@options.table_options
@options.as_json
def check(
    model: Path, table: Path, noise: str | None, config: Path | None, as_json: bool, **reading: Any
) -> None:
    """Test a model against results, and suggest how to repair it."""
    from ableloop.agent.cli import display, verdicts

    network, settings = logic.read_model(model), options.settings_of(config, noise=noise)
    found = agent.check_model(network, options.read_results(table, None, **reading), **settings)
    (display.print_json if as_json else verdicts.print_check)(found)


COMMANDS = (predict, check)
