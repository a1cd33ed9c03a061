"""What keeps a campaign's agent from going on, as far as its folder and its log can tell."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from ableloop.agent.folder import SETTINGS_FILE, stored_settings
from ableloop.agent.reading import CampaignReader
from ableloop.logic.errors import InputError
from ableloop.store.events import OracleFailed

PATIENCE = timedelta(minutes=3)


class Health:
    """Made when the agent starts, since no earlier delay is its fault."""

    def __init__(self, campaign: CampaignReader) -> None:
        self._campaign, self._started = campaign, campaign.journal.clock()
        self._checked: tuple[bytes | None, str] = None, ""

    def troubles(self, complaint: str = "") -> list[str]:
        """`complaint` is the agent's own. A delay is named only if nothing explains it."""
        if problem := self._settings_problem():
            return [f"No round is planned until {SETTINGS_FILE} is mended. {problem}"]
        return [complaint] if complaint else list(self._failures()) or list(self._delays())

    def _settings_problem(self) -> str:
        path = self._campaign.path / SETTINGS_FILE
        try:
            content = path.read_bytes()
        except FileNotFoundError:
            return ""
        except OSError as error:
            return f"It cannot be read: {error.strerror}."
        if content != self._checked[0]:
            self._checked = content, self._refusal().replace(str(path), SETTINGS_FILE)
        return self._checked[1]

    def _refusal(self) -> str:
        try:
            if stored := stored_settings(self._campaign.path):
                stored.check_oracle_options(SETTINGS_FILE)
                stored.check_follows(self._campaign.settings, SETTINGS_FILE)
        except InputError as error:
            return str(error)
        return ""

    def _failures(self) -> Iterator[str]:
        if self._campaign.journal.current().failures:
            events = (entry.event for _, entry in reversed(self._campaign.past().entries))
            last = next(event for event in events if isinstance(event, OracleFailed))
            yield f"The oracle failed, and will be tried again. {last.message}"

    def _delays(self) -> Iterator[str]:
        campaign = self._campaign
        state, now = campaign.journal.current(), campaign.journal.clock()
        if state.stop_reason or state.pending or now - self._started < PATIENCE:
            return
        if (late := now - self._due_since(now)) > PATIENCE + campaign.settings.poll_interval:
            yield (
                f"The agent may be stuck: a round has been due for {late // timedelta(minutes=1):,}"
                " minutes. Plan it from the queue, or restart the server."
            )

    def _due_since(self, now: datetime) -> datetime:
        campaign = self._campaign
        if campaign.next_round_due() > campaign.journal.clock():
            return now
        last = max(self._started, campaign.past().entries[-1][1].at)
        return campaign.settings.due(campaign.journal.current(), last)
