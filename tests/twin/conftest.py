"""The official SDK, pointed at the twin."""

import pytest
import requests
import stripe

from tests.twin.fixtures import refused, twin_server  # noqa: F401
from tests.twin.sandbox import Sandbox


@pytest.fixture
def sandbox():
    return Sandbox()


@pytest.fixture
def api_base(twin_server, sandbox, monkeypatch):  # noqa: F811
    monkeypatch.setattr(stripe.HTTPClient, "_sleep_time_seconds", lambda *_, **__: 0)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    twin_server.sandbox = sandbox
    return twin_server.url


@pytest.fixture
def connect(api_base):
    """Make an SDK client. It retries twice, as `stripe.X` and Node do by default."""

    def connect(http_client):
        return stripe.StripeClient(
            "sk_test_twin",
            base_addresses={"api": api_base},
            max_network_retries=2,
            http_client=http_client,
        ).v1

    return connect


@pytest.fixture
def api(connect):
    with requests.Session() as session:
        yield connect(stripe.RequestsClient(session=session))
