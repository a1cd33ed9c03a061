"""The two procedures, as choices among the same parts."""

from typing import NamedTuple

from ableloop.logic.records.claims import Audit


class Procedure(NamedTuple):
    audits: tuple[Audit, ...]
    packed: bool
    """Whether a query serves every gene at once, or one missing row."""
    first_round: int
    round_size: int | None
    cannot_exclude: str


PROCEDURES = {
    "default": Procedure(
        audits=("swap-one", "add-one", "stability", "confirmation", "hidden-regulators"),
        packed=True,
        first_round=16,
        round_size=None,
        cannot_exclude="Two or more further regulators that matter only together, "
        "and regulators that are not among the campaign's genes.",
    ),
    # Algorithm 1 of Phua and Ten, with their smallest warm start and the cap of their Table 9.
    "paper": Procedure(
        audits=("swap-one", "stability"),
        packed=False,
        first_round=50,
        round_size=75,
        cannot_exclude="One or more further regulators, whether or not among the campaign's genes.",
    ),
}
