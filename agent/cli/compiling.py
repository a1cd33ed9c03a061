"""Telling the user why the first run is slow."""

from collections.abc import Iterator
from contextlib import contextmanager

import click
from numba.core import event


class _Notice(event.Listener):  # type: ignore[misc]
    shown = False

    def on_start(self, _: object) -> None:
        if not self.shown:
            self.shown = True
            click.echo("Compiling for this machine. Later runs use the cache.", err=True)

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def compile_notice() -> Iterator[None]:
    """numba announces a compilation only when the cache has missed."""
    with event.install_listener("numba:compile", _Notice()):
        yield
