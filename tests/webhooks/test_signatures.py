from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid4

import pytest
from standardwebhooks import WebhookVerificationError

from tests.harness.receivers import Received
from tillproof.infra.database import tenant_session
from tillproof.webhooks import signing
from tillproof.webhooks.models import Webhook


def test_a_test_event_verifies_with_its_own_endpoints_secret_alone(endpoint):
    hook, other = endpoint(events=["run.completed"]), endpoint()
    delivery_id = hook.send_test()
    request = hook.wait_for()
    event = request.verified(hook.secret)
    assert list(event) == ["type", "timestamp", "data"]
    assert (event["type"], event["data"]["webhook_id"]) == ("webhook.test", hook.id)
    assert datetime.now(UTC) - datetime.fromisoformat(event["timestamp"]) < timedelta(minutes=1)
    assert (request.id, request.path) == (delivery_id, hook.PATH)
    assert request.headers["content-type"] == "application/json"
    with pytest.raises(WebhookVerificationError):
        request.verified(other.secret)
    delivery = hook.tried(delivery_id)
    assert (delivery["status"], delivery["next_try_at"]) == ("delivered", None)
    assert delivery["payload"].encode() == request.body
    assert other.deliveries() == []


def test_old_secrets_also_sign_even_after_a_second_rotation(endpoint):
    hook = endpoint()
    secrets = [hook.secret, *(hook.post("rotate-secret").json()["secret"] for _ in range(2))]
    assert len(set(secrets)) == 3
    hook.send_test()
    for secret in secrets:
        assert hook.wait_for().verified(secret)["type"] == "webhook.test"


@pytest.mark.parametrize(("hours_ago", "signatures"), [(23.9, 2), (24.1, 1)])
def test_an_old_secret_signs_for_24_hours(org, endpoint, hours_ago, signatures):
    hook, now = endpoint(), datetime.now(UTC)
    with tenant_session(org.id) as session:
        row = session.get_one(Webhook, UUID(hook.id))
        new = signing.rotate(row, now - timedelta(hours=hours_ago))
    request = Received("/", signing.headers(row, uuid4(), b"[1]", now), b"[1]")
    assert request.verified(new) == [1]
    assert len(request.headers["webhook-signature"].split()) == signatures
    assert bool(hook.state()["old_secret_expires_at"]) == (signatures == 2)
