"""Notes on an input, such as the columns that were not used, go to the `ableloop` logger."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def each_note_once() -> Iterator[None]:
    """A file may be read many times over, and its notes are worth reading only once."""
    seen = set[str]()

    def is_new(record: logging.LogRecord) -> bool:
        new = record.getMessage() not in seen
        seen.add(record.getMessage())
        return new

    logger = logging.getLogger("ableloop")
    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)
