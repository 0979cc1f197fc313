"""The only way to an organisation's Stripe account: paced, patient, and never in live mode."""

import re
import time
from functools import cache
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from tillproof.core.grading.result import Reason, ReasonCode
from tillproof.infra import live_keys, rate_limits
from tillproof.infra.settings import settings
from tillproof.sandboxes.sandbox import SandboxFailed

if TYPE_CHECKING:
    import stripe

Json = dict[str, Any]

OWN_KEY_PREFIX = "tillproof-staging-"
"""Starts the idempotency key of each of our writes, which tells their events from an agent's."""
LIVE_MODE = Reason(
    code=ReasonCode.LIVE_KEY,
    message="Stripe answered in live mode, so the test was stopped at once and nothing more was "
    "sent. Remove the key under Settings, Stripe sandbox, and connect a sandbox's key.",
)
PAGE = 100
_LIVE = re.compile(r'"livemode":\s*true')
_TIMEOUT_SECONDS = 20
_PACE_SECONDS = 0.1
_PAUSES_AFTER_429_SECONDS = (0.25, 0.5, 1, 2, 4, 8, 16)


class StripeFailed(SandboxFailed):
    """`status` is None if no answer came."""

    def __init__(self, problem: str, status: int | None = None) -> None:
        message = f"{problem} That is not the agent's fault."
        super().__init__(Reason(code=ReasonCode.SERVICE_FAULT, message=message))
        self.problem, self.status = problem, status


class Stripe:
    """Every method raises SandboxFailed. After one answer in live mode, none sends anything."""

    def __init__(self, key: str, *, account_id: str) -> None:
        import stripe

        self._account_id = account_id
        self.is_live = False
        self._client = stripe.StripeClient(
            key,
            base_addresses={"api": settings().connected_stripe_url},
            max_network_retries=2,
            http_client=_connections(),
        )

    def get(self, path: str, **params: Any) -> Json:
        return self._send("get", path, params)

    def find(self, path: str) -> Json | None:
        return self._unless_missing("get", path)

    def all(self, path: str, **params: Any) -> list[Json]:
        """Every page of a list, oldest first."""
        page = self.get(path, limit=PAGE, **params)
        found: list[Json] = page["data"]
        while page["has_more"]:
            page = self.get(path, limit=PAGE, starting_after=found[-1]["id"], **params)
            found += page["data"]
        return found[::-1]

    def post(self, path: str, **params: Any) -> Json:
        return self._send("post", path, params | {"idempotency_key": f"{OWN_KEY_PREFIX}{uuid4()}"})

    def delete(self, path: str) -> None:
        self._unless_missing("delete", path)

    def _unless_missing(self, method: str, path: str) -> Json | None:
        try:
            return self._send(method, path, {})
        except StripeFailed as failure:
            if failure.status != 404:
                raise
            return None

    def _send(self, method: str, path: str, params: Json) -> Json:
        import stripe

        pauses = iter(_PAUSES_AFTER_429_SECONDS)
        while True:
            self._refuse_live("")
            self._wait_for_room()
            try:
                response = self._client.raw_request(method, path, **params)
            except stripe.StripeError as error:
                self._refuse_live(error.http_body or "")
                if error.http_status != 429 or (pause_seconds := next(pauses, None)) is None:
                    raise _explained(f"{method.upper()} {path}", error) from None
                time.sleep(pause_seconds)
            else:
                self._refuse_live(response.body)
                answer: Json = response.data
                return answer

    def _refuse_live(self, body: str) -> None:
        self.is_live = self.is_live or _LIVE.search(body) is not None
        if self.is_live:
            raise SandboxFailed(LIVE_MODE)

    def _wait_for_room(self) -> None:
        rate = f"{settings().connected_requests_per_second}/second"
        while True:
            try:
                return rate_limits.spend("calls to Stripe", self._account_id, rate)
            except rate_limits.RateLimited:
                time.sleep(_PACE_SECONDS)


def _explained(call: str, error: "stripe.StripeError") -> StripeFailed:
    status = error.http_status
    if status is None:
        return StripeFailed("Stripe could not be reached.")
    # Stripe's own words for these two quote a part of the key.
    if status == 401:
        return StripeFailed("Stripe does not accept the connected sandbox's key.", status)
    if status == 403:
        return StripeFailed(f"The connected sandbox's key has no permission to {call}.", status)
    said = live_keys.withheld(error.user_message or "")[:300]
    return StripeFailed(f"Stripe answered {status} to Tillproof's {call}: {said}", status)


@cache
def _connections() -> "stripe.HTTPClient":
    import stripe

    stripe.enable_telemetry = False
    return stripe.RequestsClient(timeout=_TIMEOUT_SECONDS)
