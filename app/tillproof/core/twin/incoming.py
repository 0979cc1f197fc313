"""A request, decoded once and made safe to store."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime

from tillproof.core.twin.calls import Request
from tillproof.core.twin.forms import Form, looks_like_json, read_form, read_json, storable
from tillproof.core.twin.versions import CURRENT_VERSION, named_version


@dataclass(frozen=True, kw_only=True)
class Incoming:
    id: str
    at: datetime
    method: str
    path: str
    form: Form
    key: str | None
    """The idempotency key as sent. Stripe heeds it on a POST only."""
    named_version: str | None

    @classmethod
    def read(cls, request: Request, now: datetime) -> "Incoming":
        path = storable(request.path)
        return cls(
            id=storable(request.id),
            at=now,
            method=storable(request.method).upper(),
            path=path,
            form=_form(request, takes_json=path.startswith("/desk/")),
            key=storable(request.idempotency_key) if request.idempotency_key else None,
            named_version=named_version(request.stripe_version),
        )

    @property
    def version(self) -> str:
        return self.named_version or CURRENT_VERSION

    @property
    def is_read(self) -> bool:
        return self.method in ("GET", "HEAD")

    @property
    def is_for_desk(self) -> bool:
        return self.path.startswith("/desk/")

    @property
    def heeded_key(self) -> str | None:
        return self.key if self.method == "POST" else None

    @property
    def fingerprint(self) -> str:
        """Equal for calls that differ only in the order or encoding of their parameters."""
        call = [self.method, self.path, self.form.params, self.form.problem is None]
        return hashlib.blake2b(
            json.dumps(call, sort_keys=True).encode(), digest_size=12
        ).hexdigest()


def _form(request: Request, *, takes_json: bool) -> Form:
    """The bytes decide how a body is read, since hand-written clients often mislabel them."""
    if not looks_like_json(request.body):
        form = read_form(request.query, request.body)
        if request.content_type.lower().startswith("multipart/") and request.body[:2] == b"--":
            form = Form()
            form.note("Invalid request: send the body form-encoded, not as multipart.")
        return form
    form, document = read_form(request.query), read_json(request.body)
    form.params |= document.params
    if takes_json:
        form.problem = form.problem or document.problem
    elif request.method.upper() == "POST" or document.params or document.problem:
        # Some clients send an empty object with every GET and DELETE, which asks for nothing.
        form.note(
            "Invalid request: the body is JSON. "
            "Check that your POST content type is application/x-www-form-urlencoded."
        )
    return form
