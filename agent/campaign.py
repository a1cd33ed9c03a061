"""`Campaign`: all that a script, the command line or the agent can do to a campaign."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING, Any, Self

from ableloop.agent import folder
from ableloop.agent.pipetting import to_pipette
from ableloop.agent.reading import PathName
from ableloop.agent.settings import Settings
from ableloop.agent.spending import Spending, advance_within_means
from ableloop.agent.telling import CampaignRecorder
from ableloop.agent.views.moments import state_at
from ableloop.logic.errors import InputError, RefusedError
from ableloop.logic.formats.files import write_atomically
from ableloop.logic.records.queries import Query
from ableloop.logic.records.reagents import Dose
from ableloop.logic.records.report import Report
from ableloop.oracles.interface import Oracle
from ableloop.oracles.robots.pick_lists import PickList, Rows
from ableloop.oracles.sheets import sheet_frame, write_sheet
from ableloop.store import events
from ableloop.store.chain import Head, unlinked
from ableloop.store.documents import LogDocument, read_document
from ableloop.store.journal import Clock, Draft, utc_now
from ableloop.store.state import State

if TYPE_CHECKING:
    from pandas import DataFrame


class Campaign(CampaignRecorder):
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

    def ask(
        self,
        *,
        now: bool = False,
        out: PathName | None = None,
        pick_list: str | None = None,
        plates: Collection[str] = (),
    ) -> list[Query]:
        """The queries that await a result, after planning a round if one is due (or `now`).

        It is empty once the campaign has finished, and while pacing holds the next round back.
        `out` names a sheet to write them to or, with `pick_list`, a file as `export_pick_list`'s.
        """
        if (pick_list is not None and out is None) or (plates and pick_list is None):
            raise InputError("--pick-list needs --out, and --plate works only with --pick-list.")
        picks = None if out is None or pick_list is None else PickList(Path(out), pick_list)
        if out is not None and not picks:
            self._check_replaceable(out)
        self.adopt_settings()

        def decide(draft: Draft) -> Rows | str:
            state = draft.state
            if not state.stop_reason and (now or self.settings.due(state, draft.now) <= draft.now):
                advance_within_means(draft, self._advance, self._chronicle.entries)
            return self._picked(picks, draft.state, plates) if picks else ""

        content = self.journal.commit(decide)
        queries = [] if self.journal.current().stop_reason else self.pending()
        if picks:
            picks.write(content)
        elif out is not None:
            write_sheet(Path(out), queries, self.genes)
        return queries

    def ask_frame(self, *, now: bool = False) -> "DataFrame":
        """As `ask`, in a sheet's columns. Fill in the `after:` ones and `tell` it."""
        return sheet_frame(self.ask(now=now), self.genes)

    def contents(self, query: Query) -> list[Dose]:
        """What goes into a query's well, by reagent."""
        return self.settings.shelf().contents(query)

    def spending(self) -> Spending:
        """The money and the reagents that all wells so far have taken, pending ones too."""
        return Spending.of(self.journal.current(), self._chronicle.entries())

    def export_pick_list(self, path: PathName, kind: str, plates: Collection[str] = ()) -> None:
        """Write the pending wells, or some plates', for `echo`, `opentrons` or `guides`."""
        picks = PickList(Path(path), kind)
        picks.write(self._picked(picks, self.journal.current(), plates))

    def run(
        self, oracle: Oracle | None = None, progress: Callable[[Report], None] | None = None
    ) -> Report:
        """Plan rounds and collect results to the end. By default the settings name the oracle."""
        from ableloop.agent.loop import Agent  # it loads APScheduler, which only this needs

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

    def add_genes(self, genes: Sequence[str], **changes: Any) -> None:
        """Add genes. Every result is kept, and every certificate must be earned again.

        `changes` are settings that have to change with them, such as `conditions` or `inputs`.
        """
        if isinstance(genes, str) or not genes:
            raise InputError('Give the new genes as a list, such as ["D", "E"].')
        self.configure(genes=[*self.genes, *genes], **changes)

    def adopt_settings(self) -> None:
        """Record any edits to `campaign.toml`. `ask` does this first."""
        stored, source = folder.stored_settings(self.path), str(self.path / folder.SETTINGS_FILE)
        if stored:
            stored.check_oracle_options(source)

        def decide(draft: Draft) -> None:
            old, earlier = self.settings, draft.state.fork()
            if stored is None or stored.with_high_bits_of(old).logged() == old.logged():
                return
            stored.check_follows(old, source)
            draft.add(events.SettingsChanged(settings=stored.with_high_bits_of(old).logged()))
            self._decisions(draft).reassess(earlier)

        self.journal.commit(decide)

    def export_report(self, path: PathName) -> None:
        """Write every view of the campaign as one HTML file."""
        from ableloop.agent.web.views import Views  # it loads Jinja, which little else needs

        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{path}: a report is HTML. End the name with .html.")
        write_atomically(Path(path), Views(self._still(), live=False).whole().encode())

    def _advance(self, draft: Draft) -> None:
        self._decisions(draft).advance()

    def _picked(self, picks: PickList, state: State, plates: Collection[str]) -> Rows | str:
        settings, queries = self.settings, to_pipette(state, plates)
        content = picks.content(queries, settings.shelf(), settings.plate_wells, settings.opentrons)
        if queries:
            Spending.of(state, self._chronicle.entries()).check_stock(settings.shelf())
        return content
