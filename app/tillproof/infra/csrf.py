"""Only our own pages can send our forms.

Each form carries a signature of the browser's session, or before sign-in of a random cookie.
Another site can read neither.
"""

from starlette.requests import Request
from starlette.responses import Response

from tillproof.infra.cookies import SESSION_COOKIE, set_cookie
from tillproof.infra.errors import ServiceError
from tillproof.infra.secrets import is_signature, new_token, signature

_VISITOR_COOKIE = "tillproof_visitor"
_PURPOSE = "csrf"


class StaleForm(ServiceError):
    code, status = "stale_form", 403


def token_for(request: Request) -> str:
    if not (secret := _secret_of(request)):
        secret = request.state.new_visitor = getattr(request.state, "new_visitor", new_token())
    return signature(_PURPOSE, secret)


def remember_visitor(request: Request, response: Response) -> None:
    if secret := getattr(request.state, "new_visitor", None):
        set_cookie(response, _VISITOR_COOKIE, secret)


async def require_token(request: Request) -> None:
    if request.method in ("GET", "HEAD"):
        return
    # A site on a neighbouring host could plant a visitor's cookie, but not forge this header.
    ours = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
    secret, token = _secret_of(request), (await request.form()).get("csrf")
    if not (ours and secret and isinstance(token, str) and is_signature(_PURPOSE, secret, token)):
        raise StaleForm(
            "This form is out of date, or did not come from Tillproof, so nothing was changed. "
            "Go back, reload the page and send it again. Cookies must be allowed."
        )


def _secret_of(request: Request) -> str | None:
    return request.cookies.get(SESSION_COOKIE) or request.cookies.get(_VISITOR_COOKIE)
