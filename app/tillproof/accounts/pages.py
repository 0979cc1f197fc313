from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from tillproof.accounts import sign_in
from tillproof.accounts.auth import SESSION_COOKIE, NotSignedIn, find_viewer
from tillproof.infra.database import shared_session
from tillproof.infra.settings import settings

router = APIRouter(include_in_schema=False)


@router.get("/sign-in")
def open_link(request: Request, token: str = "") -> Response:
    with shared_session() as session:
        session_token = sign_in.redeem_link(session, token)
    response = RedirectResponse("/runs", status_code=303)
    if session_token:
        response.set_cookie(
            SESSION_COOKIE,
            session_token,
            max_age=int(sign_in.SESSION_LIFETIME.total_seconds()),
            httponly=True,
            secure=settings().public_url.startswith("https:"),
            samesite="lax",
        )
    elif find_viewer(request) is None:
        raise NotSignedIn("This sign-in link has been used already, or has expired.")
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    response = RedirectResponse("/", status_code=303)
    # Another site's form comes without the cookie, and so changes nothing.
    if token := request.cookies.get(SESSION_COOKIE):
        with shared_session() as session:
            sign_in.end_session(session, token)
        response.delete_cookie(SESSION_COOKIE)
    return response
