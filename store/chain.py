"""The hash chain: each link's hash covers its text and the hash before it."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

from pydantic import ValidationError

from ableloop.logic.errors import AbleloopError
from ableloop.store.events import FORMAT_VERSION, Entry


class BrokenLogError(AbleloopError):
    """The log is not as it was written."""

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(f"Event {position} {problem}. Restore the log from a copy.")
        self.position = position


class Head(NamedTuple):
    """The end of a log. Positions count from 1."""

    position: int = 0
    hash: str = "0" * 64


class Link(NamedTuple):
    """An entry as stored. The text is hashed as it stands and never serialised again."""

    position: int
    hash: str
    body: str

    @property
    def head(self) -> Head:
        return Head(self.position, self.hash)


def linked(head: Head, entries: Sequence[Entry]) -> list[Link]:
    links = []
    for entry in entries:
        body = entry.model_dump_json()
        links.append(Link(head.position + 1, _hash(head, body), body))
        head = links[-1].head
    return links


def unlinked(head: Head, links: Sequence[Link]) -> Iterator[tuple[Head, Entry]]:
    """Check and parse the links that follow `head`, up to the first that is wrong."""
    commit = 0
    for link in links:
        if link.position != head.position + 1 or link.hash != _hash(head, link.body):
            raise BrokenLogError(head.position + 1, _diagnosis(head, link, links))
        entry = _parsed(link)
        head, commit = link.head, entry.commit
        yield head, entry
    if head.position < commit:
        raise BrokenLogError(head.position + 1, "is missing from the end")


def _hash(previous: Head, body: str) -> str:
    return sha256(f"{previous.hash}\n{body}".encode(errors="replace")).hexdigest()


def _diagnosis(head: Head, link: Link, links: Iterable[Link]) -> str:
    for other in links:
        if other is not link and _hash(head, other.body) in (other.hash, link.hash):
            return "is out of order"
    return "is missing" if link.position > head.position + 1 else "was altered"


def _parsed(link: Link) -> Entry:
    try:
        entry = Entry.model_validate_json(link.body)
    except ValidationError as error:
        problem = error.errors()[0]["msg"]
    else:
        if entry.version == FORMAT_VERSION:
            return entry
        problem = f"format version {entry.version}"
    raise AbleloopError(
        f"Event {link.position} cannot be read ({problem}). "
        "If a later release of ableloop wrote it, upgrade."
    )
