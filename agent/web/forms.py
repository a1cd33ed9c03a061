"""The forms that write. Each answers with a redirect, so that reloading repeats nothing."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from ableloop.agent.campaign import Campaign
from ableloop.agent.views.wells import files
from ableloop.agent.web.previews import Previews, Write
from ableloop.agent.web.templating import Context
from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import write_atomically
from ableloop.logic.formats.tables.experiments import read_table
from ableloop.logic.records.results import Closure, Results

Text = Annotated[str, Form()]
Ticked = Annotated[bool, Form()]
ANYONE = "the web page"
_LONGEST_NAME = 200


def offered(previews: Previews, title: str, button: str, write: Write) -> Response:
    return _to_change(previews.offer(title, button, write))


def change_routes(previews: Previews, show: Callable[[Context], str]) -> APIRouter:
    router = APIRouter()

    @router.post("/record")
    def record(key: Text) -> Response:
        previews.confirm(key)
        return _to_change(key)

    @router.get("/changes/{key}")
    def change(key: str) -> Response:
        """The preview until it is confirmed, and from then on the receipt."""
        if successor := (preview := previews[key]).successor:
            return _to_change(successor)
        return HTMLResponse(show({"preview": preview, "key": key}))

    return router


def well_routes(previews: Previews, campaign: Campaign, scratch: Path) -> APIRouter:
    router, offer = APIRouter(), partial(offered, previews)

    @router.post("/preview")
    def upload(
        file: UploadFile,
        plate: Text = "",
        gene: Text = "",
        correct: Text = "",
        by: Text = "",
        imports: Ticked = False,
        time_series: Ticked = False,
    ) -> Response:
        def read(path: Path) -> Results:
            if time_series:
                return read_table(path, campaign.genes, time_series=True)
            return campaign.read(path, plate, listed(gene, campaign.genes))

        results = _results(file, read, scratch)
        write = partial(campaign.tell, results, correct=correct, imports=imports, by=by or ANYONE)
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
        write = partial(campaign.retract, _names(ids, campaign), reason, by=by or ANYONE)
        return offer(f"a retraction: {reason}", "Retract these wells", write)

    @router.post("/restore")
    def restore(ids: Text, reason: Text, by: Text = "") -> Response:
        write = partial(campaign.reinstate, _names(ids, campaign), reason, by=by or ANYONE)
        return offer(f"a restoration: {reason}", "Restore these wells", write)

    return router


def _to_change(key: str) -> Response:
    return RedirectResponse(f"/changes/{key}", 303)


def listed(text: str, known: Collection[str] = ()) -> list[str]:
    """The names between commas. One of the `known` may have a comma of its own."""
    return list(filter(None, map(str.strip, [text] if text.strip() in known else text.split(","))))


def _names(text: str, campaign: Campaign) -> list[str]:
    """A file's name stands for the ids of its results."""
    known = files(campaign.past().entries)
    return [one for name in listed(text, known) for one in known.get(name, [name])]


def _results(file: UploadFile, read: Callable[[Path], Results], scratch: Path) -> Results:
    """The copy keeps the file's name, which may give its plate and its gene."""
    name = file.filename or "The file"
    safe = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).encode(errors="replace")[-_LONGEST_NAME:]
    with TemporaryDirectory(dir=scratch) as folder:
        path = Path(folder, safe.decode(errors="ignore").strip(". ") or "upload")
        write_atomically(path, file.file.read())
        try:
            return replace(read(path), source=name)
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None
