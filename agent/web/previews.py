"""Every write from the page is previewed first, under a key that can be confirmed only once."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, replace
from secrets import token_urlsafe
from threading import Lock

from ableloop.agent.intake.receipts import OutdatedError, Receipt
from ableloop.logic.errors import InputError

_KEPT_OPEN = 16  # each may hold a whole sheet
_KEPT = 256


@dataclass(frozen=True)
class Plan:
    """In place of a receipt, what a write that touches no well does."""

    facts: dict[str, str]
    problems: tuple[str, ...] = ()


Write = Callable[..., Receipt | Plan]
"""A call of the facade that lacks only `dry_run` or `previewed`."""


def planned(describe: Callable[[], dict[str, str]], act: Callable[[], object]) -> Write:
    """Give a dry run to a call that has none. It is carried out only if it still reads the same."""

    def write(dry_run: bool = False, previewed: Plan | None = None) -> Plan:
        plan = Plan(describe())
        if previewed and plan != previewed:
            raise OutdatedError("The campaign has changed since the preview.")
        if not dry_run:
            act()
        return plan

    return write


@dataclass(frozen=True)
class Preview:
    title: str
    button: str
    receipt: Receipt | Plan
    write: Write | None
    """None once it is recorded or replaced."""
    repeated: bool = False
    """Whether it replaces one that had gone out of date."""
    successor: str | None = None


class Previews:
    def __init__(self) -> None:
        self._kept = OrderedDict[str, Preview]()
        self._keeping, self._confirming = Lock(), Lock()

    def offer(self, title: str, button: str, write: Write, repeated: bool = False) -> str:
        key = token_urlsafe(16)
        self._keep(key, Preview(title, button, write(dry_run=True), write, repeated))
        return key

    def __getitem__(self, key: str) -> Preview:
        if (preview := self._kept.get(key)) is None:
            raise InputError("That preview has expired. The audit shows whether it was recorded.")
        return preview

    def confirm(self, key: str) -> None:
        """Record what was previewed, or else preview it again under a new key.

        The second click of a double click waits here for the first, and then finds nothing to do.
        """
        with self._confirming:
            preview, successor = self[key], None
            if preview.write is None or preview.receipt.problems:
                return
            try:
                preview.write(previewed=preview.receipt)
            except OutdatedError:
                successor = self.offer(preview.title, preview.button, preview.write, repeated=True)
            self._keep(key, replace(preview, write=None, successor=successor))

    def _keep(self, key: str, preview: Preview) -> None:
        with self._keeping:
            self._kept[key] = preview
            unconfirmed = [key for key, kept in self._kept.items() if kept.write]
            for old in {*unconfirmed[:-_KEPT_OPEN], *list(self._kept)[:-_KEPT]}:
                del self._kept[old]
