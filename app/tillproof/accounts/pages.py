from fastapi import APIRouter, Request, Response

from tillproof.accounts import sign_in
from tillproof.accounts.auth import Visitor
from tillproof.infra.cookies import SESSION_COOKIE, set_cookie
from tillproof.infra.database import shared_session
from tillproof.infra.errors import ServiceError
from tillproof.infra.pages import redirect

router = APIRouter()


class LinkSpent(ServiceError):
    code, status = "link_spent", 401


@router.get("/sign-in")
def open_link(viewer: Visitor, token: str = "") -> Response:
    with shared_session() as session:
        session_token = sign_in.redeem_link(session, token)
    response = redirect("/runs")
    if session_token:
        set_cookie(response, SESSION_COOKIE, session_token, lifetime=sign_in.SESSION_LIFETIME)
    elif viewer is None:
        raise LinkSpent("This sign-in link has been used already, or has expired.")
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    response = redirect("/")
    if token := request.cookies.get(SESSION_COOKIE):
        with shared_session() as session:
            sign_in.end_session(session, token)
        response.delete_cookie(SESSION_COOKIE)
    return response
