"""Who is calling: the dependencies that every API route and page starts from."""

from typing import Annotated
from uuid import UUID

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from tillproof.accounts import service, sign_in
from tillproof.accounts.sign_in import Viewer
from tillproof.infra.database import shared_session, tenant_session
from tillproof.infra.errors import ServiceError
from tillproof.infra.secrets import organisation_named_by

SESSION_COOKIE = "tillproof_session"
_bearer = HTTPBearer(auto_error=False, description="An organisation's API key (`tp_…`).")


class InvalidApiKey(ServiceError):
    code, status = "invalid_api_key", 401


class NotSignedIn(ServiceError):
    code, status = "not_signed_in", 401


def _organisation_of_key(
    credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
) -> UUID:
    if credentials is None:
        raise InvalidApiKey("Send your API key in the header `Authorization: Bearer tp_…`.")
    key = credentials.credentials
    if organisation_id := organisation_named_by(key, service.API_KEY_PREFIX):
        with tenant_session(organisation_id) as session:
            if service.is_api_key(session, key):
                return organisation_id
    raise InvalidApiKey("This API key is not known here. Check the key and the server's URL.")


def find_viewer(request: Request) -> Viewer | None:
    if not (token := request.cookies.get(SESSION_COOKIE)):
        return None
    with shared_session() as session:
        found = sign_in.find_session(session, token)
    if found is None:
        return None
    with tenant_session(found.opens_organisation_id) as session:
        return sign_in.viewer(session, found.user_id)


def _signed_in_viewer(request: Request) -> Viewer:
    if (viewer := find_viewer(request)) is None:
        raise NotSignedIn("Open your sign-in link to see this page.")
    request.state.viewer = viewer
    return viewer


Tenant = Annotated[UUID, Depends(_organisation_of_key)]
SignedIn = Annotated[Viewer, Depends(_signed_in_viewer)]
