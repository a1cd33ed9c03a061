"""The one facade: everything that a script, the command line or an agent does to a campaign."""

import getpass
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING, Any, Self

from ableloop.agent import folder
from ableloop.agent.connection import Connection
from ableloop.agent.intake.joining import Intake, Terms
from ableloop.agent.intake.merging import slots_given_as_none
from ableloop.agent.intake.receipts import OutdatedError, Receipt, RowAccount
from ableloop.agent.intake.withdrawals import restorations, retractions
from ableloop.agent.reading import CampaignReader, PathName
from ableloop.agent.settings import Settings
from ableloop.agent.views.moments import state_at
from ableloop.logic.errors import InputError, RefusedError
from ableloop.logic.formats.files import write_atomically
from ableloop.logic.formats.tables.experiments import read_table
from ableloop.logic.formats.tables.frames import is_frame, read_frame
from ableloop.logic.records.queries import Query
from ableloop.logic.records.report import Report
from ableloop.logic.records.results import Reading, Results
from ableloop.oracles.interface import Oracle
from ableloop.oracles.sheets import sheet_frame, write_sheet
from ableloop.store import events
from ableloop.store.chain import Head, unlinked
from ableloop.store.documents import LogDocument, read_document
from ableloop.store.journal import Clock, Draft, utc_now
from ableloop.store.state import State

if TYPE_CHECKING:
    from pandas import DataFrame

    from ableloop.agent.decisions import Decisions


class Campaign(CampaignReader):
    """A durable series of experiments. Any number of processes may have the same one open.

    A call that returns has been written to the log; a call that raises has changed nothing.
    """

    @classmethod
    def create(
        cls,
        path: PathName,
        genes: Sequence[str],
        *,
        clock: Clock = utc_now,
        files: Mapping[str, bytes] | None = None,
        **settings: Any,
    ) -> Self:
        """Start a campaign in a folder. `files` are stored there for its oracle."""
        path, checked = Path(path).absolute(), Settings.of({"genes": genes, **settings})
        checked.check_usable()
        campaign = cls(path, folder.new_log(path, checked, files or {}), clock)
        tag = f"C-{token_hex(6).upper()}"
        created = events.CampaignCreated(tag=tag, settings=checked.logged())

        def begin(draft: Draft) -> None:
            if draft.state.genes:
                raise InputError(f"{path} already holds a campaign. Open it instead.")
            draft.add(created)

        campaign.journal.commit(begin)
        return campaign

    @classmethod
    def open(cls, path: PathName, *, clock: Clock = utc_now) -> Self:
        if (log := folder.existing_log(Path(path))) is None:
            raise InputError(f"{path} holds no campaign. Check the path, or start one with `init`.")
        return cls(Path(path).absolute(), log, clock)

    @classmethod
    def restore(cls, path: PathName, exported: PathName, **private: Any) -> Self:
        """Import an exported log into a new folder. `private` gives `database` and the like."""
        document = read_document(Path(exported))
        if not isinstance(document, LogDocument):
            raise InputError(f"{exported} holds a certificate. Import a log from `export --log`.")
        if problems := document.verify().problems:
            raise RefusedError(str(exported), problems)
        links = document.links()
        state = state_at(unlinked(Head(), links), len(links), "UTC")
        log = folder.new_log(Path(path), Settings.of({**state.settings, **private}), {})
        log.append(Head(), links)
        return cls(Path(path).absolute(), log)

    @property
    def oracle(self) -> Oracle:
        """The one that was last set, or else the one that the settings name."""
        return self._connection.oracle

    @oracle.setter
    def oracle(self, oracle: Oracle) -> None:
        self._connection.connect(oracle)

    @cached_property
    def _connection(self) -> Connection:
        return Connection(self)

    def ask(self, *, now: bool = False, out: PathName | None = None) -> list[Query]:
        """The queries that await a result, after planning a round if one is due (or `now`).

        It is empty once the campaign has finished, and while pacing holds the next round back.
        `out` names a sheet to write them to.
        """
        if out is not None:
            self._check_replaceable(out)
        self.adopt_settings()

        def decide(draft: Draft) -> None:
            state = draft.state
            if not state.stop_reason and (now or self.settings.due(state, draft.now) <= draft.now):
                self._decisions(draft).advance()

        self.journal.commit(decide)
        queries = [] if self.journal.current().stop_reason else self.pending()
        if out is not None:
            write_sheet(Path(out), queries, self.genes)
        return queries

    def ask_frame(self, *, now: bool = False) -> "DataFrame":
        """As `ask`, in a sheet's columns. Fill in the `after:` ones and `tell` it."""
        return sheet_frame(self.ask(now=now), self.genes)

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
        """Record readings by query id, or a sheet, and update the rules and certificates.

        `correct` is the reason that allows a recorded value to change. `imports` allows rows that
        nobody asked for among those that were. A dry run returns its problems and records nothing.
        Given its receipt as `previewed`, the call records exactly that, or raises.
        """
        if isinstance(results, str | PathLike):
            results = read_table(results, self.genes)
        elif is_frame(results):
            results = read_frame(results, self.genes)
        batch = results if isinstance(results, Results) else Results.of(results, self.genes)
        readings = results if isinstance(results, Mapping) and correct.strip() else {}
        unknown = {name: slots_given_as_none(one, batch.genes) for name, one in readings.items()}
        terms = Terms(by or _user(), correct.strip(), imports, unknown)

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
        """Withdraw results by id, plate or well. They stay in the log, but no longer count."""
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

    def run(
        self, oracle: Oracle | None = None, progress: Callable[[Report], None] | None = None
    ) -> Report:
        """Be the agent until the campaign finishes. By default the settings name the oracle."""
        from ableloop.agent.loop import Agent  # it imports this module

        if oracle is not None:
            self.oracle = oracle
        Agent(self, progress).run()
        return self.status()

    def configure(self, **changes: Any) -> None:
        """Change settings, such as `budget` or `thresholds`, in `campaign.toml` and in the log."""
        stored = folder.stored_settings(self.path) or self.settings
        changed = Settings.of(stored.model_dump() | changes)
        changed.check_follows(self.settings, "settings")
        changed.check_oracle_options("settings")
        folder.store_settings(self.path, changed)
        self.adopt_settings()

    def adopt_settings(self) -> None:
        """Record any edits to `campaign.toml`. `ask` does this first."""
        stored, source = folder.stored_settings(self.path), str(self.path / folder.SETTINGS_FILE)
        if stored:
            stored.check_oracle_options(source)

        def decide(draft: Draft) -> None:
            old, earlier = self.settings, draft.state
            if stored is None or stored.logged() == old.logged():
                return
            stored.check_follows(old, source)
            draft.add(events.SettingsChanged(settings=stored.logged()))
            self._decisions(draft).reassess(earlier)

        self.journal.commit(decide)

    def export_report(self, path: PathName) -> None:
        """Write every view of the campaign as one HTML file."""
        from ableloop.agent.web.views import Views  # it loads Jinja, which little else needs

        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{path}: a report is HTML. End the name with .html.")
        still = CampaignReader(self.path, self.journal.log.until(self.head), self.journal.clock)
        write_atomically(Path(path), Views(still, live=False).whole().encode())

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
            earlier, rows = draft.state, accounts(draft.state, names)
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

        if draft.state.settings["kind"] == "endpoint":
            from ableloop.agent.endpoint_decisions import EndpointDecisions

            return EndpointDecisions(draft, None)
        return Decisions(draft, self._connection.recorded(draft.state.settings["oracle"]))


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"
