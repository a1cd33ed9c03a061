"""Why a campaign ends, and when more wells have stopped helping."""

from collections.abc import Sequence

from ableloop.inference.evidence.weights import weights_of
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.faults import NEEDS_ATTENTION, Diagnosis
from ableloop.logic.records.outlook import usual_cost
from ableloop.logic.rule import Rule
from ableloop.protocols.situation import Situation

_BAD_PLATES = 3  # in a row are no accident
_WITHOUT_PROGRESS = 2.0  # times a clean campaign's cost, so that the last round ends within three
_SLOWEST = 6.0  # times the same; healthy campaigns on published models stayed below two thirds
_STRONG = 2.5  # bits; weaker read-outs make a campaign longer in proportion
_GARBLED = 0.45  # with both error rates together above this, a rule takes hundreds of wells to show
_AND = Rule((0, 1), 0b1000)  # a typical rule, by which to weigh a read-out
_RESUME = "Then run `ableloop resume`."


def stop_reason(
    findings: Sequence[Finding], budget_spent: bool, idle: bool, troubled: bool
) -> str | None:
    """None while there is more to do. `idle` says that nothing is expected or worth asking, and
    `troubled` that a fault stands in the way which the user could mend.
    """
    if all(found.status in ("certified", "input") for found in findings):
        return "all certified"
    if any(found.unsettled for found in findings):
        if not idle:
            return None
        if budget_spent:
            return "budget exhausted"
    if troubled:
        return NEEDS_ATTENTION
    return "conflicting" if any(found.status == "conflicting" for found in findings) else "blocked"


def stall(situation: Situation, wells: int, bad_plates: Sequence[Diagnosis]) -> Diagnosis | None:
    """The likeliest reason why more wells would not help, if they would not.

    `wells` were spent since the user last saw to the campaign, and the latest were `bad_plates`.
    """
    if len(bad_plates) >= _BAD_PLATES:
        message = f"The last {len(bad_plates)} plates were all bad. Check the assay. {_RESUME}"
        ids = tuple(well for plate in bad_plates for well in plate.wells)
        return Diagnosis(kind="bad-plate", wells=ids, message=message)
    if situation.evidence.exact or situation.evidence.at_rest or not _is_overdue(situation, wells):
        return None
    compared, unequal = (int(counts.sum()) for counts in situation.evidence.repeats)
    genes = zip(situation.design.genes, situation.findings, strict=True)
    message = (
        f"More wells have stopped helping. Repeats of one state differ in {unequal} of {compared} "
        f"read-outs: look for what varies from well to well, such as timing or dose. {_RESUME}"
    )
    unsettled = tuple(name for name, found in genes if found.unsettled)
    return Diagnosis(kind="unrepeatable", genes=unsettled, message=message)


def _is_overdue(situation: Situation, wells: int) -> bool:
    design, evidence = situation.design, situation.evidence
    findings, usual = situation.findings, evidence.model.usual
    lasting = sum(bool(f.regulators) and f.since_round < situation.rounds - 1 for f in findings)
    clean, rows = usual_cost(situation.genes, max(len(found.regulators) for found in findings))
    clean *= 3 if design.conditions else 1  # few holds are slower
    if 2 * lasting < situation.genes and usual.false_on + usual.false_off > _GARBLED:
        return wells > _WITHOUT_PROGRESS * clean
    clean += rows
    rates = set(map(evidence.rates, range(situation.genes)))
    clean *= max(1.0, _STRONG / min(float(weights_of(one, _AND).agree.min()) for one in rates))
    if {found.table for found in findings if found.unsettled} <= {"0", "1"}:
        return (
            wells > _WITHOUT_PROGRESS * clean
        )  # only the search for a constant's regulators is left
    return wells > _SLOWEST * clean + 20 / (design.max_wrong_share or 1)
