"""Arguments and options that several commands share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import click

from ableloop import agent, logic

PATH = click.Path(path_type=Path)
_Value = TypeVar("_Value")
_READOUTS = ("level", "log", "ct", "inverse")
_PARAMETERS = {
    *("path", "truth", "table", "problem", "clock", "files", "out"),
    *("time_series", "rescue", "progress", "cls"),
}
"""Names that the functions which take settings as keywords use for something else."""

folder = click.argument("folder", metavar="DIR", type=PATH)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
config = click.option("--config", type=PATH, help="A TOML file of settings for a new campaign.")
seed = click.option("--seed", type=int, help="The same seed gives the same random choices.")
budget = click.option("--budget", type=int, help="The most wells to use.")
noise = click.option(
    "--noise", metavar="RATE", help='The chance that a read-out is wrong, or "estimate".'
)
prior = click.option("--prior", type=PATH, help="A SIF or CSV file of known regulators or rules.")
proposer = click.option(
    "--proposer", help="How to guess rules: search (the default), neural, neural-table or hybrid."
)
kind = click.option(
    "--kind",
    type=click.Choice(["step", "endpoint"]),
    help="Whether a well is read after one update (step), or once it has settled.",
)
inputs = click.option(
    "--inputs",
    metavar="A,B",
    callback=lambda _, __, names: names and names_in(names),
    help="Genes that are set freely in every well, such as ligands.",
)
model = click.option("--model", type=PATH, help="A published model to test.")
by = click.option("--by", help="Who is responsible. By default, your login name.")
time_series = click.option(
    "--time-series", is_flag=True, help="Take each time point to be one update after the last."
)


def _readouts(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> Any:
    """As the setting has it: one word, or a table by gene."""
    parts = [part.rpartition("=") for text in texts for part in text.split(",")]
    found = {gene.strip(): kind.strip().lower() for gene, _, kind in parts}
    if not {*found.values()} <= {*_READOUTS} or ("" in found and len(parts) > 1):
        raise click.BadParameter(f"Give one of {', '.join(_READOUTS)}; or by gene, A=ct,B=level.")
    return found.get("", found or None)


readout = click.option(
    "--readout",
    metavar="[GENE=]KIND",
    multiple=True,
    callback=_readouts,
    help="What the numbers are: level or log if high means on, ct or inverse if low does.",
)


def workers(command: Callable[..., None]) -> Callable[..., None]:
    count = click.option("--workers", type=int, help="How many cores to use. By default, all.")
    return count(
        click.option(
            "--cluster", metavar="ADDRESS", help="Work on the Dask cluster at this address."
        )(command)
    )


def screen_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option(
            "--control", default="control", help="In an .h5ad screen, the label of control cells."
        ),
        click.option(
            "--column",
            default="perturbation",
            help="In a screen, the column that names the genes hit.",
        ),
        click.option(
            "--forced-on",
            is_flag=True,
            help="The screen turns genes on (as CRISPRa does), not off.",
        ),
    ):
        command = option(command)
    return command


def table_options(command: Callable[..., None]) -> Callable[..., None]:
    """How to read a file of results. The command passes these on to `read_results`."""
    for option in (
        screen_options,
        click.option(
            "--steps",
            is_flag=True,
            help="Take a screen's read-outs to be one update, not endpoints.",
        ),
        time_series,
        readout,
    ):
        command = option(command)
    return command


def read_results(
    path: Path, genes: Sequence[str] | None, time_series: bool, readout: Any = None, **screen: Any
) -> "logic.Results":
    if path.suffix.lower() != ".h5ad":
        return _read_as(logic.read_table(path, genes, time_series=time_series), readout)
    if readout:
        raise click.UsageError("A screen holds counts. Leave out --readout.")
    return logic.read_screen(path, genes, **screen)


def _read_as(results: "logic.Results", readout: Any) -> "logic.Results":
    from ableloop.logic.records.scales import readouts_by_gene

    return replace(
        results, readouts={**results.readouts, **readouts_by_gene(readout, results.genes)}
    )


def plate_options(command: Callable[..., None]) -> Callable[..., None]:
    """What a plate's file may leave open. The command passes these on to `results_for`."""
    plate = click.option("--plate", metavar="P1", help="The plate, if the file does not say.")
    gene = click.option(
        "--gene",
        metavar="[CHANNEL=]GENE",
        multiple=True,
        help="The gene that was read, if the file does not say. Repeat it for several channels.",
    )
    return plate(gene(command))


def results_for(
    campaign: "agent.Campaign", path: Path, plate: str | None, gene: Sequence[str], **reading: Any
) -> "logic.Results":
    if not (reading["time_series"] or path.suffix.lower() == ".h5ad"):
        return _read_as(campaign.read(path, plate, gene), reading.get("readout"))
    if plate or gene:
        raise click.UsageError("For a screen or a time series, leave out --plate and --gene.")
    return read_results(path, campaign.genes, **reading)


def names_in(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def holds_in(text: str, value_of: Callable[[str], _Value | None]) -> dict[str, _Value]:
    """From the `A=0,B=1` of `--predict`. `value_of` gives None for a word that it cannot read."""
    holds = {}
    for name, _, word in (part.rpartition("=") for part in text.split(",") if part.strip()):
        if not name or (value := value_of(word)) is None:
            raise click.UsageError(f"Cannot read --predict {text!r}. Write it as A=0,B=1.")
        holds[name.strip()] = value
    return holds


def settings_of(config: Path | None, **given: Any) -> dict[str, Any]:
    """A file's settings, overridden by the options that were given."""
    values = {}
    if config:
        from ableloop.agent.settings import read_settings

        values = read_settings(config)
    for reserved in values.keys() & _PARAMETERS:
        raise click.ClickException(f"{config}: {reserved} is not a setting.")
    return values | {name: value for name, value in given.items() if value is not None}
