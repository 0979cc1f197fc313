from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from sqlalchemy.orm import Session

from tillproof.accounts import organisations
from tillproof.accounts.access import Caller
from tillproof.accounts.auth import MayAdminister, MayRead
from tillproof.accounts.models import Organisation, Scope
from tillproof.admin import log
from tillproof.billing import plans
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.privacy import deletion, export, retention
from tillproof.privacy.schemas import NewRetention
from tillproof.teams import members, organisation
from tillproof.teams.schemas import NewName

_ORGANISATION = "/settings/organisation"
router = APIRouter(prefix=_ORGANISATION)


@router.get("")
def organisation_page(request: Request, caller: MayRead) -> Response:
    return _settings(request, caller)


@router.post("/name")
def rename(request: Request, caller: MayAdminister, form: Submitted) -> Response:
    with form, caller.session() as session:
        organisation.rename(session, caller, form.parse(NewName))
        return redirect(_ORGANISATION, "The name is saved.")
    return _settings(request, caller, form)


@router.post("/retention")
def choose_retention(request: Request, caller: MayAdminister, form: Submitted) -> Response:
    with form, caller.session() as session:
        organisation.lock_for(session, caller, Scope.ADMINISTER)
        try:
            retention.choose(session, form.parse(NewRetention))
        except retention.WouldDeleteRuns as warning:
            return render(request, "privacy/shorten.html", runs=warning.runs, days=warning.days)
        return redirect(_ORGANISATION, "The period is saved.")
    return _settings(request, caller, period_form=form)


@router.post("/export")
def download_export(caller: MayAdminister) -> Response:
    with caller.session() as session:
        begun = export.begin(session)
    return StreamingResponse(begun.chunks(), headers=begun.headers, media_type=export.MEDIA_TYPE)


@router.get("/delete")
def deletion_page(request: Request, caller: MayAdminister) -> Response:
    return _deletion(request, caller, Form())


@router.post("/delete")
def delete_organisation(request: Request, caller: MayAdminister, form: Submitted) -> Response:
    def tell_staff(session: Session, deleted: Organisation) -> None:
        log.record(session, caller.name, "organisation.deleted", deleted.name, id=deleted.id)

    with form:
        deletion.delete_organisation(
            caller, typed_name=form.text("confirmation"), witness=tell_staff
        )
        return redirect("/overview", "The organisation has been deleted, with all of its data.")
    return _deletion(request, caller, form)


def _settings(
    request: Request, caller: Caller, form: Form | None = None, period_form: Form | None = None
) -> Response:
    with caller.session() as session:
        own = organisations.current(session)
        kept = retention.current(session)
        status = (form or period_form or Form()).status
        return render(
            request,
            "privacy/organisation.html",
            status=status,
            form=form or Form({"name": own.name}),
            period_form=period_form or Form({"days": str((kept.shortening or kept).days)}),
            kept=kept,
            organisation=own,
            plan=plans.terms(session).plan,
            owners=members.owners(session),
        )


def _deletion(request: Request, caller: Caller, form: Form) -> Response:
    with caller.session() as session:
        people = len(members.everyone(session))
    return render(request, "privacy/delete.html", status=form.status, form=form, people=people)
