"""Signing the browser of a request in and out, for the pages of any feature."""

from uuid import UUID

from sqlalchemy.orm import Session
from starlette.requests import Request
from starlette.responses import Response

from tillproof.accounts import sessions
from tillproof.accounts.auth import NotSignedIn, identify
from tillproof.infra.cookies import SESSION_COOKIE, set_cookie
from tillproof.infra.database import shared_session
from tillproof.infra.pages import redirect

HOME = "/overview"


def sign_in(
    request: Request,
    user_id: UUID,
    *,
    organisation_id: UUID | None = None,
    notice: str | None = None,
) -> Response:
    """Open a fresh session, and redirect. Call it once your own transaction has committed."""
    with shared_session() as session:
        return enter(session, request, user_id, organisation_id=organisation_id, notice=notice)


def enter(
    session: Session,
    request: Request,
    user_id: UUID,
    *,
    organisation_id: UUID | None = None,
    to: str = HOME,
    notice: str | None = None,
) -> Response:
    """`sign_in`, within the transaction that proved who this is."""
    token = sessions.start(
        session,
        user_id,
        organisation_id=organisation_id,
        user_agent=request.headers.get("User-Agent", ""),
        address=request.client.host if request.client else "",
    )
    if earlier := request.cookies.get(SESSION_COOKIE):
        sessions.end(session, earlier)
    response = redirect(to, notice)
    set_cookie(response, SESSION_COOKIE, token, lifetime=sessions.LIFETIME)
    return response


def switch_to(request: Request, organisation_id: UUID) -> None:
    """Move the signed-in person to one of their organisations. Their joining must be committed."""
    if (viewer := identify(request)) is None:
        raise NotSignedIn("Sign in to choose an organisation.")
    with shared_session() as session:
        sessions.switch(session, viewer, organisation_id)


def sign_out(request: Request) -> Response:
    response = redirect("/", "You are signed out.")
    if token := request.cookies.get(SESSION_COOKIE):
        with shared_session() as session:
            sessions.end(session, token)
        response.delete_cookie(SESSION_COOKIE)
    return response
