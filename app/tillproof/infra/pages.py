"""Rendering pages. Everything is escaped: agents' and users' text is only ever text."""

import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import Any
from urllib.parse import quote, unquote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse

from tillproof.core.money import format_money
from tillproof.infra import assets, csrf
from tillproof.infra.cookies import set_cookie
from tillproof.infra.forms import Form
from tillproof.infra.secrets import is_signature, signature
from tillproof.infra.settings import settings

_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; frame-ancestors 'none'; form-action 'self'"
)
_HEADERS = {
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_NOTICE_COOKIE = "tillproof_notice"
# Escaped, this many characters still fit in a cookie.
_NOTICE_CHARACTERS = 300
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]{0,2000}")


def render(
    request: Request,
    template: str,
    *,
    status: int = 200,
    forms_lead_to: Iterable[str] = (),
    **context: Any,
) -> HTMLResponse:
    """A page. `forms_lead_to` names the other sites that its forms may be redirected to."""
    shared = {
        "viewer": getattr(request.state, "viewer", None),
        "path": request.url.path,
        "address": own_address(request),
        "open_sign_up": settings().open_sign_up,
        "notice": _notice(request),
        "csrf_token": partial(csrf.token_for, request),
    }
    page = templates().get_template(template).render(shared | context)
    headers = {"Content-Security-Policy": " ".join([_POLICY, *forms_lead_to]), **_HEADERS}
    for form in context.values():
        if isinstance(form, Form):
            headers |= form.headers
    response = HTMLResponse(page.encode(errors="replace"), status_code=status, headers=headers)
    csrf.remember_visitor(request, response)
    if _NOTICE_COOKIE in request.cookies:
        response.delete_cookie(_NOTICE_COOKIE)
    return response


def redirect(url: str, notice: str | None = None) -> RedirectResponse:
    """Go to another page, which shows `notice` once."""
    response = RedirectResponse(url, status_code=303)
    if notice:
        text = quote(notice[:_NOTICE_CHARACTERS], safe="", errors="replace")
        signed = f"{signature(_NOTICE_COOKIE, text)}.{text}"
        set_cookie(response, _NOTICE_COOKIE, signed, lifetime=timedelta(minutes=1))
    return response


def own_address(request: Request) -> str:
    """The path and query that were asked for."""
    return "?".join(filter(None, [request.url.path, request.url.query]))


def own_path(wanted: str, *, otherwise: str) -> str:
    """`wanted` if it is a place on this site, so that no link of ours can lead to another."""
    return wanted if _OWN_PATH.fullmatch(wanted) else otherwise


def _notice(request: Request) -> str | None:
    claimed, _, text = request.cookies.get(_NOTICE_COOKIE, "").partition(".")
    return unquote(text) if text and is_signature(_NOTICE_COOKIE, text, claimed) else None


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(assets.TEMPLATES),
        # Or each page would ask the disk about every template that it is made of.
        auto_reload=False,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "age": _age,
        "day": _day,
        "moment": _moment,
        "money": format_money,
        "number": "{:,}".format,
        "pretty": _pretty,
    }
    return environment


def _age(moment: datetime) -> str:
    seconds = max(0, int((datetime.now(UTC) - moment).total_seconds()))
    if seconds < 120:
        return f"{seconds} s"
    return f"{seconds // 60} min" if seconds < 7200 else f"{seconds // 3600} h"


def _day(moment: datetime) -> str:
    utc = moment.astimezone(UTC)
    return f"{utc.day} {utc:%b %Y}"


def _moment(moment: datetime) -> str:
    return f"{_day(moment)}, {moment.astimezone(UTC):%H:%M} UTC"


def _pretty(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)
