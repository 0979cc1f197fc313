"""The routes for load balancers and Prometheus."""

import hmac
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from sqlalchemy import text
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from tillproof.infra.database import shared_session
from tillproof.infra.errors import ServiceError
from tillproof.infra.queue import missing_processes
from tillproof.infra.secrets import digest
from tillproof.infra.settings import settings
from tillproof.monitoring.service import scrape

PATHS = ("/healthz", "/readyz", "/metrics")
_POSTGRES = "postgres"
router = APIRouter(include_in_schema=False)


class WrongMetricsToken(ServiceError):
    code, status = "wrong_metrics_token", 401


@router.api_route("/healthz", methods=["GET", "HEAD"])
def health(request: Request) -> JSONResponse:
    """200 once runs can execute; otherwise 503, with what is missing."""
    missing = _missing_here(request)
    try:
        with shared_session() as session:
            session.execute(text("SELECT FROM plans"))
    except (OperationalError, PoolTimeout):
        missing = [_POSTGRES]
    return _unless(missing + missing_processes())


@router.api_route("/readyz", methods=["GET", "HEAD"])
async def readiness(request: Request) -> JSONResponse:
    """200 while this very process can serve, whatever has become of the others."""
    return _unless(_missing_here(request))


@router.get("/metrics")
def metrics(request: Request, authorization: Annotated[str, Header()] = "") -> Response:
    if (token := settings().metrics_token) is None:
        raise HTTPException(404)
    if not hmac.compare_digest(digest(authorization), digest(f"Bearer {token.get_secret_value()}")):
        raise WrongMetricsToken("Send TILLPROOF_METRICS_TOKEN as `Authorization: Bearer …`.")
    body = scrape(request.app.state.traffic)
    return Response(body, media_type="text/plain; version=0.0.4; charset=utf-8")


def _missing_here(request: Request) -> list[str]:
    return [] if request.app.state.presence.present else [_POSTGRES]


def _unless(missing: list[str]) -> JSONResponse:
    body = {"status": "waiting", "missing": missing} if missing else {"status": "ok"}
    return JSONResponse(body, status_code=503 if missing else 200)
