"""The forms that steer a campaign: starting it, its budget, its next round, and resuming it."""

import re
from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Annotated, Any

from fastapi import APIRouter, Form
from fastapi.responses import RedirectResponse, Response

from ableloop.agent.campaign import Campaign
from ableloop.agent.settings import LAB_DEFAULTS, Settings
from ableloop.agent.views.counting import counted
from ableloop.agent.web.forms import ANYONE, Text, listed, offered
from ableloop.agent.web.previews import Previews, planned
from ableloop.logic.records.report import some

Budget = Annotated[int | None, Form(ge=0)]
Money = Annotated[float | None, Form(ge=0)]


def start_routes(previews: Previews, create: Callable[[dict[str, Any]], None]) -> APIRouter:
    router = APIRouter()

    @router.post("/start")
    def start(
        genes: Text,
        kind: Text = "step",
        inputs: Text = "",
        max_forced: Annotated[int, Form(ge=0)] = 2,
        plate_wells: Annotated[int, Form()] = 96,
        time_zone: Text = "UTC",
        budget: Budget = None,
    ) -> Response:
        names = [name.strip() for name in re.split(r"[,\t\r\n]", genes) if name.strip()]
        chosen = {"genes": names, "kind": kind, "plate_wells": plate_wells, "budget": budget}
        given, holds = listed(inputs, names), {} if kind == "step" else {"max_forced": max_forced}
        values = LAB_DEFAULTS | chosen | holds | {"inputs": given, "time_zone": time_zone.strip()}
        Settings.of(values, "The form").check_usable()
        facts = {
            counted(len(names), "gene"): ", ".join(names),
            "Inputs": ", ".join(given) or "none",
            "Each well is read": "after one update"
            if kind == "step"
            else f"once it has settled, under at most {counted(max_forced, 'hold')}",
            "Plates": counted(plate_wells, "well"),
            "Budget": _limit(budget),
            "Time zone": time_zone,
        }
        write = planned(facts.copy, partial(create, values))
        return offered(previews, "a new campaign", "Start this campaign", write)

    return router


def steering_routes(previews: Previews, campaign: Campaign) -> APIRouter:
    router, planning = APIRouter(), Lock()

    @router.post("/budget")
    def change_budget(budget: Budget = None, max_cost: Money = None) -> Response:
        def describe() -> dict[str, str]:
            old = _limit(campaign.settings.budget, campaign.settings.max_cost)
            return {"Old budget": old, "New budget": _limit(budget, max_cost)}

        write = planned(describe, partial(campaign.configure, budget=budget, max_cost=max_cost))
        return offered(previews, "a new budget", "Change the budget", write)

    @router.post("/resume")
    def resume(reason: Text, by: Text = "") -> Response:
        def describe() -> dict[str, str]:
            faults = (one for one in campaign.status().diagnoses if one.halts)
            facts = {"Mended": reason}
            for one in faults:
                dead = one.kind == "dead-reporter"
                effect = "Its dead read-outs are set aside. " * dead + "It is asked about again."
                facts[f"{one.kind.replace('-', ' ').capitalize()}: {some(one.genes)}"] = effect
            return facts

        write = planned(describe, partial(campaign.resume, reason, by=by or ANYONE))
        return offered(previews, "resuming the campaign", "Resume the campaign", write)

    @router.post("/plan")
    def plan(rounds: Annotated[int, Form()]) -> Response:
        with planning:  # the count of rounds is this form's key: a second click finds it changed
            if campaign.status().rounds == rounds:
                campaign.ask(now=True)
        return RedirectResponse("/queue", 303)

    return router


def _limit(wells: int | None, cost: float | None = None) -> str:
    limits = [] if wells is None else [counted(wells, "well")]
    limits += [] if cost is None else [f"a cost of {cost:,.2f}"]
    return ", or ".join(limits) or "no limit"
