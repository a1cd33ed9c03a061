"""Everything that can happen to a campaign. These classes are the stored format.

A released format never changes meaning: a new release may add events, and fields with defaults.
Anything else takes a new `FORMAT_VERSION` and a migration on reading.
"""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field

from ableloop.logic.records.base import Record
from ableloop.logic.records.claims import Certificate, Finding
from ableloop.logic.records.ensemble_report import EnsembleReport
from ableloop.logic.records.faults import Diagnosis, ErrorModel
from ableloop.logic.records.guesses import Guesses
from ableloop.logic.records.observations import Observation
from ableloop.logic.records.queries import Request
from ableloop.logic.records.results import Closure
from ableloop.logic.records.thresholds import Threshold

FORMAT_VERSION = 1


class CampaignCreated(Record):
    type: Literal["campaign_created"] = "campaign_created"
    tag: str
    """Stands on every sheet, so that another campaign's sheet is not taken for one of these."""
    settings: dict[str, Any]


class SettingsChanged(Record):
    type: Literal["settings_changed"] = "settings_changed"
    settings: dict[str, Any]


class RoundPlanned(Record):
    type: Literal["round_planned"] = "round_planned"
    requests: tuple[Request, ...]
    guesses: dict[str, Guesses] = Field(default_factory=dict)
    """By well, the read-outs that are expected."""


class QueriesSubmitted(Record):
    """The oracle has been handed this many rounds."""

    type: Literal["queries_submitted"] = "queries_submitted"
    rounds: int


class OracleFailed(Record):
    type: Literal["oracle_failed"] = "oracle_failed"
    message: str


class OracleRecovered(Record):
    type: Literal["oracle_recovered"] = "oracle_recovered"


class ResultsRecorded(Record):
    """New observations, or earlier ones with blanks filled in."""

    type: Literal["results_recorded"] = "results_recorded"
    observations: tuple[Observation, ...]
    source: str = ""
    notes: dict[str, dict[str, str]] = Field(default_factory=dict)
    assumptions: tuple[str, ...] = ()


class ResultsCorrected(Record):
    """These observations replace whatever was reported under their ids."""

    type: Literal["results_corrected"] = "results_corrected"
    observations: tuple[Observation, ...]
    by: str
    reason: str
    source: str = ""
    notes: dict[str, dict[str, str]] = Field(default_factory=dict)


class ResultsRetracted(Record):
    type: Literal["results_retracted"] = "results_retracted"
    ids: tuple[str, ...]
    by: str
    reason: str


class ResultsRestored(Record):
    """Undoes the retraction of these ids; else their closure; else what was set aside of them."""

    type: Literal["results_restored"] = "results_restored"
    ids: tuple[str, ...]
    by: str
    reason: str


class ResultsSetAside(Record):
    """By ableloop itself: whole wells or, if genes are named, only their read-outs.

    Such genes stay unread in later wells too, until the campaign is resumed.
    """

    type: Literal["results_set_aside"] = "results_set_aside"
    diagnosis: Diagnosis


class CampaignResumed(Record):
    """A user has seen to the faults that were named."""

    type: Literal["campaign_resumed"] = "campaign_resumed"
    by: str
    reason: str


class QueriesClosed(Record):
    type: Literal["queries_closed"] = "queries_closed"
    ids: tuple[str, ...]
    closure: Closure
    notes: dict[str, dict[str, str]] = Field(default_factory=dict)


class ThresholdsSet(Record):
    """From here on, these decide all raw values, earlier ones too. Keys are gene positions."""

    type: Literal["thresholds_set"] = "thresholds_set"
    thresholds: dict[int, Threshold]


class GenesAssessed(Record):
    """The findings that changed, by gene position, and the flip rate that they assume."""

    type: Literal["genes_assessed"] = "genes_assessed"
    findings: dict[int, Finding]
    noise: float | None = 0.0


class BenchAssessed(Record):
    """The error rates and the faults, other than those for which results were set aside."""

    type: Literal["bench_assessed"] = "bench_assessed"
    errors: ErrorModel
    diagnoses: tuple[Diagnosis, ...] = ()


class EnsembleFitted(Record):
    """In an endpoint campaign. A model is a list of clauses; `report` is None with no data left."""

    type: Literal["ensemble_fitted"] = "ensemble_fitted"
    report: EnsembleReport | None
    members: list[list[str]] = Field(default_factory=list)
    rivals: list[list[str]] = Field(default_factory=list)
    """Each search's best model before pruning. The next round is planned to tell these apart."""


class CertificatesIssued(Record):
    type: Literal["certificates_issued"] = "certificates_issued"
    certificates: tuple[Certificate, ...]


class CertificateRevoked(Record):
    type: Literal["certificate_revoked"] = "certificate_revoked"
    gene: str
    reason: str
    evidence: tuple[str, ...] = ()


class CampaignStopped(Record):
    type: Literal["campaign_stopped"] = "campaign_stopped"
    reason: str


Event = (
    CampaignCreated
    | SettingsChanged
    | RoundPlanned
    | QueriesSubmitted
    | OracleFailed
    | OracleRecovered
    | ResultsRecorded
    | ResultsCorrected
    | ResultsRetracted
    | ResultsRestored
    | ResultsSetAside
    | CampaignResumed
    | QueriesClosed
    | ThresholdsSet
    | GenesAssessed
    | BenchAssessed
    | EnsembleFitted
    | CertificatesIssued
    | CertificateRevoked
    | CampaignStopped
)


class Entry(Record):
    """An event with its time. Entries that were appended together share a `commit`."""

    version: int = FORMAT_VERSION
    at: AwareDatetime
    commit: int
    """The position of the last entry that was appended with this one."""
    event: Annotated[Event, Field(discriminator="type")]
