from fastapi import APIRouter, Request, Response

from tillproof.accounts import browser, emails, resets
from tillproof.accounts.pages.entrance import COUNTED, show
from tillproof.infra.database import shared_session
from tillproof.infra.forms import Submitted

router = APIRouter()


@router.get("/forgot-password")
def forgotten_page(request: Request, form: Submitted) -> Response:
    return show(request, "forgotten", form)


@router.post("/forgot-password", dependencies=COUNTED)
def ask_for_reset(request: Request, form: Submitted) -> Response:
    with form, shared_session() as session:
        email = emails.as_stored(session, form.parse(resets.Forgotten).email)
        return show(request, "reset_sent", form, email=email, held=not resets.ask(session, email))
    return show(request, "forgotten", form)


@router.get("/reset-password")
def reset_page(request: Request, form: Submitted) -> Response:
    with form, shared_session() as session:
        email = resets.holder_of(session, form.text("token")).email
        return show(request, "reset", form, email=email)
    return show(request, "forgotten", form)


@router.post("/reset-password", dependencies=COUNTED)
def reset_password(request: Request, form: Submitted) -> Response:
    with form, shared_session() as session:
        user = resets.reset(session, form.text("token"), form.parse(resets.NewPassword))
        notice = "Your new password is set, and every other browser is signed out."
        return browser.enter(session, request, user.id, notice=notice)
    return reset_page(request, form)
