"""The service as a whole: its health, and what has been changed."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from tillproof.accounts.auth import Staff
from tillproof.admin import health, log
from tillproof.infra.database import shared_session
from tillproof.infra.pages import redirect, render
from tillproof.infra.paging import Paging

router = APIRouter()


@router.get("")
def admin_home(_: Staff) -> Response:
    return redirect("/admin/organisations")


@router.get("/health")
def health_page(request: Request, _: Staff) -> Response:
    return render(request, "admin/health.html", health=health.check())


@router.get("/log")
def log_page(request: Request, _: Staff, paging: Annotated[Paging, Query()]) -> Response:
    with shared_session() as session:
        entries, cursor = log.entries(session, paging)
    return render(request, "admin/log.html", entries=entries, cursor=cursor)
