"""The errors that a user can cause and mend."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

_SHOWN = 10


class AbleloopError(Exception):
    """The root of every error whose message is meant for a user."""


class InputError(AbleloopError, ValueError):
    """A file, setting or result was refused. Nothing has changed."""


class RefusedError(InputError):
    """A batch of results was refused whole. `problems` lists everything that is wrong with it."""

    def __init__(self, source: str, problems: Sequence[str]) -> None:
        self.problems = list(problems)
        shown = [f"{source}, {problem}" if source else problem for problem in problems[:_SHOWN]]
        if len(problems) > _SHOWN:
            shown.append(f"...and {len(problems) - _SHOWN:,} more problems.")
        super().__init__("\n".join(shown))


@contextmanager
def needs_extra(name: str) -> Iterator[None]:
    """Wrap the imports that only an optional part of ableloop needs."""
    try:
        yield
    except ImportError as error:
        missing = error.name or "a library"
        raise InputError(f"This needs {missing}. Install ableloop's `{name}` extra.") from None
