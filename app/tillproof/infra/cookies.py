"""Cookies, all set with the same protections."""

from datetime import timedelta

from starlette.responses import Response

from tillproof.infra.settings import settings

SESSION_COOKIE = "tillproof_session"


def set_cookie(
    response: Response, name: str, value: str, *, lifetime: timedelta | None = None
) -> None:
    response.set_cookie(
        name,
        value,
        max_age=int(lifetime.total_seconds()) if lifetime else None,
        httponly=True,
        secure=settings().public_url.startswith("https:"),
        samesite="lax",
    )
