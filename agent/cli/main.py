"""The `ableloop` command."""

import atexit
import gc
import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from ableloop.agent.cli import (
    auditing,
    ensembles,
    fitting,
    lab,
    predicting,
    rehearsal,
    running,
    training,
    web,
)
from ableloop.agent.notes import each_note_once
from ableloop.logic.errors import AbleloopError

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()  # it may quote a file, which must not steer the terminal
        shown = (c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
        click.echo("".join(shown), err=True)


@contextmanager
def _warnings_shown() -> Iterator[None]:
    logger, handler = logging.getLogger("ableloop"), _StandardError(logging.WARNING)
    logger.addHandler(handler)
    try:
        with each_note_once():
            yield
    finally:
        logger.removeHandler(handler)


class _Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """As a whole process. Searching the libraries for garbage took a third of a short command,
        so Python does it less often, and not at all on the way out.
        """
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        return super().__call__(*args, **kwargs)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        for stream in sys.stdout, sys.stderr:  # Windows' code pages lack most Greek letters
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        with _warnings_shown():
            return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AbleloopError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error.filename or 'A file'}: {error.strerror}.") from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ableloop")
def main() -> None:
    """Find and certify the Boolean rule of each gene, in few experiments."""


for _module in running, lab, auditing, web, fitting, predicting, ensembles, rehearsal, training:
    for _command in _module.COMMANDS:
        main.add_command(_command)
