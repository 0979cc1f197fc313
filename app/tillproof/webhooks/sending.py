"""One signed request to an endpoint, and what came of it."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from tillproof.infra.addresses import AddressPolicy
from tillproof.infra.errors import Misconfigured
from tillproof.infra.outbound import Failure, OutboundClient, OutboundError
from tillproof.infra.settings import settings
from tillproof.webhooks import retries, signing, urls
from tillproof.webhooks.models import SUCCESSES, Delivery, Webhook
from tillproof.webhooks.text import one_line

TIMEOUT_SECONDS = 15
_READ_BYTES = 20_000
_EXCERPT_CHARACTERS = 300
# The client's own words suggest allowing more time, which an endpoint has no setting for.
_TOO_SLOW = f"No answer came within {TIMEOUT_SECONDS} s. Answer first, and do the work after."


@dataclass(frozen=True, kw_only=True)
class Outcome:
    seconds: float
    status: int | None = None
    excerpt: str | None = None
    error: str | None = None
    retry_after: timedelta | None = None

    @property
    def succeeded(self) -> bool:
        return self.status in SUCCESSES


def send(webhook: Webhook, delivery: Delivery) -> Outcome:
    body, started = delivery.payload.encode(), time.monotonic()
    try:
        url = urls.whole(webhook)
        signed = signing.headers(webhook, delivery.id, body, datetime.now(UTC))
        with (
            OutboundClient(AddressPolicy(settings().allowed_networks)) as client,
            client.stream(
                "POST",
                url,
                headers={"Content-Type": "application/json", **signed},
                content=body,
                timeout_seconds=TIMEOUT_SECONDS,
                max_bytes=_READ_BYTES,
            ) as response,
        ):
            start = _start_of(response.chunks)
    except (OutboundError, Misconfigured) as error:
        return Outcome(seconds=time.monotonic() - started, error=_explain(error))
    retry_after = response.headers.get("Retry-After", "")
    return Outcome(
        seconds=time.monotonic() - started,
        status=response.status,
        excerpt=_excerpt(start, url),
        retry_after=retries.read_retry_after(retry_after, datetime.now(UTC)),
    )


def _start_of(chunks: Iterator[bytes]) -> bytes:
    """The status alone decides, so a body that is long, cut or endless is no failure."""
    start = b""
    with suppress(OutboundError):
        for chunk in chunks:
            start += chunk
    return start


def _explain(error: Exception) -> str:
    match error:
        case OutboundError(failure=Failure.TIMEOUT, may_have_arrived=True):
            return _TOO_SLOW
    return str(error)


def _excerpt(body: bytes, url: str) -> str | None:
    # Cut short only once the URL is hidden, or half of it could be left.
    start = urls.hidden_in(body.decode(errors="replace"), url)
    return one_line(start, _EXCERPT_CHARACTERS) or None
