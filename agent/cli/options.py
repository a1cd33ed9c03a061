"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)

folder = click.argument("folder", metavar="DIR", type=PATH)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
config = click.option("--config", type=PATH, help="A TOML file of settings for a new campaign.")
seed = click.option("--seed", type=int, help="The seed of all random choices.")
budget = click.option("--budget", type=int, help="The most observations to use.")
by = click.option("--by", help="Who is responsible. By default, your login name.")
time_series = click.option(
    "--time-series", is_flag=True, help="Declare that consecutive time points are single updates."
)


def settings_of(config: Path | None, **given: Any) -> dict[str, Any]:
    """A file's settings, overridden by the options that were given."""
    from ableloop.agent.settings import read_toml

    values = read_toml(config) if config else {}
    for reserved in values.keys() & {
        "path",
        "model",
        "table",
        "clock",
        "files",
        "time_series",
        "cls",
    }:
        raise click.ClickException(f"{config}: {reserved} is not a setting.")
    return values | {name: value for name, value in given.items() if value is not None}
