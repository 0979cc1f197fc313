from uuid import UUID, uuid4

from fastapi import APIRouter, Request, Response

from tillproof.accounts import browser, service, sessions
from tillproof.accounts.auth import SignedIn
from tillproof.accounts.pages.entrance import show
from tillproof.billing.plans import FREE_PLAN
from tillproof.infra.database import tenant_session
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import own_path, redirect

router = APIRouter(prefix="/organisations")


@router.get("/new")
def new_organisation_page(request: Request, viewer: SignedIn) -> Response:
    return show(request, "new_organisation", Form())


@router.post("/new")
def found_organisation(request: Request, viewer: SignedIn, form: Submitted) -> Response:
    new_id = uuid4()
    with form, tenant_session(new_id, actor=viewer.email) as session:
        name = form.parse(service.OwnOrganisation).name
        service.found(session, viewer.user_id, name=name, plan=FREE_PLAN)
        session.flush()
        sessions.switch(session, viewer, new_id)
        return redirect(browser.HOME, f"{name} is ready.")
    return show(request, "new_organisation", form)


@router.post("/switch")
def switch_organisation(request: Request, viewer: SignedIn, form: Submitted) -> Response:
    try:
        organisation_id = UUID(form.text("to"))
    except ValueError:
        raise sessions.NotYours("organisation") from None
    browser.switch_to(request, organisation_id)
    return redirect(own_path(form.text("next"), otherwise=browser.HOME))
