"""What a share link opens. These pages are public: the token is the only credential."""

from typing import Any
from uuid import UUID

from fastapi import APIRouter, Depends, Request, Response

from tillproof.infra import rate_limits
from tillproof.infra.forms import Submitted
from tillproof.infra.pages import render
from tillproof.reports import exporter, sharing
from tillproof.reports.schemas import Format
from tillproof.reports.writers.html import context_of

VISITS, VISIT_RATE = "visits to shared reports from your network", "120/minute"
_DOWNLOADS, _DOWNLOAD_RATE = "downloads of shared reports from your network", "12/minute"
_FORMATS = (Format.PDF, Format.CSV)
_HEADERS = {"X-Robots-Tag": "noindex, nofollow", "Referrer-Policy": "no-referrer"}


def _count_visit(request: Request) -> None:
    rate_limits.spend(VISITS, rate_limits.address_of(request), VISIT_RATE)


router = APIRouter(prefix="/shared/{share_token}", dependencies=[Depends(_count_visit)])


@router.get("")
def shared_run(request: Request, share_token: str) -> Response:
    if not (report := sharing.report_behind(share_token)):
        return _nothing_here(request)
    return _page(request, "run", home=f"/shared/{share_token}", **context_of(report))


@router.get("/attempts/{attempt_id}")
def shared_attempt(request: Request, share_token: str, attempt_id: UUID) -> Response:
    report = sharing.report_behind(share_token)
    if not (report and (row := report.row_with(attempt_id))):
        return _nothing_here(request)
    (attempt,) = report.evidence(it for it in row.attempts if it.id == attempt_id)
    home = f"/shared/{share_token}"
    return _page(request, "attempt", home=home, row=row, attempt=attempt, **context_of(report))


@router.get("/export")
def shared_export(request: Request, share_token: str, form: Submitted) -> Response:
    kind = form.text("format")
    if kind not in _FORMATS or not (report := sharing.report_behind(share_token)):
        return _nothing_here(request)
    rate_limits.spend(_DOWNLOADS, rate_limits.address_of(request), _DOWNLOAD_RATE)
    return _unlisted(exporter.download(report, Format(kind)))


def _nothing_here(request: Request) -> Response:
    return _page(request, "missing", status=404)


def _page(request: Request, name: str, **context: Any) -> Response:
    return _unlisted(render(request, f"reports/shared/{name}.html", **context))


def _unlisted(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
