"""Where a gene, a well or an event is to be found, and messages with those made into links."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from markupsafe import Markup, escape

from ableloop.store.state import State

_CONTROLS = {
    "--import": "“Accept rows that nobody asked for”",
    "--correct": "“Corrections and extra rows”",
    "--time-series": "“The file is a time series”",
    "--plate": "“Plate” in the form",
    "--gene": "“Gene” in the form",
    "Run `ask` first": "Plan a round first",
    "run `ableloop resume`": "press “Resume” on the overview",
    "`ableloop restore`": "“Restore these wells” on the overview",
    "`restore`": "“Restore wells”",
}
"""What stands on the page for each part of the command line that a message may name."""
_MARKED = re.compile(rf"({'|'.join(_CONTROLS)}|`[^`\n]+`|\bQ\d+(?:-\d+)?\b|\bX[0-9a-f]{{12}}\b)")


class Links:
    """The static report links within itself. `at` keeps a gene's link in a past state."""

    def __init__(self, state: State, live: bool = True, at: str = "") -> None:
        self._state, self._live = state, live
        self._then = f"?at={quote(at)}" * bool(at)
        self.cited: set[str] = set()
        """The wells that have been linked to so far."""
        self._numbers = {gene: number for number, gene in enumerate(state.genes)}

    def to_gene(self, name: str) -> str:
        number = self._numbers[name]
        return f"/genes/{number}{self._then}" if self._live else f"#gene-{number}"

    def to_well(self, name: str) -> str:
        self.cited.add(name)
        quoted = quote(name, safe="")
        return f"/well?id={quoted}" if self._live else f"#well-{quoted}"

    def gene(self, name: str) -> Markup:
        return _link(self.to_gene(name), name) if name in self._numbers else escape(name)

    def well(self, name: str) -> Markup:
        known = name in self._state.requests or name in self._state.unrequested
        return _link(self.to_well(name), name) if known else escape(name)

    def genes(self, names: Sequence[str], most: int = 30) -> Markup:
        return _listed([self.gene(name) for name in names[:most]], len(names))

    def wells(self, names: Sequence[str], most: int = 6) -> Markup:
        return _listed([self.well(name) for name in names[:most]], len(names))

    def prose(self, text: str) -> Markup:
        """A message in the page's terms, with its ids as links and its backticks as code."""
        parts = enumerate(_MARKED.split(text))
        return Markup().join(self._marked(part) if at % 2 else part for at, part in parts)

    def _marked(self, part: str) -> str:
        if part in _CONTROLS:
            return _CONTROLS[part]
        return Markup("<code>{}</code>").format(part[1:-1]) if part[0] == "`" else self.well(part)


def _link(address: str, text: str) -> Markup:
    return Markup(f'<a href="{escape(address)}">{escape(text)}</a>')


def _listed(shown: Sequence[Markup], total: int) -> Markup:
    return Markup(", ").join(shown) + f" and {total - len(shown):,} more" * (total > len(shown))
