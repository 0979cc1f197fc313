from uuid import UUID

from fastapi import APIRouter, Request, Response

from tillproof.accounts import browser, identities, resets, sessions
from tillproof.accounts.auth import SignedIn
from tillproof.accounts.models import User
from tillproof.accounts.pages.entrance import COUNTED, show
from tillproof.accounts.viewers import Viewer
from tillproof.infra.database import shared_session
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect

router = APIRouter(prefix="/account")


@router.get("")
def account_page(request: Request, viewer: SignedIn) -> Response:
    return _account(request, viewer, Form())


@router.post("/password", dependencies=COUNTED)
def change_password(request: Request, viewer: SignedIn, form: Submitted) -> Response:
    with form, shared_session() as session:
        resets.change(session, viewer, form.parse(resets.PasswordChange))
        # A fresh session here too, since a thief may hold a copy of this one's cookie.
        return browser.enter(
            session,
            request,
            viewer.user_id,
            organisation_id=viewer.organisation.id if viewer.organisation else None,
            to="/account",
            notice="Your new password is set, and every other browser is signed out.",
        )
    return _account(request, viewer, form)


@router.post("/sessions/revoke-others")
def revoke_other_sessions(viewer: SignedIn) -> Response:
    with shared_session() as session:
        sessions.revoke_all(session, viewer.user_id, but=viewer.session_id)
    return redirect("/account", "Every other browser is signed out.")


@router.post("/sessions/{session_id}/revoke")
def revoke_session(request: Request, viewer: SignedIn, session_id: UUID) -> Response:
    if session_id == viewer.session_id:
        return browser.sign_out(request)
    with shared_session() as session:
        sessions.revoke(session, viewer.user_id, session_id)
    return redirect("/account", "That browser is signed out.")


@router.post("/identities/{identity_id}/unlink")
def unlink_identity(viewer: SignedIn, identity_id: UUID) -> Response:
    with shared_session() as session:
        identities.unlink(session, viewer.user_id, identity_id)
    return redirect("/account", "That identity is no longer linked.")


def _account(request: Request, viewer: Viewer, form: Form) -> Response:
    with shared_session() as session:
        has_password = session.get_one(User, viewer.user_id).password_hash is not None
        opened = sessions.of(session, viewer.user_id)
        linked = identities.of(session, viewer.user_id)
    return show(
        request,
        "account",
        form,
        has_password=has_password,
        sessions=sorted(opened, key=lambda it: it.id != viewer.session_id),
        browser_named_by=sessions.browser_named_by,
        identities=linked,
    )
