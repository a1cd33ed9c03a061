"""The part of `Campaign` that only reads: status, history, verification and exports."""

from collections.abc import Mapping
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ableloop.agent.intake.archive import Archive
from ableloop.agent.intake.overwriting import check_replaceable
from ableloop.agent.jobs.exporting import export_observations, is_earlier_export
from ableloop.agent.settings import Settings
from ableloop.agent.views.changes import Change, concerns
from ableloop.agent.views.moments import Moment, state_at
from ableloop.agent.views.past import Chronicle, Past
from ableloop.logic.errors import InputError
from ableloop.logic.formats.models.by_extension import export_model
from ableloop.logic.records.claims import Certificate
from ableloop.logic.records.predictions import Interventions, Prediction
from ableloop.logic.records.queries import Query, Request
from ableloop.logic.records.report import Report
from ableloop.logic.three_levels import measured
from ableloop.oracles.sheets import write_sheet
from ableloop.store.chain import Head
from ableloop.store.documents import CertificateDocument, LogDocument, write_document
from ableloop.store.journal import Clock, Journal, utc_now
from ableloop.store.log import Log
from ableloop.store.verification import Verification, verify_links

if TYPE_CHECKING:
    from ableloop.agent.views.dossiers import Dossier, Dossiers
    from ableloop.agent.views.forecasts import Forecaster

PathName = str | PathLike[str]


class CampaignReader:
    def __init__(self, path: Path, log: Log, clock: Clock = utc_now) -> None:
        self.path, self.journal = path, Journal(log, clock)
        self._chronicle = Chronicle(log)
        self._dossiers: Dossiers | None = None
        self._forecaster: Forecaster | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.journal.log.close()

    @property
    def genes(self) -> tuple[str, ...]:
        """As the lab knows them. Reports also have `G:high` for a gene with three levels."""
        return measured(self.journal.current().genes)

    @property
    def head(self) -> Head:
        """The position and the hash of the last event."""
        self.journal.current()
        return self.journal.head

    @property
    def settings(self) -> Settings:
        """The settings in force: those last recorded in the log."""
        return Settings.of(self.journal.current().settings, "the log's settings")

    def pending(self) -> list[Query]:
        """The queries that await a result. Plans nothing."""
        state = self.journal.current()
        return [
            Query.of(request, state.genes, state.asked_in[name], state.tag)
            for name, request in state.pending.items()
        ]

    def requests(self) -> list[Request]:
        """Like `pending`, but in the log's compact form, which is quicker for many genes."""
        return list(self.journal.current().pending.values())

    def withdrawn(self) -> dict[str, str]:
        """The ids that can be reinstated, each with `retracted`, `failed` or `infeasible`."""
        state = self.journal.current()
        return dict(sorted({**state.closed, **dict.fromkeys(state.retracted, "retracted")}.items()))

    def next_round_due(self) -> datetime:
        return self.settings.due(self.journal.current(), self.journal.clock())

    def status(self, at: Moment | None = None) -> Report:
        """The report now, or `at` an event number, `round:N`, date or time."""
        if at is None:
            return self.journal.current().report()
        return state_at(self._chronicle.entries(), at, self.settings.time_zone).report()

    def certificates(self) -> dict[str, Certificate]:
        return dict(self.journal.current().certificates)

    def predict(
        self, hold: Mapping[str, bool], start: Mapping[str, bool | None] | None = None
    ) -> dict[str, Prediction]:
        """Where the campaign's rules expect each gene to settle under holds.

        Genes that `start` does not name start as in the first condition; None is either way.
        """
        return self._forecasts().predict(hold, start or {})

    def interventions(
        self,
        goal: Mapping[str, bool],
        max_holds: int | None = None,
        hold: Mapping[str, bool] | None = None,
        start: Mapping[str, bool | None] | None = None,
    ) -> Interventions:
        """The smallest feasible sets of holds, on top of `hold`, that always reach the goal."""
        return self._forecasts().interventions(goal, max_holds, hold or {}, start or {})

    def history(self, gene: str | None = None) -> list[Change]:
        if gene is not None:
            self._position_of(gene)
        return [change for change in self.past().changes if gene is None or concerns(change, gene)]

    def past(self) -> Past:
        """The events and changes, with the progress and each round's statuses."""
        return self._chronicle.past()

    def dossier(self, gene: str) -> "Dossier":
        """The gene's truth table with the witnesses of each row, its rivals and its certificate."""
        from ableloop.agent.views.dossiers import Dossiers  # it loads numba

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
        self._check_replaceable(path)
        write_sheet(Path(path), self.pending(), self.genes)

    def export_observations(self, path: PathName) -> None:
        """Write the results in force, as a table that `fit` and `tell` read."""
        if not is_earlier_export(state := self.journal.current(), Path(path)):
            self._check_replaceable(path)
        export_observations(state, Path(path))

    def export_log(self, path: PathName) -> None:
        write_document(Path(path), LogDocument.of(self.journal.log.read()))

    def export_certificate(self, gene: str, path: PathName) -> None:
        write_document(Path(path), CertificateDocument.of(self.journal.log.read(), gene))

    def _forecasts(self) -> "Forecaster":
        from ableloop.agent.views.forecasts import Forecaster  # most commands need no diagrams

        state, forecaster = self.journal.current(), self._forecaster
        if forecaster is None or forecaster.state is not state:
            forecaster = self._forecaster = Forecaster(state, self.settings)
        return forecaster

    def _still(self) -> "CampaignReader":
        """A reader that sees no later event. Its past and its present come from one fold."""
        log = self.journal.log
        still = CampaignReader(self.path, log.until(log.read()[-1].head), self.journal.clock)
        still.journal.skip_to(*still._chronicle.folded())
        return still

    def _archive(self) -> Archive:
        return Archive(self._chronicle.entries)

    def _check_replaceable(self, path: PathName) -> None:
        check_replaceable(Path(path), self.journal.current(), self._archive())

    def _position_of(self, gene: str) -> int:
        if gene not in (genes := self.journal.current().genes):
            raise InputError(f"{gene!r} is not a gene of this campaign. Names are case-sensitive.")
        return genes.index(gene)
