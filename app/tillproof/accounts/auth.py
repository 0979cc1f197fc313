"""Who is calling: the dependencies that every API route and page starts from."""

from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from tillproof.accounts import keys, viewers
from tillproof.accounts.access import Caller
from tillproof.accounts.models import Scope
from tillproof.accounts.viewers import Viewer
from tillproof.infra import logs, rate_limits
from tillproof.infra.cookies import SESSION_COOKIE
from tillproof.infra.database import shared_session
from tillproof.infra.errors import ServiceError
from tillproof.infra.pages import own_address
from tillproof.infra.settings import settings

_bearer = HTTPBearer(auto_error=False, description="An organisation's API key (`tp_…`).")


class NotSignedIn(ServiceError):
    code, status = "not_signed_in", 401


class NoOrganisation(ServiceError):
    code, status = "no_organisation", 403


class OrganisationSwitched(ServiceError):
    code, status = "organisation_switched", 409


class NotStaff(ServiceError):
    """Looks like any other address with nothing at it."""

    code, status = "not_found", 404


def _key_holder(
    request: Request, credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Caller:
    rate = f"{settings().api_requests_per_minute}/minute"
    try:
        if credentials is None:
            raise keys.InvalidApiKey(
                "Send your API key in the header `Authorization: Bearer tp_…`."
            )
        caller = keys.authenticate(credentials.credentials)
    except keys.InvalidApiKey:
        rate_limits.spend("requests without a valid key", rate_limits.address_of(request), rate)
        raise
    rate_limits.spend("API requests", str(caller.organisation_id), rate)
    return caller


def identify(request: Request) -> Viewer | None:
    """Look the browser's session up, once a request. Every page is rendered with the result."""
    if not hasattr(request.state, "viewer"):
        request.state.viewer = None
        if token := request.cookies.get(SESSION_COOKIE):
            with shared_session() as session:
                request.state.viewer = viewers.find(session, token)
    viewer: Viewer | None = request.state.viewer
    return viewer


def identify_within_rate(request: Request) -> None:
    """Pages have the API's rate, for each person or else for each network."""
    viewer = identify(request)
    who = str(viewer.user_id) if viewer else rate_limits.address_of(request)
    rate_limits.spend("requests for pages", who, f"{settings().api_requests_per_minute}/minute")


def sign_in_path(request: Request) -> str:
    """The sign-in page, set to lead back to the page that was asked for."""
    back = request.method == "GET"
    return f"/sign-in?{urlencode({'next': own_address(request)})}" if back else "/sign-in"


async def _signed_in(viewer: Annotated[Viewer | None, Depends(identify)]) -> Viewer:
    if viewer is None:
        raise NotSignedIn("Sign in to see this page.")
    return viewer


Visitor = Annotated[Viewer | None, Depends(identify)]
SignedIn = Annotated[Viewer, Depends(_signed_in)]


async def _member(request: Request, viewer: SignedIn) -> Caller:
    if viewer.caller is None:
        raise NoOrganisation("Create or join an organisation first.")
    if request.method == "POST":
        meant_for = (await request.form()).get("organisation")
        if meant_for and meant_for != str(viewer.caller.organisation_id):
            raise OrganisationSwitched(
                "That form was for another organisation than the one that you are now in, so "
                "nothing was changed. Switch back, and send it again."
            )
    return viewer.caller


async def _staff(viewer: SignedIn) -> Viewer:
    if not viewer.is_staff:
        raise NotStaff("There is nothing at this address.")
    return viewer


def _needing(scope: Scope, source: Any) -> Any:
    async def permitted(caller: Annotated[Caller, Depends(source)]) -> Caller:
        logs.note(organisation_id=caller.organisation_id)
        return caller.require(scope)

    return Depends(permitted)


# For the API, which takes only keys.
KeyToRead = Annotated[Caller, _needing(Scope.READ, _key_holder)]
KeyToRun = Annotated[Caller, _needing(Scope.RUN, _key_holder)]
KeyToConfigure = Annotated[Caller, _needing(Scope.CONFIGURE, _key_holder)]
KeyToAdminister = Annotated[Caller, _needing(Scope.ADMINISTER, _key_holder)]

# For pages, which take only browser sessions.
MayRead = Annotated[Caller, _needing(Scope.READ, _member)]
MayRun = Annotated[Caller, _needing(Scope.RUN, _member)]
MayConfigure = Annotated[Caller, _needing(Scope.CONFIGURE, _member)]
MayAdminister = Annotated[Caller, _needing(Scope.ADMINISTER, _member)]
Staff = Annotated[Viewer, Depends(_staff)]
