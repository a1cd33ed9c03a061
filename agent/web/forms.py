"""The pages that write. Each answers with a redirect, so that reloading repeats nothing."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from ableloop.agent.campaign import Campaign
from ableloop.agent.web.previews import Previews, Write
from ableloop.agent.web.views import Views
from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import write_atomically
from ableloop.logic.formats.tables.experiments import read_table
from ableloop.logic.records.results import Closure, Results

Text = Annotated[str, Form()]
_ANYONE = "the web page"


def form_routes(views: Views, campaign: Campaign, scratch: Path) -> APIRouter:
    router, previews, planning = APIRouter(), Previews(), Lock()

    def offer(title: str, button: str, write: Write) -> Response:
        return _to_change(previews.offer(title, button, write))

    @router.post("/preview")
    def upload(
        file: UploadFile,
        correct: Text = "",
        by: Text = "",
        imports: Annotated[bool, Form()] = False,
    ) -> Response:
        results = _results(file, campaign.genes, scratch)
        write = partial(campaign.tell, results, correct=correct, imports=imports, by=by or _ANYONE)
        return offer(results.source, "Record these results", write)

    @router.post("/close")
    def close(
        outcome: Annotated[Closure, Form()], ids: Annotated[list[str] | None, Form()] = None
    ) -> Response:
        if not ids:
            raise InputError("Tick at least one well first.")
        write = partial(campaign.tell, dict.fromkeys(ids, outcome))
        return offer(f"{outcome} wells", f"Mark these wells as {outcome}", write)

    @router.post("/retract")
    def retract(ids: Text, reason: Text, by: Text = "") -> Response:
        write = partial(campaign.retract, _names(ids), reason, by=by or _ANYONE)
        return offer(f"a retraction: {reason}", "Retract these wells", write)

    @router.post("/restore")
    def restore(ids: Text, reason: Text, by: Text = "") -> Response:
        write = partial(campaign.reinstate, _names(ids), reason, by=by or _ANYONE)
        return offer(f"a restoration: {reason}", "Restore these wells", write)

    @router.post("/record")
    def record(key: Text) -> Response:
        previews.confirm(key)
        return _to_change(key)

    @router.get("/changes/{key}")
    def change(key: str) -> Response:
        """The preview until it is confirmed, and from then on the receipt."""
        if successor := (preview := previews[key]).successor:
            return _to_change(successor)
        return HTMLResponse(views.page("receipt", {"preview": preview, "key": key}))

    @router.post("/plan")
    def plan(rounds: Annotated[int, Form()]) -> Response:
        with planning:  # the count of rounds is this form's key: a second click finds it changed
            if campaign.status().rounds == rounds:
                campaign.ask(now=True)
        return RedirectResponse("/queue", 303)

    return router


def _to_change(key: str) -> Response:
    return RedirectResponse(f"/changes/{key}", 303)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _results(file: UploadFile, genes: Sequence[str], scratch: Path) -> Results:
    name = file.filename or "The file"
    suffix = re.search(r"\.[A-Za-z]{1,8}$", name)
    with TemporaryDirectory(dir=scratch) as folder:
        path = Path(folder, f"upload{suffix[0] if suffix else ''}")
        write_atomically(path, file.file.read())
        try:
            return replace(read_table(path, genes), source=name)
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None
