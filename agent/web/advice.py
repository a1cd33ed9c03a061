"""What to do next, in one sentence."""

from datetime import UTC, datetime

from ableloop.logic.records.report import Report

_ENDINGS = {
    "all certified": "Every gene is certified: export the model.",
    "budget exhausted": "The budget is spent: raise it in campaign.toml to go on.",
    "conflicting": "Check the observations that clash, and retract or correct the wrong ones.",
    "blocked": "No feasible experiment helps: each blocked gene's note says what would.",
}


def next_step(report: Report, due: datetime) -> str:
    if report.stop_reason:
        return _ENDINGS.get(report.stop_reason, f"The campaign is over: {report.stop_reason}.")
    if report.pending:
        wells = "well" if report.pending == 1 else f"{report.pending:,} wells"
        return f"Run the {wells} in the queue, and hand in the results."
    if due > datetime.now(UTC):
        return f"Wait: the next round is due at {due.astimezone(UTC):%H:%M UTC on %d %B}."
    return "Wait a moment: the next round is being planned."
