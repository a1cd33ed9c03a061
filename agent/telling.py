"""The part of `Campaign` that takes results in, withdraws them and brings them back."""

import getpass
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING

from ableloop.agent.connection import Connection
from ableloop.agent.intake.joining import Intake, Terms
from ableloop.agent.intake.placing import placed
from ableloop.agent.intake.receipts import OutdatedError, Receipt, RowAccount
from ableloop.agent.intake.withdrawals import restorations, retractions
from ableloop.agent.reading import CampaignReader, PathName
from ableloop.agent.views.wells import files
from ableloop.logic.errors import InputError, RefusedError
from ableloop.logic.formats.plates.reading import Genes, read_results
from ableloop.logic.formats.tables.frames import is_frame, read_frame
from ableloop.logic.records.faults import NEEDS_ATTENTION
from ableloop.logic.records.results import Reading, Results
from ableloop.store import events
from ableloop.store.journal import Draft
from ableloop.store.state import State

if TYPE_CHECKING:
    from pandas import DataFrame

    from ableloop.agent.decisions import Decisions
    from ableloop.protocols.situation import Situation


class CampaignRecorder(CampaignReader):
    def read(self, path: PathName, plate: str | None = None, gene: Genes = None) -> Results:
        """Any file of results, joined to the ids that were issued. Nothing is recorded.

        `plate` and `gene` say what the file and its name leave open.
        """
        return self._placed(read_results(path, self.genes, plate, gene))

    def tell(
        self,
        results: "Mapping[str, Reading] | Results | PathName | DataFrame",
        *,
        dry_run: bool = False,
        correct: str = "",
        imports: bool = False,
        by: str | None = None,
        previewed: Receipt | None = None,
    ) -> Receipt:
        """Record readings by query id, or a file, and update the rules and certificates.

        `correct` is the reason that allows a recorded value to change. `imports` allows rows that
        nobody asked for among those that were. A dry run returns its problems and records nothing.
        Given its receipt as `previewed`, the call records exactly that, or raises.
        """
        if isinstance(results, str | PathLike):
            results = self.read(results)
        elif is_frame(results):
            results = read_frame(results, self.genes)
        batch = results if isinstance(results, Results) else Results.of(results, self.genes)
        batch = self._placed(batch)  # an oracle leaves wells to be looked up
        terms = Terms(by or _user(), correct.strip(), imports)

        def decide(draft: Draft) -> Receipt:
            earlier, intake = draft.state, Intake(draft.state, batch, terms, self._archive())
            if intake.receipt.problems:
                if dry_run or previewed:
                    return intake.receipt
                raise RefusedError(batch.source, intake.receipt.problems)
            for event in intake.events():
                draft.add(event)
            if draft.events:
                self._decisions(draft).reassess(earlier, batch.thresholds)
            return intake.receipt.with_effects(draft.events)

        return self._carry_out(decide, dry_run, previewed)

    def retract(
        self,
        ids: str | Iterable[str],
        reason: str,
        *,
        by: str | None = None,
        dry_run: bool = False,
        previewed: Receipt | None = None,
    ) -> Receipt:
        """Withdraw results by id, plate, well or file. They stay in the log, but do not count."""
        decide = self._amendment(events.ResultsRetracted, retractions, ids, reason, by)
        return self._carry_out(decide, dry_run, previewed)

    def reinstate(
        self,
        ids: str | Iterable[str],
        reason: str,
        by: str | None = None,
        *,
        dry_run: bool = False,
        previewed: Receipt | None = None,
    ) -> Receipt:
        """Undo a retraction, or a mark of failed or infeasible, by id, plate or well."""
        decide = self._amendment(events.ResultsRestored, restorations, ids, reason, by)
        return self._carry_out(decide, dry_run, previewed)

    def resume(self, reason: str, by: str | None = None) -> Receipt:
        """Carry on, now that the faults that were named are mended.

        A gene that has only ever read one value is taken to have had a dead reporter, and its
        read-outs so far are set aside.
        """
        if not reason.strip():
            raise InputError("Say what was mended, for the log.")

        def decide(draft: Draft) -> Receipt:
            earlier = draft.state
            if earlier.stop_reason != NEEDS_ATTENTION and not earlier.silent:
                raise InputError(
                    "The campaign does not need attention, so there is nothing to resume."
                )
            for fault in earlier.bench.diagnoses if earlier.bench else ():
                if fault.kind == "dead-reporter":
                    message = f"The reporter of {fault.genes[0]} was dead in these wells."
                    draft.add(
                        events.ResultsSetAside(
                            diagnosis=fault.model_copy(update={"message": message})
                        )
                    )
            draft.add(events.CampaignResumed(by=by or _user(), reason=reason))
            self._decisions(draft).reassess(earlier)
            return Receipt(rows=[], problems=[]).with_effects(draft.events)

        return self.journal.commit(decide)

    def _placed(self, results: Results) -> Results:
        state = self.journal.current()
        as_measured = tuple(results.genes) == self.genes
        return placed(state, results.over(state.genes) if as_measured else results)

    @cached_property
    def _assessed(self) -> "list[tuple[State, Situation]]":
        return []

    @cached_property
    def _connection(self) -> Connection:
        return Connection(self)

    def _amendment(
        self,
        event: type[events.ResultsRetracted | events.ResultsRestored],
        accounts: Callable[[State, list[str]], list[RowAccount]],
        ids: str | Iterable[str],
        reason: str,
        by: str | None,
    ) -> Callable[[Draft], Receipt]:
        if not reason.strip():
            raise InputError("Give a reason, for the log.")
        names = [ids] if isinstance(ids, str) else list(ids)

        def decide(draft: Draft) -> Receipt:
            told = files(self._chronicle.entries())  # a file's name stands for its results
            wells = [one for name in names for one in told.get(name, [name])]
            earlier, rows = draft.state, accounts(draft.state, wells)
            if changed := tuple(row.id for row in rows if row.action != "skipped"):
                draft.add(event(ids=changed, by=by or _user(), reason=reason))
                self._decisions(draft).reassess(earlier)
            return Receipt(rows=rows, problems=[]).with_effects(draft.events)

        return decide

    def _carry_out(
        self, decide: Callable[[Draft], Receipt], dry_run: bool, previewed: Receipt | None
    ) -> Receipt:
        def as_previewed(draft: Draft) -> Receipt:
            receipt = decide(draft)
            if previewed and (receipt != previewed or receipt.problems):
                raise OutdatedError("The campaign has changed since the preview. Preview it again.")
            return receipt

        if dry_run:
            return decide(Draft(self.journal.current(), self.journal.clock()))
        return self.journal.commit(as_previewed)

    def _decisions(self, draft: Draft) -> "Decisions":
        from ableloop.agent.decisions import Decisions  # it loads numba, which reading never needs

        recorded = self._connection.recorded(draft.state.settings["oracle"])
        if draft.state.settings["kind"] == "endpoint":
            from ableloop.agent.endpoint_decisions import EndpointDecisions

            return EndpointDecisions(draft, recorded, self._assessed, self._connection.workers)
        return Decisions(draft, recorded, self._assessed)


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"
