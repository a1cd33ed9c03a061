"""The text of `campaign.toml`, and settings that stand in the wrong place in it."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import tomli_w

_PREAMBLE = """\
# Edits take effect at the next `ask` or `run`, and are recorded in the log.
# Change a setting on its own line, and add a new one at the end.
# An oracle's option is written as oracle_options.NAME = VALUE.
"""


def settings_text(values: Mapping[str, Any], unset: Collection[str]) -> str:
    """TOML with dotted keys only: a line that a user appends would fall under any [header]."""
    return f"{_PREAMBLE}# Not set: {', '.join(unset)}.\n{''.join(_lines(values))}"


def _lines(table: Mapping[str, Any], within: tuple[str, ...] = ()) -> Iterator[str]:
    for key, value in table.items():
        keys = (*within, key)
        one_reagent = keys[0] == "reagents" and len(keys) == 3
        if isinstance(value, Mapping) and (value or not within) and not one_reagent:
            yield from _lines(value, keys)
        else:
            yield f"{'.'.join(map(_key, keys))} = {_inline(value)}\n"


def _inline(value: Any) -> str:
    """tomli-w would give any table a header, even one within a list."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_key(key)} = {_inline(x)}" for key, x in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"x": value}).removeprefix("x = ").rstrip("\n")


def _key(name: str) -> str:
    return tomli_w.dumps({name: 0}).removesuffix(" = 0\n")


def strays(table: Mapping[str, Any], names: Collection[str], path: str) -> Iterator[str]:
    """A complaint for each of these settings that stands in the table, or in one within it."""
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from strays(value, names, f"{path}.{key}")
        elif key in names:
            yield (
                f"`{key}` is a setting of the campaign, but stands under [{path}]. "
                "Move it to the top of the file."
            )
