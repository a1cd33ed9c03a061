"""Asking what the rules predict: a page with a form, and the same through the API."""

from contextlib import nullcontext
from functools import partial
from threading import Lock
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field, StrictBool

from ableloop.agent.reading import CampaignReader
from ableloop.agent.web.api import Body
from ableloop.agent.web.forms import listed
from ableloop.agent.web.templating import Context
from ableloop.agent.web.views import Views
from ableloop.logic.errors import InputError
from ableloop.logic.records.base import Record
from ableloop.logic.records.predictions import Interventions, Prediction


class Holding(Body):
    hold: dict[str, StrictBool] = Field(default_factory=dict)
    start: dict[str, StrictBool | None] = Field(default_factory=dict)


class Seeking(Holding):
    goal: dict[str, StrictBool]
    max_holds: int | None = Field(default=None, ge=0)


class Predicted(Record):
    genes: dict[str, Prediction]


class Question(BaseModel):
    """The form. Each text lists genes, with commas between them."""

    hold_off: str = ""
    hold_on: str = ""
    start_off: str = ""
    start_on: str = ""
    goal_off: str = ""
    goal_on: str = ""
    max_holds: int = Field(default=2, ge=0)
    asked: bool = False


def prediction_routes(views: Views) -> APIRouter:
    router, campaign, thinking = APIRouter(), views.campaign, Lock()

    @router.post("/api/predict")
    def predict(asked: Holding) -> Predicted:
        """Where each gene settles under these holds. It records nothing."""
        with thinking:
            return Predicted(genes=campaign.predict(asked.hold, asked.start))

    @router.post("/api/interventions")
    def interventions(asked: Seeking) -> Interventions:
        """The smallest feasible sets of further holds that reach the goal. It records nothing."""
        with thinking:
            return campaign.interventions(asked.goal, asked.max_holds, asked.hold, asked.start)

    @router.get("/predict", response_class=HTMLResponse, include_in_schema=False)
    def page(question: Annotated[Question, Query()]) -> str:
        """An answer may take seconds, so it is not worked out again at each event."""
        with thinking if question.asked else nullcontext():
            return views.page("predict", partial(_answer, campaign, question), follows=False)

    return router


def _answer(campaign: CampaignReader, question: Question) -> Context:
    """A refusal is shown beside the form, so that what was typed can be mended."""
    shown: Context = {"question": question, "predictions": None, "found": None, "problem": ""}
    values = partial(_values, campaign.genes)
    try:
        hold = values(question.hold_off, question.hold_on)
        start = values(question.start_off, question.start_on)
        if goal := values(question.goal_off, question.goal_on):
            shown["found"] = campaign.interventions(goal, question.max_holds, hold, start)
        elif question.asked:
            shown["predictions"] = campaign.predict(hold, start)
    except InputError as error:
        shown["problem"] = str(error)
    return shown


def _values(genes: tuple[str, ...], off: str, on: str) -> dict[str, bool]:
    offs, ons = listed(off, genes), listed(on, genes)
    for name in sorted(set(offs) & set(ons)):
        raise InputError(f"{name} is listed as both off and on. Keep one.")
    return dict.fromkeys(offs, False) | dict.fromkeys(ons, True)
