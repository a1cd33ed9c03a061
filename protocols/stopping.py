"""Why a campaign ends."""

from collections.abc import Sequence

from ableloop.logic.records.claims import Finding


def stop_reason(findings: Sequence[Finding], budget_spent: bool, idle: bool) -> str | None:
    """None while there is more to do. `idle` says that nothing is expected or worth asking."""
    if all(found.status == "certified" for found in findings):
        return "all certified"
    if any(found.unsettled for found in findings):
        if not idle:
            return None
        if budget_spent:
            return "budget exhausted"
    return "conflicting" if any(found.status == "conflicting" for found in findings) else "blocked"
