"""Finding an oracle by its name in `campaign.toml`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from importlib.metadata import entry_points
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ableloop.logic.errors import InputError
from ableloop.oracles.flaws import Flaws
from ableloop.oracles.interface import Oracle

ENTRY_POINTS = "ableloop.oracles"
BUILT_IN = ("lab", "simulator", "replay")


def open_oracle(
    name: str, genes: Sequence[str], folder: Path, options: Mapping[str, Any]
) -> Oracle:
    """`name`, an entry point or `module:Class`, is called with `genes`, `folder` and options."""
    factory = _factory(name)
    try:
        arguments = signature(factory).bind(genes=genes, folder=folder, **options)
    except TypeError as error:
        raise InputError(f"Oracle {name!r} {error}. Check [oracle_options].") from None
    return factory(*arguments.args, **arguments.kwargs)


def unknown_options(name: str, options: Collection[str]) -> list[str]:
    """Found without opening the oracle, which may mean connecting to a robot."""
    known = _options_of(name) if options else None
    return [] if known is None else [option for option in options if option not in known]


def check_options(name: str, options: Collection[str]) -> None:
    for option in unknown_options(name, options):
        known = ", ".join(_options_of(name) or ["none"])
        raise InputError(
            f"Oracle {name!r} has no option {option!r}. Check [oracle_options]: it takes {known}."
        )


def _options_of(name: str) -> list[str] | None:
    """None if it takes any, or is not installed here: `ask` works on any computer."""
    try:
        parameters = signature(_factory(name)).parameters.values()
    except InputError:
        return None
    named = [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    named = [option for option in named if option not in ("genes", "folder")]
    if name == "simulator":
        return [*named, *Flaws.model_fields]
    return None if any(p.kind is p.VAR_KEYWORD for p in parameters) else named


def _factory(name: str) -> Callable[..., Oracle]:
    known = _registered()
    if name not in known and ":" not in name:
        raise InputError(
            f"There is no oracle {name!r}. Use {', '.join(sorted(known))} or module:Class."
        )
    try:
        factory: Callable[..., Oracle] = resolve_name(known.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Oracle {name!r} cannot be loaded: {error}. Is it installed?") from None
    return factory


@cache
def _registered() -> dict[str, str]:
    return {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}
