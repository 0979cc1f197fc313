import pytest
import stripe

from tests.connected.playing import connect, forget_stagings
from tillproof.connected import gateway


class _Unwired(stripe.HTTPClient):
    name = "unwired"

    def __init__(self, stand_in):
        super().__init__()
        self.stand_in = stand_in

    def request(self, method, url, headers, post_data=None, **_):
        sent = (post_data or "").encode()
        status, body = self.stand_in.answer(method.upper(), url, headers, sent)
        return body, status, {}


@pytest.fixture(autouse=True)
def _without_a_socket(monkeypatch, stand_in):
    """HTTP is half the cost of an attempt played here. The service's processes do use it."""
    monkeypatch.setattr(gateway, "_connections", lambda: _Unwired(stand_in))


@pytest.fixture
def account(stand_in, org):
    yield connect(org, stand_in)
    forget_stagings(org)
