"""Finding an oracle by its name in `campaign.toml`."""

from collections.abc import Mapping, Sequence
from importlib.metadata import entry_points
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ableloop.logic.errors import InputError
from ableloop.oracles.interface import Oracle

ENTRY_POINTS = "ableloop.oracles"


def open_oracle(
    name: str, genes: Sequence[str], folder: Path, options: Mapping[str, Any]
) -> Oracle:
    """`name`, an entry point or `module:Class`, is called with `genes`, `folder` and options."""
    known = {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}
    if name not in known and ":" not in name:
        raise InputError(
            f"There is no oracle {name!r}. Use {', '.join(sorted(known))} or module:Class."
        )
    try:
        factory = resolve_name(known.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Oracle {name!r} cannot be loaded: {error}. Is it installed?") from None
    try:
        arguments = signature(factory).bind(genes=genes, folder=folder, **options)
    except TypeError as error:
        raise InputError(f"Oracle {name!r} {error}. Check [oracle_options].") from None
    oracle: Oracle = factory(*arguments.args, **arguments.kwargs)
    return oracle
