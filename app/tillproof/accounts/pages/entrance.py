"""What the pages before sign-in have in common."""

from typing import Any

from fastapi import Depends, Request, Response

from tillproof.accounts import oidc, passwords, throttles
from tillproof.infra import mail
from tillproof.infra.forms import Form
from tillproof.infra.pages import render
from tillproof.infra.settings import settings

COUNTED = [Depends(throttles.spend_try)]
"""The dependencies of a route that checks a secret, sends mail or calls the provider."""


def show(request: Request, name: str, form: Form, **context: Any) -> Response:
    return render(
        request,
        f"accounts/{name}.html",
        status=form.status,
        form=form,
        shortest_password=passwords.SHORTEST,
        provider=settings().oidc_name if oidc.is_offered() else None,
        mail_is_printed=mail.is_printed(),
        **context,
    )
