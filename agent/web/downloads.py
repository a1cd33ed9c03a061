"""Files to take away, each named after the campaign and the round."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response

from ableloop.agent.campaign import Campaign
from ableloop.logic.errors import InputError


def download_routes(campaign: Campaign, scratch: Path) -> APIRouter:
    router = APIRouter()

    @router.get("/download/{kind}.{extension}")
    def download(kind: str, extension: str, guesses: bool = False, plate: str = "") -> Response:
        writers: dict[str, Callable[[Path], object]] = {
            "sheet": campaign.export_sheet,
            "model": partial(campaign.export, guesses=guesses),
            "log": campaign.export_log,
            "report": campaign.export_report,
        }
        if kind in ("echo", "opentrons", "guides"):
            plates = [plate] * bool(plate)
            writers[kind] = partial(campaign.export_pick_list, kind=kind, plates=plates)
        if kind not in writers or not re.fullmatch("[A-Za-z]{1,9}", extension):
            raise HTTPException(404, "There is no such download.")
        name = _named(campaign, plate, f"{kind}{'-with-guesses' * guesses}.{extension}")
        attached = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name)}"}
        with TemporaryDirectory(dir=scratch) as folder:
            try:
                writers[kind](path := Path(folder, f"{kind}.{extension}"))
            except InputError as error:
                raise InputError(str(error).replace(str(path), name)) from None
            return Response(path.read_bytes(), 200, attached, "application/octet-stream")

    return router


def _named(campaign: Campaign, plate: str, ending: str) -> str:
    """The round is the plate's, or else the latest."""
    state = campaign.journal.current()
    rounds = (state.asked_in[one.id] for one in state.pending.values() if one.plate == plate)
    name = f"{campaign.path.name} round {next(rounds, state.rounds)} {plate} {ending}"
    return re.sub(r"[^\w.-]+", "-", name)
