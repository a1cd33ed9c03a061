"""What the rest of a campaign of steps will cost, going by what published models have cost."""

from collections.abc import Mapping, Sequence
from math import ceil, log, log2
from typing import Any

from ableloop.logic.records.base import Record
from ableloop.logic.records.claims import Finding
from ableloop.logic.records.plates import SHAPES

_SPREAD = 1.4  # either way, so that the range of the whole cost spans under a factor of two
_TYPICAL = 0.67  # of the usual cost, which is generous so that no sound campaign is stopped
_LAST_WELLS = 12  # a rule that has just changed still has to be confirmed
_GROWTH, _LAST_ROUNDS = 1.6, 1  # once rules last, a round multiplies the data by about this
_WITH_ERRORS = 1.2, 21.0  # times the cost of exact data: at least, and for each unit of noise


def usual_cost(genes: int, width: int) -> tuple[float, float]:
    """Wells with exact data: a part for the number of genes, and three for each row of a table."""
    return 20 * log2(genes + 1), 3 * 2.0 ** max(4, width)


class Outlook(Record):
    """The least and the most that remain. Wells serve all genes at once, so they do not add up."""

    wells: list[int]
    plates: list[int]
    rounds: list[int]
    genes: dict[str, int]
    """For each unsettled gene, the further wells that it is likely to take."""

    def settled_by(self, wells: int) -> list[str]:
        """The genes for which so many further wells are likely to be enough."""
        return [gene for gene, cost in self.genes.items() if cost <= wells]

    def sentence(self, wells: int = 96) -> str:
        wanted, plates, rounds = (
            f"{low:,}" if low == high else f"{low:,} to {high:,}"
            for low, high in (self.wells, self.plates, self.rounds)
        )
        dearest = max(self.genes, key=self.genes.__getitem__)
        return (
            f"Still to come, roughly: wells {wanted}, plates {plates}, rounds {rounds}. "
            f"{dearest} needs the most. {wells:,} more wells should be enough for "
            f"{len(self.settled_by(wells))} of the {len(self.genes)} left."
        )


def outlook_of(
    findings: Sequence[Finding], settings: Mapping[str, Any], seen: int, noise: float | None
) -> Outlook | None:
    """None for a limited lab, a table or another claim, whose costs vary too much."""
    usual = (settings["claim"], settings["protocol"]) == ("any-rule", "default")
    if not (usual and seen) or settings["conditions"] or settings["oracle"] == "replay":
        return None
    factor = _WITH_ERRORS[0] + _WITH_ERRORS[1] * noise if noise else 1
    factor *= _TYPICAL
    totals = {
        gene: max(
            factor * sum(usual_cost(len(findings), len(found.regulators))), seen + _LAST_WELLS
        )
        for gene, found in zip(settings["genes"], findings, strict=True)
        if found.unsettled and not found.blocked
    }
    if not totals:
        return None
    least = max(max(totals.values()) / _SPREAD, seen + 1)
    ends = least, least * _SPREAD**2
    rows, columns = (side - 2 * settings["skip_edge"] for side in SHAPES[settings["plate_wells"]])
    wells = [ceil(end - seen) for end in ends]
    rounds = [_LAST_ROUNDS + int(log(end / seen, _GROWTH)) for end in ends]
    plates = [max(r, ceil(w / (rows * columns))) for r, w in zip(rounds, wells, strict=True)]
    by_gene = {gene: ceil(total - seen) for gene, total in totals.items()}
    return Outlook.model_validate(
        {"wells": wells, "plates": plates, "rounds": rounds, "genes": by_gene}
    )
