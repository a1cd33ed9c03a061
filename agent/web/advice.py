"""What to do next, in one sentence."""

from zoneinfo import ZoneInfo

from ableloop.agent.reading import CampaignReader
from ableloop.logic.records.report import Report

_ENDINGS = {
    "all certified": "Every gene is certified: export the model.",
    "budget exhausted": "The budget is spent: raise it on the overview to go on.",
    "conflicting": "Check the observations that clash, and retract or correct the wrong ones.",
    "blocked": "No feasible experiment helps: each blocked gene's note says what would.",
    "needs attention": "The campaign has paused for a fault at the bench: see its diagnoses.",
}


def next_step(campaign: CampaignReader, report: Report, troubled: bool) -> str:
    if report.stop_reason:
        return _ENDINGS.get(report.stop_reason, f"The campaign is over: {report.stop_reason}.")
    if report.pending:
        wells = "well" if report.pending == 1 else f"{report.pending:,} wells"
        return f"Run the {wells} in the queue, and hand in the results."
    if troubled:
        return "The next round is held up by the problem above."
    if (due := campaign.next_round_due()) > campaign.journal.clock():
        local = due.astimezone(ZoneInfo(campaign.settings.time_zone))
        return f"Wait: the next round is due at {local:%H:%M %Z on %d %B}."
    return "Wait a moment: the next round is being planned."
