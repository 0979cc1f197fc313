from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query, Response

from tillproof.accounts.auth import KeyToConfigure, KeyToRead
from tillproof.infra.paging import Page, Paging
from tillproof.reports import exporter, sharing
from tillproof.reports.schemas import ExportQuery, MadeShareLink, NewShareLink, ShareLinkOut

router = APIRouter(prefix="/runs/{run_id}", tags=["Exports and share links"])
_FILES: dict[str, Any] = {
    "content": {it.media_type: {"schema": {"format": "binary"}} for it in exporter.WRITERS.values()}
}


@router.get("/export", response_class=Response, responses={200: _FILES})
def export_run(caller: KeyToRead, run_id: UUID, query: Annotated[ExportQuery, Query()]) -> Response:
    """A finished run as a file. 409 `run_not_finished` while it is still under way."""
    return exporter.export(caller, run_id, query.format)


@router.post("/share-links", status_code=201)
def create_share_link(
    caller: KeyToConfigure, run_id: UUID, new: NewShareLink | None = None
) -> MadeShareLink:
    """A link that shows a finished run to anyone who has it. Its `url` is given only now."""
    with caller.session() as session:
        return sharing.create(session, run_id, new or NewShareLink())


@router.get("/share-links")
def list_share_links(
    caller: KeyToRead, run_id: UUID, paging: Annotated[Paging, Query()]
) -> Page[ShareLinkOut]:
    """A run's links, newest first, with those that are revoked or have expired."""
    with caller.session() as session:
        return sharing.listed(session, run_id, paging)


@router.delete("/share-links/{share_link_id}", status_code=204)
def revoke_share_link(caller: KeyToRead, run_id: UUID, share_link_id: UUID) -> None:
    """End a link at once. Needs the `configure` scope, and works during a suspension."""
    with caller.session() as session:
        sharing.revoke(session, caller, run_id, share_link_id)
