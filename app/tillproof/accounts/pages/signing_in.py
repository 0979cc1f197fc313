from fastapi import APIRouter, Request, Response

from tillproof.accounts import browser, sign_in
from tillproof.accounts.auth import Visitor
from tillproof.accounts.pages.entrance import COUNTED, show
from tillproof.infra.database import shared_session
from tillproof.infra.forms import Submitted
from tillproof.infra.pages import own_path, redirect

router = APIRouter()


@router.get("/sign-in")
def sign_in_page(
    request: Request, viewer: Visitor, form: Submitted, token: str | None = None
) -> Response:
    to = own_path(form.text("next"), otherwise=browser.HOME if token is None else "/runs")
    if token is not None:
        with form, shared_session() as session:
            link = sign_in.redeem_link(session, token)
            if (opens := link.opens_organisation_id) is None:
                # A link for staff, who may have no organisation. "/" leads them to the console.
                to = own_path(form.text("next"), otherwise="/")
            return browser.enter(session, request, link.user_id, organisation_id=opens, to=to)
    return redirect(to) if viewer else show(request, "sign_in", form)


@router.post("/sign-in", dependencies=COUNTED)
def sign_in_with_password(request: Request, form: Submitted) -> Response:
    with form, shared_session() as session:
        user = sign_in.authenticate(session, form.parse(sign_in.EmailAndPassword))
        to = own_path(form.text("next"), otherwise=browser.HOME)
        return browser.enter(session, request, user.id, to=to)
    return show(request, "sign_in", form)


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    return browser.sign_out(request)
