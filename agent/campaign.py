"""The one facade: everything that a script, the command line or an agent does to a campaign."""

import getpass
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ableloop.agent import folder
from ableloop.agent.chronicle import Chronicle, Past
from ableloop.agent.history import Change, Moment, concerns, state_at
from ableloop.agent.intake import Intake, Terms, check_replaceable
from ableloop.agent.receipts import Receipt, RowAccount
from ableloop.agent.retraction import retractable
from ableloop.agent.settings import Settings
from ableloop.logic.claims import Certificate
from ableloop.logic.ensemble_report import Forecast
from ableloop.logic.errors import InputError, RefusedError
from ableloop.logic.files import write_atomically
from ableloop.logic.frames import is_frame, read_frame
from ableloop.logic.models import export_model
from ableloop.logic.queries import Query, Request
from ableloop.logic.report import Report
from ableloop.logic.results import Reading, Results
from ableloop.logic.tables import read_table
from ableloop.oracles.interface import Oracle
from ableloop.oracles.registry import open_oracle
from ableloop.oracles.sheets import sheet_frame, write_sheet
from ableloop.store import events
from ableloop.store.chain import Head, unlinked
from ableloop.store.documents import CertificateDocument, LogDocument, read_document, write_document
from ableloop.store.journal import Clock, Draft, Journal, utc_now
from ableloop.store.log import Log
from ableloop.store.verification import Verification, verify_links

if TYPE_CHECKING:
    from pandas import DataFrame

    from ableloop.agent.decisions import Decisions
    from ableloop.agent.dossiers import Dossier, Dossiers

PathName = str | PathLike[str]


class Campaign:
    """A durable series of experiments. Any number of processes may have the same one open.

    A call that returns has been written to the log; a call that raises has changed nothing.
    """

    def __init__(self, path: Path, log: Log, clock: Clock = utc_now) -> None:
        self.path, self.journal = path, Journal(log, clock)
        self._chronicle = Chronicle(log)
        self._dossiers: Dossiers | None = None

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
        tag = sha256(repr((path.name, checked.genes, checked.seed)).encode(errors="replace"))
        created = events.CampaignCreated(
            tag=f"C-{tag.hexdigest()[:6].upper()}", settings=checked.logged()
        )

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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.journal.log.close()

    @property
    def genes(self) -> tuple[str, ...]:
        return self.journal.current().genes

    @property
    def head(self) -> Head:
        """The position and the hash of the last event."""
        self.journal.current()
        return self.journal.head

    @property
    def settings(self) -> Settings:
        """The settings in force: those last recorded in the log."""
        return Settings.of(self.journal.current().settings, "the log's settings")

    @cached_property
    def oracle(self) -> Oracle:
        """The oracle that the settings name."""
        settings = folder.stored_settings(self.path) or self.settings
        return open_oracle(settings.oracle, self.genes, self.path, settings.oracle_options)

    def ask(self, *, now: bool = False, out: PathName | None = None) -> list[Query]:
        """The queries that await a result, after planning a round if one is due (or `now`).

        It is empty once the campaign has finished, and while pacing holds the next round back.
        `out` names a sheet to write them to.
        """
        if out is not None:
            check_replaceable(Path(out), self.journal.current())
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

    def pending(self) -> list[Query]:
        """The queries that await a result. Plans nothing."""
        state = self.journal.current()
        return [
            Query.of(request, state.genes, state.asked_in[name], state.tag)
            for name, request in state.pending.items()
        ]

    def requests(self) -> list[Request]:
        """The same as the log keeps them, which is quicker for many genes."""
        return list(self.journal.current().pending.values())

    def ask_frame(self, *, now: bool = False) -> "DataFrame":
        """As `ask`, in a sheet's columns. Fill in the `after:` ones and `tell` it."""
        return sheet_frame(self.ask(now=now), self.genes)

    def next_round_due(self) -> datetime:
        return self.settings.due(self.journal.current(), self.journal.clock())

    def tell(
        self,
        results: "Mapping[str, Reading] | Results | PathName | DataFrame",
        *,
        dry_run: bool = False,
        correct: str = "",
        imports: bool = False,
        by: str | None = None,
    ) -> Receipt:
        """Record readings by query id, or a sheet, and update the rules and certificates.

        `correct` is the reason that allows a recorded value to change. `imports` allows rows that
        nobody asked for among those that were. A dry run returns its problems and records nothing.
        """
        if isinstance(results, str | PathLike):
            results = read_table(results, self.genes)
        elif is_frame(results):
            results = read_frame(results, self.genes)
        batch = results if isinstance(results, Results) else Results.of(results, self.genes)
        terms = Terms(by or _user(), correct.strip(), imports)

        def decide(draft: Draft) -> Receipt:
            earlier, intake = draft.state, Intake(draft.state, batch, terms)
            if intake.receipt.problems:
                if dry_run:
                    return intake.receipt
                raise RefusedError(batch.source, intake.receipt.problems)
            for event in intake.events():
                draft.add(event)
            if draft.events:
                self._decisions(draft).reassess(earlier, batch.thresholds)
            return intake.receipt.with_effects(draft.events)

        if dry_run:
            return decide(Draft(self.journal.current(), self.journal.clock()))
        return self.journal.commit(decide)

    def retract(self, ids: str | Iterable[str], reason: str, *, by: str | None = None) -> Receipt:
        """Withdraw results by id, plate or well. They stay in the log, but no longer count."""
        if not reason.strip():
            raise InputError("A retraction needs a reason.")
        names = [ids] if isinstance(ids, str) else list(ids)

        def decide(draft: Draft) -> Receipt:
            earlier = draft.state
            if withdrawn := tuple(retractable(earlier, names)):
                draft.add(events.ResultsRetracted(ids=withdrawn, by=by or _user(), reason=reason))
                self._decisions(draft).reassess(earlier)
            rows = [RowAccount(place="", id=name, action="retracted") for name in withdrawn]
            return Receipt(rows=rows, problems=[]).with_effects(draft.events)

        return self.journal.commit(decide)

    def run(
        self, oracle: Oracle | None = None, progress: Callable[[Report], None] | None = None
    ) -> Report:
        """Be the agent until the campaign finishes. By default the settings name the oracle."""
        from ableloop.agent.loop import Agent  # it imports this module

        if oracle is not None:
            self.oracle = oracle
        Agent(self, progress).run()
        return self.status()

    def status(self, at: Moment | None = None) -> Report:
        """The report now, or `at` an event number, `round:N`, date or time."""
        if at is None:
            return self.journal.current().report()
        return state_at(self.past().entries, at, self.settings.time_zone).report()

    def certificates(self) -> dict[str, Certificate]:
        return dict(self.journal.current().certificates)

    def predict(
        self, hold: Mapping[str, bool], start: Mapping[str, bool] | None = None
    ) -> dict[str, Forecast]:
        """In an endpoint campaign, where the ensemble expects each gene to settle under holds.

        Genes that `start` does not name start as in the first condition.
        """
        from ableloop.protocols.endpoints import problem_for

        state, settings = self.journal.current(), self.settings
        if not (
            state.ensemble and (compiled := problem_for(settings, state.observations.values()))
        ):
            raise InputError("Only an endpoint campaign that has results can predict.")
        first = next(iter(settings.conditions.values())) | dict(start or {})
        return compiled.forecast(list(map(compiled.model, state.ensemble.members)), hold, first)

    def history(self, gene: str | None = None) -> list[Change]:
        if gene is not None:
            self._position_of(gene)
        return [change for change in self.past().changes if gene is None or concerns(change, gene)]

    def past(self) -> Past:
        """The events and changes, with the progress and each round's statuses."""
        return self._chronicle.past()

    def dossier(self, gene: str) -> "Dossier":
        """The gene's truth table with the witnesses of each row, its rivals and its certificate."""
        from ableloop.agent.dossiers import Dossiers  # it loads numba

        state, dossiers = self.journal.current(), self._dossiers
        if dossiers is None or dossiers.state is not state:
            dossiers = self._dossiers = Dossiers(state, self.settings)
        return dossiers.of(self._position_of(gene))

    def verify(self, head: str | None = None) -> Verification:
        """Recheck the chain and every certificate. `head` is a head hash that was noted earlier."""
        return verify_links(self.journal.log.read(), head)

    def export(self, path: PathName, *, guesses: bool = False) -> None:
        """Write the model, in the format that the extension names."""
        export_model(self.status(), path, guesses)

    def export_sheet(self, path: PathName) -> None:
        """Write the pending queries. Plans nothing."""
        check_replaceable(Path(path), self.journal.current())
        write_sheet(Path(path), self.pending(), self.genes)

    def export_report(self, path: PathName) -> None:
        """Write every view of the campaign as one HTML file."""
        from ableloop.agent.web.views import Views

        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{path}: a report is HTML. End the name with .html.")
        head, page = None, ""
        while head != self.head:  # so that all its parts show the same moment
            head, page = self.head, Views(self, live=False).whole()
        write_atomically(Path(path), page.encode())

    def export_log(self, path: PathName) -> None:
        write_document(Path(path), LogDocument.of(self.journal.log.read()))

    def export_certificate(self, gene: str, path: PathName) -> None:
        write_document(Path(path), CertificateDocument.of(self.journal.log.read(), gene))

    def configure(self, **changes: Any) -> None:
        """Change settings, such as `budget` or `thresholds`, in `campaign.toml` and in the log."""
        stored = folder.stored_settings(self.path) or self.settings
        changed = Settings.of(stored.model_dump() | changes)
        changed.check_follows(self.settings, "settings")
        folder.store_settings(self.path, changed)
        self.adopt_settings()

    def adopt_settings(self) -> None:
        """Record any edits to `campaign.toml`. `ask` does this first."""
        stored = folder.stored_settings(self.path)

        def decide(draft: Draft) -> None:
            old, earlier = self.settings, draft.state
            if stored is None or stored.logged() == old.logged():
                return
            stored.check_follows(old, str(self.path / folder.SETTINGS_FILE))
            draft.add(events.SettingsChanged(settings=stored.logged()))
            self._decisions(draft).reassess(earlier)

        self.journal.commit(decide)

    def _position_of(self, gene: str) -> int:
        if gene not in (genes := self.genes):
            raise InputError(f"{gene!r} is not a gene of this campaign. Names are case-sensitive.")
        return genes.index(gene)

    def _decisions(self, draft: Draft) -> "Decisions":
        from ableloop.agent.decisions import Decisions  # it loads numba, which reading never needs

        if draft.state.settings["kind"] == "endpoint":
            from ableloop.agent.endpoint_decisions import EndpointDecisions

            return EndpointDecisions(draft, None)
        connected = "oracle" in vars(self) or draft.state.settings["oracle"] == "replay"
        return Decisions(draft, self.oracle.abilities().recorded if connected else None)


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"
