"""Every failure becomes an RFC 9457 problem for programs, or an error page for people."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from tillproof.accounts.auth import NoOrganisation, NotSignedIn, identify, sign_in_path
from tillproof.core.documents import Mistake, mistake_from
from tillproof.infra import logs
from tillproof.infra.errors import InvalidInput, ServiceError
from tillproof.infra.pages import redirect, render
from tillproof.monitoring import api as monitoring_api

MEDIA_TYPE = "application/problem+json"
_MAX_MISTAKES = 20
_MAX_CHARACTERS = 400
_UNREADABLE = Mistake("body", "Not JSON that can be read; check its encoding, depth and numbers")

log = logging.getLogger(__name__)


class Problem(BaseModel):
    """An error, as RFC 9457 has it. `code` is stable; `detail` is for people."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str
    errors: list[Mistake] = []


def install_handlers(app: FastAPI) -> None:
    for kind in (
        ServiceError,
        RequestValidationError,
        HTTPException,
        ClientDisconnect,
        OperationalError,
        PoolTimeout,
    ):
        app.add_exception_handler(kind, _handle)
    app.add_exception_handler(Exception, _handle)


def _expected(request: Request, error: ServiceError) -> Response:
    match error:
        case InvalidInput():
            return _invalid(request, error.mistakes)
        case NotSignedIn():
            return redirect(sign_in_path(request))
        case NoOrganisation():
            return redirect("/organisations/new")
    return _problem(request, error.status, error.code, str(error), error.headers)


def _handle(request: Request, error: Exception) -> Response:
    match error:
        case ServiceError():
            return _expected(request, error)
        case RequestValidationError():
            if any(found["loc"][0] == "path" for found in error.errors()):
                return _problem(request, 404, "not_found", "There is nothing at this address.")
            return _invalid(request, [_mistake(found) for found in error.errors()])
        case HTTPException(status_code=400, __cause__=ValueError() | RecursionError()):
            # FastAPI reports only syntax errors as a mistake in the body.
            return _invalid(request, [_UNREADABLE])
        case ClientDisconnect():
            return _problem(request, 400, "bad_request", "The request ended before its body did.")
        case HTTPException():
            code = {404: "not_found", 405: "method_not_allowed", 413: "body_too_large"}
            status = error.status_code
            detail = "There is nothing at this address." if status == 404 else error.detail
            return _problem(request, status, code.get(status, "bad_request"), detail, error.headers)
        case OperationalError() | PoolTimeout():
            log.warning("The database is not available: %s", error)
            detail = "The database is not available. Try again in a moment."
            return _problem(request, 503, "unavailable", detail, {"Retry-After": "2"})
    detail = f"Tillproof failed, and has logged why under request {logs.request_id()}."
    return _problem(request, 500, "internal_error", detail)


def _mistake(found: Mapping[str, Any]) -> Mistake:
    where, *path = found["loc"]
    if found["type"] == "json_invalid":
        return Mistake("body", f"Not valid JSON: {found['ctx']['error']} at character {path[0]}")
    if where == "body" and not path and found["type"] != "value_error":
        return Mistake("body", "Send a JSON object, with Content-Type: application/json")
    return mistake_from({**found, "loc": path})


def _invalid(request: Request, mistakes: Sequence[Mistake]) -> Response:
    shown = [
        replace(it, field=_shortened(it.field or "body"), message=_shortened(it.message))
        for it in mistakes[:_MAX_MISTAKES]
    ]
    return _problem(request, 422, InvalidInput.code, "; ".join(map(str, shown)), mistakes=shown)


def _shortened(text: str) -> str:
    """A mistake may quote its input. The advice comes after that, so the middle is what goes."""
    half = _MAX_CHARACTERS // 2
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:half]}…{text[-half:]}"


def _problem(
    request: Request,
    status: int,
    code: str,
    detail: str,
    headers: Mapping[str, str] | None = None,
    mistakes: Sequence[Mistake] = (),
) -> Response:
    title = HTTPStatus(status).phrase
    if not request.url.path.startswith(("/api/v1", *monitoring_api.PATHS)):
        if status < 500:
            # An address that matches no page has not been through this yet.
            identify(request)
        page = render(request, "error.html", status=status, title=title, code=code, detail=detail)
        page.headers.update(headers or {})
        return page
    body = {"type": "about:blank", "title": title, "status": status, "code": code, "detail": detail}
    errors = {"errors": [asdict(mistake) for mistake in mistakes]} if mistakes else {}
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    # Escaped to ASCII, since a field's name may hold half a character.
    content = json.dumps(body | errors)
    return Response(content, status, {**(headers or {}), **challenge}, media_type=MEDIA_TYPE)
