"""What the tests talk to: a twin of their own, unless the command has named something outside."""

import os
import re
import time
from dataclasses import dataclass, field

import requests
import stripe

OUTSIDE = "CONFORMANCE_API_BASE"
# A sandbox takes 25 calls a second, and 20 searches.
OUTSIDE_PAUSE_SECONDS = 0.1
_PATIENCE_SECONDS = 180


def outside_key():
    key = os.environ.get("STRIPE_TEST_KEY", "").strip()
    if "_live_" in key:
        raise ValueError("STRIPE_TEST_KEY is a live key. Nothing was sent. Use a sandbox's key.")
    if not re.fullmatch(r"[sr]k_test_[!-~]+", key):
        raise ValueError("Set STRIPE_TEST_KEY to a sandbox's secret key, which starts sk_test_.")
    return key


@dataclass(frozen=True)
class Target:
    api_base: str
    key: str = field(repr=False)
    pause_seconds: float = 0

    def client(self, session, **options):
        return stripe.StripeClient(
            self.key,
            base_addresses={"api": self.api_base},
            **{"http_client": stripe.RequestsClient(session=session), **options},
        ).v1


class PacedSession(requests.Session):
    def __init__(self, pause_seconds):
        super().__init__()
        self.pause_seconds = pause_seconds

    def send(self, request, **options):
        time.sleep(self.pause_seconds)
        return super().send(request, **options)


def eventually(read):
    """Stripe's search lags, and its clocks take a while to advance. A twin is ready at once."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (found := read()):
        assert OUTSIDE in os.environ, "a twin never lags"
        assert time.monotonic() < deadline, f"still nothing after {_PATIENCE_SECONDS} s"
        time.sleep(2)
    return found
