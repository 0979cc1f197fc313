"""Downloading and sharing a run, for the organisation's own people."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response

from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayConfigure, MayRead
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.infra.tables import get_or_404
from tillproof.reports import exporter, sharing
from tillproof.reports.schemas import ExportQuery, MadeShareLink, NewShareLink
from tillproof.runs import results
from tillproof.runs.models import Run

router = APIRouter(prefix="/runs/{run_id}")
_FRESH_FORM = {"expires_in_days": 30}


@router.get("/export")
def export_run(caller: MayRead, run_id: UUID, query: Annotated[ExportQuery, Query()]) -> Response:
    return exporter.export(caller, run_id, query.format)


@router.get("/share")
def share_page(request: Request, caller: MayRead, run_id: UUID) -> Response:
    return _page(request, caller, run_id, Form(_FRESH_FORM))


@router.post("/share")
def create_link(request: Request, caller: MayConfigure, run_id: UUID, form: Submitted) -> Response:
    made = None
    with form, caller.session() as session:
        get_or_404(session, Run, run_id)
        made = sharing.create(session, run_id, form.parse(NewShareLink))
    # Not a redirect, which would have to keep the link somewhere on the way.
    return _page(request, caller, run_id, Form(_FRESH_FORM) if made else form, made)


@router.post("/share/{share_link_id}/revoke")
def revoke_link(caller: MayRead, run_id: UUID, share_link_id: UUID) -> Response:
    with caller.session() as session:
        sharing.revoke(session, caller, run_id, share_link_id)
    return redirect(f"/runs/{run_id}/share", "The link is revoked, and no longer works.")


def _page(
    request: Request, caller: Caller, run_id: UUID, form: Form, made: MadeShareLink | None = None
) -> Response:
    with caller.session() as session:
        return render(
            request,
            "reports/share.html",
            status=form.status,
            form=form,
            made=made,
            run=results.get_run_brief(session, run_id),
            active=sharing.active(session, run_id),
            ended=sharing.lately_ended(session, run_id),
            may_revoke=sharing.may_revoke(caller),
        )
