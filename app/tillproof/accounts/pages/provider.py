from typing import Annotated

from fastapi import APIRouter, Cookie, Depends, HTTPException, Request, Response

from tillproof.accounts import browser, identities, oidc
from tillproof.accounts.pages.entrance import COUNTED, show
from tillproof.infra.cookies import set_cookie
from tillproof.infra.database import shared_session
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import own_path, redirect

_COOKIE = "tillproof_oidc"


def _require_provider() -> None:
    if not oidc.is_offered():
        raise HTTPException(404)


router = APIRouter(dependencies=[Depends(_require_provider), *COUNTED])


@router.get("/sign-in/oidc")
def go_to_provider(request: Request, form: Submitted) -> Response:
    with form:
        trip = oidc.Trip(to=own_path(form.text("next"), otherwise=browser.HOME))
        response = redirect(oidc.start(trip))
        set_cookie(response, _COOKIE, trip.sealed(), lifetime=oidc.TRIP_LIFETIME)
        return response
    return show(request, "sign_in", form)


@router.get(oidc.CALLBACK_PATH)
def return_from_provider(
    request: Request,
    sealed: Annotated[str, Cookie(alias=_COOKIE)] = "",
    state: str = "",
    code: str = "",
) -> Response:
    with Form() as form:
        if not code:
            raise oidc.ProviderRefused
        trip = oidc.Trip.resumed(sealed, state=state)
        with Form({"next": trip.to}) as form:
            vouched = oidc.finish(trip, code=code)
            with shared_session() as session:
                user_id = identities.person_for(session, vouched)
                response = browser.enter(session, request, user_id, to=trip.to)
            response.delete_cookie(_COOKIE)
            return response
    return show(request, "sign_in", form)
