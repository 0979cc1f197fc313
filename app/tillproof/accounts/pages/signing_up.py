from typing import Annotated
from uuid import uuid4

from fastapi import APIRouter, Cookie, Request, Response

from tillproof.accounts import browser, sign_up
from tillproof.accounts.auth import Visitor
from tillproof.accounts.pages.entrance import COUNTED, show
from tillproof.billing.plans import FREE_PLAN
from tillproof.infra.cookies import set_cookie
from tillproof.infra.database import shared_session, tenant_session
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect
from tillproof.infra.secrets import new_token

router = APIRouter(prefix="/sign-up")

_COOKIE = "tillproof_sign_up"
BrowserSecret = Annotated[str, Cookie(alias=_COOKIE)]


@router.get("")
def sign_up_page(request: Request, viewer: Visitor, form: Submitted) -> Response:
    return redirect(browser.HOME) if viewer else show(request, "sign_up", form)


@router.post("", dependencies=COUNTED)
def begin_sign_up(request: Request, form: Submitted) -> Response:
    with form, shared_session() as session:
        secret = new_token()
        mailed = sign_up.begin(session, form.parse(sign_up.SignUp), browser=secret)
        return _to_the_mailbox(secret, mailed=mailed)
    return show(request, "sign_up", form)


@router.get("/sent")
def sign_up_sent(request: Request, secret: BrowserSecret = "", held: str = "") -> Response:
    with shared_session() as session:
        pending = sign_up.begun_by(session, secret)
    if pending is None:
        return redirect("/sign-in")
    return show(request, "sign_up_sent", Form(), email=pending.email, held=bool(held))


@router.post("/resend", dependencies=COUNTED)
def resend_sign_up(secret: BrowserSecret = "") -> Response:
    with shared_session() as session:
        if (pending := sign_up.begun_by(session, secret)) is None:
            return redirect("/sign-in")
        mailed = sign_up.resend(session, pending, browser=secret)
    return _to_the_mailbox(secret, mailed=mailed, notice="We have sent another mail.")


@router.get("/confirm")
def confirm_page(
    request: Request, viewer: Visitor, form: Submitted, secret: BrowserSecret = ""
) -> Response:
    """Only shows the button that confirms, since mail scanners open links too."""
    with form, shared_session() as session:
        claim = sign_up.claim(session, form.text("token"), browser=secret)
        return show(request, "confirm", form, claim=claim)
    if viewer:
        return redirect(browser.HOME, f"That link is spent. You are signed in as {viewer.email}.")
    return show(request, "sign_in", form)


@router.post("/confirm", dependencies=COUNTED)
def confirm_sign_up(
    request: Request, viewer: Visitor, form: Submitted, secret: BrowserSecret = ""
) -> Response:
    with form:
        with shared_session() as session:
            claim = sign_up.claim(session, form.text("token"), browser=secret)
        new_id = uuid4()
        with tenant_session(new_id, actor=claim.pending.email) as session:
            user = sign_up.confirm(session, claim, password=form.text("password"), plan=FREE_PLAN)
            notice = "Your address is confirmed. Welcome to Tillproof."
            return browser.enter(session, request, user.id, organisation_id=new_id, notice=notice)
    return confirm_page(request, viewer, form, secret)


def _to_the_mailbox(secret: str, *, mailed: bool, notice: str | None = None) -> Response:
    response = redirect("/sign-up/sent", notice) if mailed else redirect("/sign-up/sent?held=1")
    set_cookie(response, _COOKIE, secret, lifetime=sign_up.LIFETIME)
    return response
