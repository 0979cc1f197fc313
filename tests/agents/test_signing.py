import re
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook, WebhookVerificationError
from starlette.requests import Request
from starlette.responses import JSONResponse

from tillproof.agents import signing
from tillproof.infra import signatures


@pytest.fixture
def listener(serve):
    received = []

    async def app(scope, receive, send):
        request = Request(scope, receive)
        received.append((request.url.path, await request.body(), dict(request.headers)))
        await JSONResponse({}, 200 if request.url.path == "/set-up" else 500)(scope, receive, send)

    return serve(app), received


def test_turns_and_hooks_are_signed_until_the_secret_is_removed(org, person, listener):
    url, received = listener
    path, owner = f"/agents/{org.add_agent(url, hooks={'set_up': '/set-up'})}", person(org)
    first = org.api.post(f"{path}/signing-secret").json()["secret"]
    second = re.search(r"whsec_[\w+/=]+", owner.submit(f"{path}/signing").text)[0]
    test = org.api.post(f"{path}/connection-test")

    assert [place for place, _, _ in received] == ["/set-up", "/"]
    for _, body, headers in received:
        assert Webhook(first).verify(body, headers) == Webhook(second).verify(body, headers)
        with pytest.raises(WebhookVerificationError):
            Webhook(second).verify(body + b" ", headers)
    assert org.api.get(path).json()["signed"]
    for later in (test, org.api.get(path), owner.get(f"{path}/signing"), owner.get(path)):
        assert "whsec_" not in later.text

    assert org.api.delete(f"{path}/signing-secret").status_code == 204
    org.api.post(f"{path}/connection-test")
    assert "webhook-signature" not in received[-1][2]


def test_an_old_secret_signs_for_a_day_however_often_it_is_rotated():
    start, kept = datetime(2026, 1, 1, tzinfo=UTC), ""
    for hours in (0, 0, 12):
        kept = signing.rotated(kept, signatures.new_secret(), start + timedelta(hours=hours))
    signed = [signing.headers(kept, "id", b"", start + timedelta(hours=it)) for it in (23, 25, 37)]
    assert [len(it["webhook-signature"].split()) for it in signed] == [3, 2, 1]
