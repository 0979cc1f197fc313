import os

import pytest
import stripe

from tests.conformance.making import Maker
from tests.conformance.target import (
    OUTSIDE,
    OUTSIDE_PAUSE_SECONDS,
    PacedSession,
    Target,
    outside_key,
)
from tests.twin.fixtures import refused, twin_server  # noqa: F401
from tests.twin.sandbox import Sandbox
from tests.twin.shop import EMPTY


@pytest.fixture
def own_twin():
    """None when the tests talk to something outside."""
    if OUTSIDE in os.environ:
        yield None
        return
    yield (sandbox := Sandbox(start=EMPTY))
    # A gap is a 400 too, and must not pass for one of Stripe's refusals.
    assert [action.error for action in sandbox.actions if action.outcome == "gap"] == []


@pytest.fixture
def twin(own_twin):
    return own_twin or pytest.skip("only a twin can stage a fault, skip a day or show its log")


@pytest.fixture
def target(request, own_twin, monkeypatch):
    # With it on, the SDK keeps an id in the developer's home folder.
    monkeypatch.setattr(stripe, "enable_telemetry", False)
    if own_twin is None:
        return Target(os.environ[OUTSIDE], outside_key(), OUTSIDE_PAUSE_SECONDS)
    monkeypatch.setattr(stripe.HTTPClient, "_sleep_time_seconds", lambda *_, **__: 0)
    server = request.getfixturevalue("twin_server")
    server.sandbox = own_twin
    return Target(server.url, "sk_test_twin")


@pytest.fixture
def session(target):
    with PacedSession(target.pause_seconds) as session:
        session.trust_env = not target.api_base.startswith("http://127.0.0.1:")
        yield session


@pytest.fixture
def api(target, session):
    return target.client(session, max_network_retries=2)


@pytest.fixture
def make(api):
    with Maker(api) as make:
        yield make


@pytest.fixture
def charge(make):
    """The id of a charge of $50."""
    return make.payment().latest_charge


@pytest.fixture
def plan(make):
    return make.plan()
