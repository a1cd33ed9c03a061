"""The long-running agent: collect what is ready, plan what is due, hand it to the oracle."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from threading import Event
from typing import Protocol

from ableloop.agent.alarm import Alarm
from ableloop.agent.intake.receipts import Receipt
from ableloop.agent.notes import each_note_once
from ableloop.agent.pacing import Pacing, may_retry
from ableloop.logic.errors import InputError, RefusedError
from ableloop.logic.records.queries import Query
from ableloop.logic.records.reagents import SupplyError
from ableloop.logic.records.report import Report
from ableloop.logic.records.results import Reading, Results
from ableloop.logic.secrets import redacted
from ableloop.oracles.interface import Challenger, Delivery, Oracle
from ableloop.store import events
from ableloop.store.databases import OutageError
from ableloop.store.journal import Journal

logger = logging.getLogger("ableloop.agent")

_WATCH_SECONDS = 0.5
"""On Windows, Ctrl-C does not interrupt a wait, so none may be longer than this."""


class Runnable(Protocol):
    """What an agent needs of a campaign."""

    journal: Journal

    @property
    def genes(self) -> tuple[str, ...]: ...
    @property
    def oracle(self) -> Oracle: ...
    @property
    def settings(self) -> Pacing: ...
    def adopt_settings(self) -> None: ...
    def pending(self) -> list[Query]: ...
    def status(self) -> Report: ...
    def ask(self) -> list[Query]: ...
    def tell(self, results: Mapping[str, Reading] | Results) -> Receipt: ...


class _OracleError(Exception):
    """Raised inside the oracle's own code."""


class Agent:
    """It keeps no state of its own: what is due is always worked out from the log."""

    def __init__(
        self, campaign: Runnable, progress: Callable[[Report], None] | None = None
    ) -> None:
        self.campaign, self._progress = campaign, progress
        self._journal, self._oracle = campaign.journal, campaign.oracle
        self._stopping, self._ended = False, Event()
        self._hold_lock: Callable[[], None] = lambda: None
        self._error: BaseException | None = None
        self._asked_at: tuple[object, ...] = ()
        self._complaint, self._woken, self._in_outage = "", False, False
        if tuple(self._oracle.abilities().genes) != campaign.genes:
            raise InputError("The oracle's genes are not the campaign's. Check the model or table.")

    def run(self, stay: bool = False) -> None:
        """Tick until `stop` is called or, unless told to `stay`, the campaign finishes.

        A tick under way is completed. An outage of the database is waited out.
        """
        with self._as_sole_agent(), each_note_once():
            self.campaign.adopt_settings()
            with Alarm(lambda: self._wake(stay), self.campaign.settings.poll_interval) as alarm:
                self._watch(alarm)
        if self._error:
            raise self._error

    def stop(self) -> None:
        """It takes no lock, so a signal handler may call it."""
        self._stopping = True

    def tick(self) -> bool:
        """Do whatever is due. It is safe at any time. Returns whether the log grew."""
        self._hold_lock()
        state, before = self._journal.current(), self._journal.head
        if not may_retry(state.failures, self._journal.clock()):
            return False
        try:
            self._submit()
            self._collect()
            self._plan()
            self._submit()
            self._challenge()
        except _OracleError as error:
            failure = events.OracleFailed(message=str(error))
            logger.warning("The oracle failed, and will be tried again: %s", error)
            self._journal.commit(lambda draft: draft.add(failure))
            return False
        if state.failures:
            self._journal.commit(lambda draft: draft.add(events.OracleRecovered()))
        return self._journal.head != before

    @contextmanager
    def _as_sole_agent(self) -> Iterator[None]:
        unlocked = self._hold_lock
        try:
            with self._journal.log.sole_agent() as self._hold_lock:
                yield
        finally:
            self._hold_lock = unlocked

    def _watch(self, alarm: Alarm) -> None:
        """Until the end, keep the ticks on time, and take the lock again as soon as it lapses."""
        try:
            while not (self._ended.wait(_WATCH_SECONDS) or self._stopping):
                alarm.keep_time()
                with suppress(OutageError):  # the next tick reports it
                    self._hold_lock()
        finally:
            self.stop()

    def _wake(self, stay: bool) -> None:
        try:
            self._catch_up(stay)
        except OutageError as error:
            if not self._in_outage:
                logger.warning("The agent is waiting for its database. %s", error)
            self._in_outage = True
        except BaseException as error:  # the scheduler would only log it, and carry on
            self._error = error
            self.stop()
        if self._stopping:
            self._ended.set()

    def _catch_up(self, stay: bool) -> None:
        while not self._stopping:
            grew = self.tick()
            if self._in_outage:
                logger.warning("The database is back.")
            if self._progress and (grew or not self._woken):
                self._progress(self.campaign.status())
            self._woken, self._in_outage = True, False
            if not grew:
                state = self._journal.current()
                if state.stop_reason and not state.failures and not stay:
                    self.stop()
                return

    def _collect(self) -> None:
        pending = self.campaign.pending()
        with self._guard():
            deliveries = list(self._oracle.collect(pending))
        self._record(deliveries)

    def _challenge(self) -> None:
        if isinstance(self._oracle, Challenger):
            findings = enumerate(self._journal.current().findings)
            closing = self._journal.current().stop_reason
            rules = {
                gene: rule
                for gene, found in findings
                if (found.status == "certified" or closing) and (rule := found.rule)
            }
            with self._guard():
                deliveries = list(
                    self._oracle.challenge(rules, self._journal.current().used_records())
                )
            self._record(deliveries)

    def _record(self, deliveries: Iterable[Delivery]) -> None:
        for delivery in deliveries:
            try:
                accepted, account = True, "\n".join(self.campaign.tell(delivery.results).lines())
            except InputError as error:
                if delivery.settle is None:
                    raise _OracleError(f"Its results were refused: {error}") from None
                problems = error.problems if isinstance(error, RefusedError) else [str(error)]
                accepted, account = False, "\n".join(["Nothing was recorded.", *problems])
                logger.warning("Results were refused: %s", error)
            if delivery.settle:
                with self._guard():
                    delivery.settle(accepted, account)

    def _plan(self) -> None:
        """Planning is repeated only when something that it depends on has changed."""
        try:
            self.campaign.adopt_settings()
            self._complaint = ""
        except InputError as error:  # perhaps half edited: keep collecting, and plan nothing
            if self._complaint != str(error):
                logger.warning("%s", error)
            self._complaint = str(error)
            return
        state, now = self._journal.current(), self._journal.clock()
        settings = self.campaign.settings
        overdue = sum(settings.is_overdue(state, name, now) for name in state.pending)
        situation = (self._journal.head, overdue, settings.due(state, now) <= now)
        if situation != self._asked_at:
            try:
                self.campaign.ask()
            except SupplyError as error:  # keep collecting, for as long as results are awaited
                if not state.pending:
                    raise
                logger.warning("%s", error)
            self._asked_at = situation

    def _submit(self) -> None:
        state = self._journal.current()
        if state.submitted_rounds == state.rounds:
            return
        fresh = [
            q for q in self.campaign.pending() if state.submitted_rounds < q.round <= state.rounds
        ]
        self._hold_lock()  # planning may have taken long
        with self._guard():
            self._oracle.submit(fresh)
        self._journal.commit(lambda draft: draft.add(events.QueriesSubmitted(rounds=state.rounds)))

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise _OracleError(redacted(f"{type(error).__name__}: {error}")[:1000]) from None
