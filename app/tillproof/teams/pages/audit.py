from fastapi import APIRouter, Request, Response

from tillproof.accounts.auth import MayAdminister
from tillproof.infra.forms import Submitted
from tillproof.infra.pages import render
from tillproof.teams import audit_log, audit_wording
from tillproof.teams.schemas import AuditQuery

router = APIRouter()
_FILTERS = ("action", "actor", "subject", "since", "until")


@router.get("/settings/audit")
def audit_page(request: Request, caller: MayAdminister, form: Submitted) -> Response:
    page = None
    with form, caller.session() as session:
        page = audit_log.entries(session, form.parse(AuditQuery))
    with caller.session() as session:
        kinds, actors = audit_log.kinds(session), audit_log.actors(session)
    # A filter from the URL stays in its list even if nothing matches it.
    kinds = sorted({*kinds, form.text("action")} - {""})
    actors = sorted({*actors, form.text("actor")} - {""})
    return render(
        request,
        "teams/audit.html",
        status=form.status,
        form=form,
        page=page,
        filters={name: form.text(name) for name in _FILTERS if form.text(name)},
        kinds=[(kind, audit_wording.as_label(kind)) for kind in kinds],
        actors=[(actor, actor) for actor in actors],
        wording=audit_wording,
    )
