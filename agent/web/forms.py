"""The pages that write: upload with a preview, closing wells, retraction, and planning now."""

import re
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from fastapi.responses import HTMLResponse, RedirectResponse

from ableloop.agent.campaign import Campaign
from ableloop.agent.intake.receipts import Receipt
from ableloop.agent.web.views import Views
from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import write_atomically
from ableloop.logic.formats.tables.experiments import read_table
from ableloop.logic.records.claims import Record
from ableloop.logic.records.results import Closure

Text = Annotated[str, Form()]
_KEPT_UPLOADS = 16
_ANYONE = "the web page"


class Upload(Record):
    """A file that awaits confirmation, under its digest, and the terms on which to record it."""

    key: str
    name: str
    correct: str = ""
    by: str = ""
    imports: bool = False


def form_routes(views: Views, campaign: Campaign, scratch: Path) -> APIRouter:
    router, uploads = APIRouter(default_response_class=HTMLResponse), scratch / "uploads"
    uploads.mkdir(exist_ok=True)

    def told(upload: Upload, dry_run: bool) -> Receipt:
        if upload.key not in (path.name for path in uploads.iterdir()):
            raise InputError("That preview has expired. Upload the file again.")
        try:
            results = replace(read_table(uploads / upload.key, campaign.genes), source=upload.name)
        except InputError as error:
            raise InputError(str(error).replace(str(uploads / upload.key), upload.name)) from None
        terms = upload.model_dump(include={"correct", "imports"})
        return campaign.tell(results, dry_run=dry_run, by=upload.by or _ANYONE, **terms)

    @router.post("/preview")
    def preview(
        file: UploadFile,
        correct: Text = "",
        by: Text = "",
        imports: Annotated[bool, Form()] = False,
    ) -> str:
        content, name = file.file.read(), file.filename or "The file"
        suffix = re.search(r"\.[A-Za-z]{1,8}$", name)
        key = sha256(content).hexdigest() + (suffix[0] if suffix else "")
        for old in sorted(uploads.iterdir(), key=lambda p: p.stat().st_mtime)[:-_KEPT_UPLOADS]:
            old.unlink(missing_ok=True)
        write_atomically(uploads / key, content)
        upload = Upload(key=key, name=name, correct=correct, by=by, imports=imports)
        return views.page("receipt", {"receipt": told(upload, True), "upload": upload})

    @router.post("/record")
    def record(upload: Annotated[Upload, Form()]) -> str:
        return views.page("receipt", {"receipt": told(upload, False)})

    @router.post("/close")
    def close(
        outcome: Annotated[Closure, Form()], ids: Annotated[list[str] | None, Form()] = None
    ) -> str:
        if not ids:
            raise InputError("Tick at least one well first.")
        return views.page("receipt", {"receipt": campaign.tell(dict.fromkeys(ids, outcome))})

    @router.post("/retract")
    def retract(ids: Text, reason: Text, by: Text = "") -> str:
        names = [name.strip() for name in ids.split(",") if name.strip()]
        return views.page("receipt", {"receipt": campaign.retract(names, reason, by=by or _ANYONE)})

    @router.post("/plan")
    def plan() -> RedirectResponse:
        if not campaign.pending():  # so that a second click does not plan a second round
            campaign.ask(now=True)
        return RedirectResponse("/queue", 303)

    return router
