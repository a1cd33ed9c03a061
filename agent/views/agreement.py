"""How far the models of an ensemble, or the runs of one model, agree on a prediction."""

from collections.abc import Iterable

from ableloop.logic.records.ensemble_report import MANY_MEMBERS, SEVERAL_MEMBERS, share_of
from ableloop.logic.records.predictions import Prediction


def agreement(one: Prediction) -> str:
    """Empty where it would add nothing: runs of the same rules agree, be those right or wrong."""
    definite = one.outcome in ("on", "off")
    if one.value is None or one.held or (definite and (one.certified or not one.members)):
        return ""
    value = "on" if one.value else "off"
    if not one.members:
        return f"{value} in {one.agreement:.0%} of runs"
    models = "of the models" if one.members >= MANY_MEMBERS else "model" + "s" * (one.members > 1)
    return f"{value} in {share_of(one.agreement, one.members)} {models}"


def caution(predictions: Iterable[Prediction]) -> str:
    """A warning, if any agreement that is shown rests on too few models."""
    few = any(0 < one.members < SEVERAL_MEMBERS and agreement(one) for one in predictions)
    return f"With fewer than {SEVERAL_MEMBERS} models, their agreement means nothing." * few
