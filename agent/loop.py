"""The long-running agent: collect what is ready, plan what is due, hand it to the oracle."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC
from threading import Event
from typing import TYPE_CHECKING

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from ableloop.agent.pacing import retry_at
from ableloop.logic.errors import InputError, RefusedError
from ableloop.logic.records.report import Report
from ableloop.logic.secrets import redacted
from ableloop.oracles.interface import Challenger, Delivery
from ableloop.store import events
from ableloop.store.journal import utc_now

if TYPE_CHECKING:
    from ableloop.agent.campaign import Campaign

logger = logging.getLogger("ableloop.agent")


class _OracleError(Exception):
    """Raised inside the oracle's own code."""


class Agent:
    """It remembers nothing that matters: what is due is always worked out from the log."""

    def __init__(
        self, campaign: "Campaign", progress: Callable[[Report], None] | None = None
    ) -> None:
        self.campaign, self._progress = campaign, progress
        self._journal, self._oracle = campaign.journal, campaign.oracle
        self._stopping = Event()
        self._error: BaseException | None = None
        self._asked_at: tuple[object, ...] = ()
        self._complaint, self._woken = "", False
        if tuple(self._oracle.abilities().genes) != campaign.genes:
            raise InputError("The oracle's genes are not the campaign's. Check the model or table.")

    def run(self, stay: bool = False) -> None:
        """Tick until `stop` is called or, unless told to `stay`, the campaign finishes.

        A tick under way is completed.
        """
        scheduler = BackgroundScheduler(timezone=UTC)
        with self._journal.log.sole_agent():
            self.campaign.adopt_settings()
            scheduler.add_job(
                self._wake,
                "interval",
                args=[stay],
                seconds=self.campaign.settings.poll_interval.total_seconds(),
                next_run_time=utc_now(),
                misfire_grace_time=None,
                coalesce=True,
                executor="inline",
            )
            scheduler.add_executor(DebugExecutor(), "inline")  # so ticks never overlap or queue up
            scheduler.start()
            try:
                self._stopping.wait()
            finally:
                self.stop()
                scheduler.shutdown()
        if self._error:
            raise self._error

    def stop(self) -> None:
        self._stopping.set()

    def tick(self) -> bool:
        """Do whatever is due. It is safe at any time. Returns whether the log grew."""
        state, before = self._journal.current(), self._journal.head
        if state.failures and self._journal.clock() < retry_at(state.failures):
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

    def _wake(self, stay: bool) -> None:
        try:
            while not self._stopping.is_set():
                grew = self.tick()
                if self._progress and (grew or not self._woken):
                    self._progress(self.campaign.status())
                self._woken = True
                if not grew:
                    state = self._journal.current()
                    if state.stop_reason and not state.failures and not stay:
                        self.stop()
                    return
        except BaseException as error:  # the scheduler would only log it, and carry on
            self._error = error
            self.stop()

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
                deliveries = list(self._oracle.challenge(rules))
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
            self.campaign.ask()
            self._asked_at = situation

    def _submit(self) -> None:
        state = self._journal.current()
        if state.submitted_rounds == state.rounds:
            return
        fresh = [
            q for q in self.campaign.pending() if state.submitted_rounds < q.round <= state.rounds
        ]
        with self._guard():
            self._oracle.submit(fresh)
        self._journal.commit(lambda draft: draft.add(events.QueriesSubmitted(rounds=state.rounds)))

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise _OracleError(redacted(f"{type(error).__name__}: {error}")[:1000]) from None
