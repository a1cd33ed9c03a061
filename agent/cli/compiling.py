"""Telling the user why the first run is slow."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import click


class _Notice(logging.Handler):
    shown = False

    def emit(self, record: logging.LogRecord) -> None:
        if not self.shown:
            self.shown = True
            click.echo("Compiling for this machine. This is slow only the first time.", err=True)


@contextmanager
def compile_notice() -> Iterator[None]:
    """Listen to the kernels' logger, so that a command which runs none never loads numba."""
    logger, notice = logging.getLogger("ableloop.kernels"), _Notice()
    level = logger.level
    logger.setLevel(logging.DEBUG)
    logger.addHandler(notice)
    try:
        yield
    finally:
        logger.removeHandler(notice)
        logger.setLevel(level)
