from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query, Response

from tillproof.accounts.auth import KeyToRead
from tillproof.infra.fields import Input
from tillproof.reports import exporter, report
from tillproof.reports.exporter import Format

router = APIRouter(tags=["Exports"])
_FILES: dict[str, Any] = {
    "content": {it.media_type: {"schema": {"format": "binary"}} for it in exporter.WRITERS.values()}
}


class ExportQuery(Input):
    format: Format = Format.JSON


@router.get("/runs/{run_id}/export", response_class=Response, responses={200: _FILES})
def export_run(caller: KeyToRead, run_id: UUID, query: Annotated[ExportQuery, Query()]) -> Response:
    """A finished run as a file. 409 `run_not_finished` while it is still under way."""
    with caller.session() as session:
        reading = report.read(session, run_id)
    return exporter.download(reading, query.format)
